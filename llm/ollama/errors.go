package ollama

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"miniagentic/llm"
)

const (
	hintCall     = "Your last tool call could not be parsed. Call one of the listed tools again, with complete and valid arguments."
	hintOverflow = "start a new conversation, or use a larger context"
	hintMemory   = "close other programs, or use a smaller model or context"
	hintRepeat   = "Your last reply repeated one token until it was stopped. Reply again, without long runs of the same character or word."
)

// errorText returns the message of an {"error": ...} value, or "".
func errorText(value []byte) string {
	var body struct{ Error string }
	if bytes.Contains(value, []byte(`"error"`)) {
		_ = json.Unmarshal(value, &body) // any other shape is no error of Ollama's
	}
	return body.Error
}

// refusal explains a response whose status is not a success.
func (c *Client) refusal(status int, body []byte) error {
	if message := errorText(body); message != "" {
		return classify(status, message)
	}
	summary := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	if status >= 500 || slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, status) {
		return classify(status, summary) // from a proxy in front of Ollama
	}
	return c.notOllama(summary)
}

// classify goes by Ollama's wording, since most of its failures share status 500.
func classify(status int, message string) error {
	lower := strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
	}
	if len(message) > 600 {
		message = strings.ToValidUTF8(message[:300]+"…"+message[len(message)-300:], "")
	}
	fail := func(kind llm.ErrorKind, hint string) error {
		return &llm.Error{Kind: kind, Message: "Ollama: " + message, Hint: hint}
	}
	switch {
	case says("error parsing tool call"): // first, as it quotes the model, which may have said anything
		return fail(llm.Malformed, hintCall)
	case says("exceeds the context length", "exceeds the available context", "exceed_context_size", "prompt too long"):
		return fail(llm.Overflow, hintOverflow)
	case says("does not support tools"):
		return fail(llm.NoTools, "choose a model that has tools")
	case says("does not support chat", "does not support generate"):
		return fail(llm.Rejected, "choose a chat model")
	case says("newer version of ollama", "incompatible with your version"):
		return fail(llm.Rejected, "update Ollama")
	case status == http.StatusNotFound:
		return fail(llm.NoModel, "download it with `ollama pull`, or choose another model")
	case says("no space left", "not enough space"):
		return fail(llm.Rejected, "free some disk space")
	case says("pull model manifest: file does not exist"):
		return fail(llm.NoModel, "check the name at ollama.com/library")
	case says("pull model manifest", "max retries exceeded"):
		return fail(llm.Transient, "check that this machine can reach the model's registry")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fail(llm.Rejected, "for a remote model run `ollama signin`; for a proxy, give the host as https://USER:PASSWORD@HOST")
	case status == http.StatusTooManyRequests, status > http.StatusInternalServerError:
		return fail(llm.Transient, "the server is busy or starting, so try again shortly")
	case status != http.StatusInternalServerError:
		return fail(llm.Rejected, "check the model's name and settings")
	case says("more system memory", "failed to allocate", "cannot be allocated"):
		return fail(llm.Rejected, hintMemory)
	case says("token repeat"):
		return fail(llm.Malformed, hintRepeat)
	case says("runner", "running the model", "llama-server", "llm prediction"):
		// The process behind the model died, whatever its last words look like.
	case says("tool call", "tool '", "function call", "function name", "xml syntax", "failed to parse", "invalid character",
		"unexpected end of json", "cannot unmarshal", "invalid format", "invalid argument:", "unterminated string", "arg_key"):
		return fail(llm.Malformed, hintCall)
	}
	return fail(llm.Crashed, "see Ollama's log; a smaller model or context may help")
}

// unreachable explains a request that got no response.
func (c *Client) unreachable(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "read" || op.Op == "write") || errors.Is(err, io.EOF) {
		return brokenStream(err)
	}
	return &llm.Error{
		Kind:    llm.Unreachable,
		Message: fmt.Sprintf("cannot reach Ollama at %s (%v)", c.host.Redacted(), err),
		Hint:    "start it with `ollama serve`, or check the address",
	}
}

func (c *Client) notOllama(answer string) error {
	return &llm.Error{
		Kind:    llm.Rejected,
		Message: fmt.Sprintf("%s does not look like Ollama: it answered with %s", c.host.Redacted(), answer),
		Hint:    "check the address, which should not end in /v1 or /api",
	}
}

func brokenStream(cause error) error {
	return &llm.Error{
		Kind:    llm.Transient,
		Message: fmt.Sprintf("Ollama's reply broke off (%v)", cause),
		Hint:    "try again, and see Ollama's log if it keeps happening",
	}
}

func isOutOfMemory(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Hint == hintMemory
}
