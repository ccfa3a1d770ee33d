package accounts

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
)

const (
	clientID    = "mini-agentic"
	deviceGrant = "urn:ietf:params:oauth:grant-type:device_code"
	largestForm = 16 << 10
)

// answer is the JSON of an OAuth endpoint. One with an "error" has status 400.
type answer map[string]any

// Mount adds the endpoints of the device flow (RFC 8628) and of revocation (RFC 7009).
func (a *Accounts) Mount(mux *http.ServeMux, log *slog.Logger) {
	mux.Handle("POST /oauth/device", endpoint(log, ourClient(a.serveDevice)))
	mux.Handle("POST /oauth/token", endpoint(log, ourClient(a.serveToken)))
	mux.Handle("POST /oauth/revoke", endpoint(log, a.serveRevoke))
}

func (a *Accounts) serveDevice(r *http.Request) (answer, error) {
	secret, code, err := a.startDevice(r.Context(), a.Client(r), r.PostFormValue("name"))
	page := a.Origin(r) + "/device"
	return answer{
		"device_code": secret, "user_code": code, "verification_uri": page, "verification_uri_complete": page + "?code=" + code,
		"expires_in": int(deviceLife.Seconds()), "interval": pollInterval,
	}, err
}

func (a *Accounts) serveToken(r *http.Request) (answer, error) {
	if r.PostFormValue("grant_type") != deviceGrant {
		return failure("unsupported_grant_type", "grant_type must be "+deviceGrant), nil
	}
	state, token, err := a.poll(r.Context(), r.PostFormValue("device_code"))
	if token == "" {
		return answer{"error": state}, err
	}
	return answer{"access_token": token, "token_type": "Bearer"}, err
}

func (a *Accounts) serveRevoke(r *http.Request) (answer, error) {
	token := r.PostFormValue("token")
	if token == "" {
		return failure("invalid_request", "the form needs a token"), nil
	}
	return answer{}, a.Revoke(r.Context(), token)
}

func failure(code, description string) answer {
	return answer{"error": code, "error_description": description}
}

// ourClient also takes the id from the header in which OAuth libraries first try it.
func ourClient(serve func(*http.Request) (answer, error)) func(*http.Request) (answer, error) {
	return func(r *http.Request) (answer, error) {
		if user, _, _ := r.BasicAuth(); user != clientID && r.PostFormValue("client_id") != clientID {
			return failure("invalid_client", "client_id must be "+clientID), nil
		}
		return serve(r)
	}
}

func endpoint(log *slog.Logger, serve func(*http.Request) (answer, error)) http.Handler {
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := serve(r)
		status := http.StatusBadRequest
		switch refusal, refused := errors.AsType[*Refusal](err); {
		case refused && refusal.RetryAfter > 0:
			w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter.Seconds())))
			status, body = refusal.Status, failure("temporarily_unavailable", refusal.Message)
		case refused:
			body = failure(denied, refusal.Message)
		case err != nil:
			log.Error("sign-in failed", "path", r.URL.Path, "error", err)
			status, body = http.StatusInternalServerError, failure("server_error", "the service failed; try again")
		case body["error"] == nil:
			status = http.StatusOK
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // only a client that has left fails it
	}), largestForm)
}
