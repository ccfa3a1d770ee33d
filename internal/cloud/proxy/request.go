package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
)

const (
	maxBody       = 32 << 20
	uploadTimeout = 5 * time.Minute
	// promptMargin is for the tokens that a server adds to a prompt, such as its instructions for tools.
	promptMargin = 1024
)

// request is a client's request whose cost has a bound.
type request struct {
	ledger.Request
	protocol *protocol
	upstream registry.Upstream
	// likelyPrompt stands in for the prompt's tokens if the upstream does not count them.
	likelyPrompt int64
	// addUsage is true if the proxy, and not the client, asks for the stream's usage.
	addUsage bool
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d MB: shorten the conversation", maxBody>>20)
	if r.ContentLength > maxBody {
		return nil, tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(uploadTimeout)) // it fails only on a closed connection
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the request did not arrive whole: send it again")
	}
	_ = control.SetReadDeadline(time.Time{})
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// bound checks a request, and works out the most tokens that it can use.
func (p *Proxy) bound(protocol *protocol, header http.Header, data []byte) (req request, body gjson.Result, err error) {
	if header.Get("Anthropic-Beta") != "" || header.Get("Openai-Beta") != "" {
		return req, body, refuse(http.StatusBadRequest, "this service cannot bound the cost of beta features: leave out their header")
	}
	if body = gjson.ParseBytes(data); !utf8.Valid(data) || !json.Valid(data) || !body.IsObject() {
		return req, body, refuse(http.StatusBadRequest, "the request must be one JSON object, in UTF-8")
	}
	var found images
	if err := protocol.shape(&found, body); err != nil {
		return req, body, refuse(http.StatusBadRequest, "%v", err)
	}
	if req.Model, err = p.model(body.Get("model").Str); err != nil {
		return req, body, err
	}
	req.protocol = protocol
	req.upstream, _ = p.opts.Registry.Upstream(req.Model.Upstream)
	switch {
	case !slices.Contains(req.upstream.Protocols, protocol.name):
		return req, body, refuse(http.StatusBadRequest, "%s speaks the %s protocol, not %s", req.Model.Name, req.upstream.Protocols[0], protocol.name)
	case found.count > 0 && !req.Model.Vision():
		return req, body, refuse(http.StatusBadRequest, "%s takes no image input: choose another model", req.Model.Name)
	}

	// A token of text takes at least one byte.
	text, pictures := int64(len(data))-found.bytes, found.count*req.Model.ImageTokens
	req.Prompt, req.likelyPrompt = text+pictures+promptMargin, (text+pictures)/bytesPerToken
	req.Reply, req.LeastReply = req.Model.MaxOutput, protocol.leastReply
	for _, field := range protocol.limits {
		if limit := body.Get(field).Int(); limit > 0 {
			req.Reply = min(req.Reply, limit)
		}
	}
	switch protocol.name {
	case registry.Anthropic:
		budget := body.Get("thinking.budget_tokens").Int()
		if req.LeastReply = budget + 1; budget >= req.Reply {
			return req, body, refuse(http.StatusBadRequest, "thinking.budget_tokens must be less than the reply's limit of %d", req.Reply)
		}
	case registry.OpenAI:
		req.addUsage = body.Get("stream").Bool() && !body.Get("stream_options.include_usage").Bool()
	}
	return req, body, nil
}

// encode returns the body to forward: the client's own values, byte for byte,
// but for the reply's limit and the request for usage.
func (req request) encode(body gjson.Result, reply int64) []byte {
	limit := req.protocol.limits[0]
	if req.protocol.name == registry.OpenAI {
		limit = req.upstream.LimitField
	}
	out := fmt.Appendf(make([]byte, 0, len(body.Raw)+128), `{%q:%d`, limit, reply)
	if req.addUsage {
		out = append(out, `,"stream_options":{"include_usage":true}`...)
	}
	for key, value := range body.ForEach {
		replaced := slices.Contains(req.protocol.limits, key.Str) || req.addUsage && key.Str == "stream_options"
		if !replaced && value.Type != gjson.Null {
			out = append(fmt.Appendf(out, `,%q:`, key.Str), value.Raw...)
		}
	}
	return append(out, '}')
}
