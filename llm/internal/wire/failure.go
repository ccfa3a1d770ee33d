package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"miniagentic/internal/address"
	"miniagentic/llm"
)

const (
	hintAgain   = "try again"
	hintBaseURL = "check the provider and its host: an openai base URL includes /v1, an anthropic one does not"
)

// ChatCompletions is a whole protocol as a feature: some models refuse it, or its tools.
var ChatCompletions = &Feature{
	Words:  []string{"use /v1/responses", "only supported in v1/responses"},
	Notice: "This model needs the Responses API, so that is used; --provider openai-responses goes there at once.",
}

// failure explains a response that is no reply. Its status is 0 for an error event.
func (s *Server) failure(status int, header http.Header, body []byte) *llm.Error {
	c, isError := readComplaint(body)
	from := fmt.Sprintf("%s answered %d", s.Host(), status)
	if status <= http.StatusOK {
		from = s.Host() + " reported an error"
	}
	said := strings.TrimSpace(cmp.Or(c.Message, c.Detail, string(body)) + " " + c.Metadata.Raw)
	isPage := strings.HasPrefix(strings.TrimPrefix(said, "\ufeff"), "<")
	switch {
	case status >= 300 && status < 400:
		return s.redirected(header.Get("Location"))
	case isPage:
		failure := &llm.Error{
			Message:    fmt.Sprintf("%s answered %d with a web page%s, not a model's reply", s.Host(), status, s.title(said)),
			Hint:       "check the host, and any proxy or sign-in page in between",
			Status:     status,
			RetryAfter: retryAfter(header),
		}
		if mayPass(status) {
			failure.Kind = llm.Transient
		} else if status == http.StatusRequestEntityTooLarge {
			failure.Kind = llm.Overflow
		}
		return failure
	case status == http.StatusOK && !isError:
		return &llm.Error{Message: s.Host() + " did not answer in this provider's protocol: " + s.quote(said), Hint: hintBaseURL}
	}
	failure := &llm.Error{Message: from + ": " + s.quote(cmp.Or(said, http.StatusText(status))), Status: status, RetryAfter: retryAfter(header)}
	words := strings.ToLower(fmt.Sprint(c.Type, " ", c.Code, " ", string(c.Details), " ", said))
	failure.Kind, failure.Hint = s.classify(c.status(status), words)
	switch advice := header.Get("X-Should-Retry"); {
	case advice == "false" && failure.Kind == llm.Transient:
		failure.Kind = llm.Rejected
	case advice == "true" && failure.Kind == llm.Rejected:
		failure.Kind = llm.Transient
	}
	return failure
}

// classify goes by the words before the status, which servers choose loosely.
func (s *Server) classify(status int, words string) (kind llm.ErrorKind, hint string) {
	switch {
	case status == http.StatusPaymentRequired || hasAny(words, "insufficient_quota", "credit_balance", "credit balance",
		"spend_limit", "usage_limit", "usage limits", "billing_error", "insufficient balance"):
		return llm.Rejected, "the account's credit or quota is spent: add to it, or choose another model"
	case status == http.StatusTooManyRequests:
		return llm.Transient, "the rate limit was reached: wait a little and try again"
	case status == http.StatusRequestEntityTooLarge || hasAny(words, "context_length_exceeded", "prompt is too long",
		"exceeds the context", "maximum context length", "exceeds the available context size", "greater than the context length",
		"context window exceeds limit", "exceed context limit", "maximum model length", "context size has been exceeded"):
		return llm.Overflow, "the conversation is too long for this model: use /compact or /reset"
	case status < 500 && hasAny(words, ChatCompletions.Words...):
		return llm.Rejected, "this model needs --provider openai-responses"
	case hasAny(words, "not support tool", "not support function", "support tool use", "requires --jinja",
		"enable-auto-tool-choice", "tools is not supported", "tools are not supported", "tool calling is not supported"):
		return llm.NoTools, "choose a model with tool support, or turn that on in the server"
	case hasAny(words, "error parsing tool call", "failed to parse tool call", "failed to parse input at pos", "tool_use_failed"):
		return llm.Malformed, "Your tool call could not be parsed. Send it again, with its arguments as one valid JSON object."
	case hasAny(words, "image input", "not a multimodal model", "must alternate"): // llama.cpp gives these status 500
		return llm.Rejected, "choose another model, or start afresh with /reset"
	case status == http.StatusUnauthorized && s.key == "":
		return llm.Rejected, "this server needs an API key: set MINIAGENTIC_API_KEY"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return llm.Rejected, "check that the API key is right, and is one for this host and model"
	case hasAny(words, "model_not_found", "model not exist", "not a valid model", "unknown model", "invalid model"),
		status == http.StatusNotFound && strings.Contains(words, "model"):
		return llm.NoModel, "see the models with /model list"
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return llm.Rejected, hintBaseURL
	case mayPass(status):
		return llm.Transient, "the server is busy or failing: try again"
	}
	return llm.Rejected, "check the model and its settings, or start afresh with /reset"
}

func mayPass(status int) bool {
	return status >= 500 || status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests
}

func (s *Server) redirected(location string) *llm.Error {
	target := "another address"
	if to, err := url.Parse(location); err == nil && to.Host != "" {
		target = s.quote(to.Scheme + "://" + to.Host)
	}
	return &llm.Error{
		Message: s.Host() + " redirects to " + target + ", where nothing was sent",
		Hint:    "if you trust that address, give it as the host",
	}
}

func (s *Server) title(page string) string {
	_, rest, _ := strings.Cut(page, "<title>")
	if title, _, found := strings.Cut(rest, "</title>"); found {
		return " (" + s.quote(title) + ")"
	}
	return ""
}

func retryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	return 0
}

// quote makes a server's words fit for a message: one short line, with no key.
func (s *Server) quote(text string) string {
	for _, key := range append(address.Keys(s.base), s.key) {
		// A shorter one is a stand-in for no key, and would be found in every word.
		if len(key) >= 4 {
			text = strings.NewReplacer(key, "[key]", url.QueryEscape(key), "[key]", strings.ReplaceAll(key, "/", `\/`), "[key]").Replace(text)
		}
	}
	const longest = 500
	if len(text) > longest {
		text = text[:longest] + "..."
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return strings.Join(words, " ")
}

func hasAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// mentions reports whether err is a server's refusal that uses one of these lower-case words.
func mentions(err error, words ...string) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Kind == llm.Rejected && hasAny(strings.ToLower(failure.Message), words...)
}
