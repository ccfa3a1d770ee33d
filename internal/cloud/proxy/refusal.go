package proxy

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"miniagentic/internal/cloud/ledger"
)

type document = map[string]any

// refusal is an error that the client is told of.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (e *refusal) Error() string { return e.message }

// explain makes a refusal of any error. The service's own faults go to the log instead.
func (p *Proxy) explain(err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	switch {
	case errors.Is(err, ledger.ErrNoAccount):
		return refuse(http.StatusUnauthorized, "the key is missing, wrong or revoked: run `mini-agentic login`, or make a key on the account page")
	case errors.Is(err, ledger.ErrBusy), errors.Is(err, ledger.ErrHeld):
		return refuse(http.StatusTooManyRequests, "%v: try again when one has finished", err)
	}
	p.opts.Log.Error("the database failed", "error", err)
	return refuse(http.StatusServiceUnavailable, "the service cannot reach its records, and charged nothing: try again")
}

// body has the shape that Anthropic's clients expect, or else OpenAI's.
func (e *refusal) body(anthropic bool) document {
	kind, code := "invalid_request_error", any(nil)
	switch e.status {
	case http.StatusUnauthorized:
		kind, code = "authentication_error", "invalid_api_key"
	case http.StatusPaymentRequired:
		kind, code = "insufficient_quota", "insufficient_quota"
		if anthropic {
			kind = "billing_error"
		}
	case http.StatusNotFound:
		kind = "not_found_error"
	case http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case http.StatusTooManyRequests:
		kind, code = "rate_limit_error", "rate_limit_exceeded"
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		kind = "api_error"
	}
	if anthropic {
		return document{"type": "error", "error": document{"type": kind, "message": e.message}}
	}
	return document{"error": document{"type": kind, "message": e.message, "code": code, "param": nil}}
}

func (e *refusal) write(w http.ResponseWriter, r *http.Request) {
	if e.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, e.status, e.body(r.URL.Path == "/v1/messages" || r.Header.Get("Anthropic-Version") != ""))
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client may have hung up
}
