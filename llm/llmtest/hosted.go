package llmtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"miniagentic/llm"
)

// HostedOptions says what a scripted hosted provider has and does.
type HostedOptions struct {
	// Models are the models on offer. Nil means one, named "scripted".
	Models []string
	// Key, if set, is required of every request.
	Key string
	// Window is the context size that the list of models gives; 0 gives none.
	Window int
	// Fragment is how many characters an event carries; 0 sends each text whole.
	Fragment int
	// IndexZero streams every call at index 0, as some compatible servers do.
	IndexZero bool
	// MiniMax imitates that vendor: Messages lies under /anthropic and binds no
	// thinking, and Chat Completions thinks in tags and fails under status 200.
	MiniMax bool
	// Budget makes Messages' models older ones, which think within a budget.
	Budget bool
}

// HostedServer is a scripted provider under /v1. It refuses what the vendors refuse.
type HostedServer struct {
	chatLog
	model *Model
	opts  HostedOptions
	// route answers a request that has the right key, or reports an unknown path.
	route func(*exchange) (found bool)
}

func newHosted(model *Model, opts HostedOptions, route func(*exchange) bool) *HostedServer {
	if opts.Models == nil {
		opts.Models = []string{"scripted"}
	}
	return &HostedServer{model: model, opts: opts, route: route}
}

func (s *HostedServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{HostedOptions: s.opts, model: s.model, w: w, r: r}
	if x.body, _ = io.ReadAll(r.Body); r.Method == http.MethodPost {
		s.record(x.body)
	}
	key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if s.opts.Key != "" && key != s.opts.Key {
		x.fail(http.StatusUnauthorized, "authentication_error", "Incorrect API key provided: "+key)
	} else if !s.route(x) {
		http.NotFound(w, r)
	}
}

// exchange is one request to a HostedServer, and its response.
type exchange struct {
	HostedOptions
	model *Model
	w     http.ResponseWriter
	r     *http.Request
	body  []byte
	// named is true if the protocol names its events.
	named, started bool
}

// read decodes the request into a struct that has a field for all that is allowed.
func (x *exchange) read(request any) error {
	var head struct {
		Model  string
		Stream bool
	}
	decoder := json.NewDecoder(bytes.NewReader(x.body))
	decoder.DisallowUnknownFields()
	switch err := cmp.Or(json.Unmarshal(x.body, &head), decoder.Decode(request)); {
	case err != nil:
		return err
	case !slices.Contains(x.Models, head.Model):
		return &llm.Error{Kind: llm.NoModel, Message: head.Model}
	case !head.Stream:
		return errors.New("llmtest: replies are only streamed")
	}
	return nil
}

// answer has the model reply, unless err refuses the request. It passes on the
// thinking and text in fragments, and reports whether the reply is to be finished.
func (x *exchange) answer(req llm.Request, err error, say func(kind llm.DeltaKind, fragment string)) (reply llm.Reply, ok bool) {
	for _, tool := range req.Tools {
		err = cmp.Or(err, checkIdentifier(tool.Name))
	}
	if err == nil {
		reply, err = x.model.Chat(x.r.Context(), req, func(delta llm.Delta) {
			for _, fragment := range x.fragments(delta.Text) {
				say(delta.Kind, fragment)
			}
		})
	}
	if err != nil {
		x.failAs(err)
	}
	return reply, err == nil
}

func (x *exchange) fragments(text string) []string {
	var fragments []string
	for runes := range slices.Chunk([]rune(text), cmp.Or(x.Fragment, len(text), 1)) {
		fragments = append(fragments, string(runes))
	}
	return fragments
}

func (x *exchange) index(i int) int {
	if x.IndexZero {
		return 0
	}
	return i
}

func (x *exchange) document(status int, value object) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(value) // the client may have hung up
}

func (x *exchange) send(event object) {
	x.started = true
	x.w.Header().Set("Content-Type", "text/event-stream")
	if x.named {
		fmt.Fprintf(x.w, "event: %s\n", event["type"])
	}
	data, _ := json.Marshal(event) // events hold only plain values
	fmt.Fprintf(x.w, "data: %s\n\n", data)
	_ = http.NewResponseController(x.w).Flush()
}

func (x *exchange) fail(status int, kind, message string) {
	failure := object{"type": "error", "error": object{"type": kind, "message": message}}
	if x.MiniMax && !x.named {
		code := map[int]int{http.StatusUnauthorized: 1004, http.StatusTooManyRequests: 1002, http.StatusServiceUnavailable: 1000}[status]
		status, failure = http.StatusOK, object{"base_resp": object{"status_code": cmp.Or(code, 2013), "status_msg": message}}
	}
	if x.started {
		x.send(failure)
	} else {
		x.document(status, failure)
	}
}

// failAs fails the way that the vendors do for err's kind. A handler cannot refuse
// a connection, so Unreachable drops it.
func (x *exchange) failAs(err error) {
	failure := failureOf(err)
	const invalid = "invalid_request_error"
	switch message := failure.Message; {
	case failure.Kind == llm.Unreachable:
		panic(http.ErrAbortHandler)
	case failure.RetryAfter > 0:
		x.w.Header().Set("Retry-After", fmt.Sprint(failure.RetryAfter.Seconds()))
		x.fail(http.StatusTooManyRequests, "rate_limit_error", message)
	case failure.Kind == llm.Transient, failure.Kind == llm.Crashed:
		x.fail(http.StatusServiceUnavailable, "overloaded_error", message)
	case failure.Kind == llm.Overflow:
		x.fail(http.StatusBadRequest, invalid, "prompt is too long: "+message)
	case failure.Kind == llm.Malformed:
		x.fail(http.StatusInternalServerError, "api_error", "failed to parse tool call: "+message)
	case failure.Kind == llm.NoTools:
		x.fail(http.StatusBadRequest, invalid, "the model does not support tools: "+message)
	case failure.Kind == llm.NoModel:
		x.fail(http.StatusNotFound, "not_found_error", "unknown model: "+message)
	default:
		x.fail(http.StatusBadRequest, invalid, message)
	}
}

// sign returns a signature that only the same values give.
func sign(values ...any) string {
	data, _ := json.Marshal(values) // they were decoded from JSON
	return fmt.Sprintf("%.12x", sha256.Sum256(data))
}

func checkIdentifier(text string) error {
	if text == "" || len(text) > 64 || strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}) {
		return fmt.Errorf("%q does not match the pattern ^[a-zA-Z0-9_-]{1,64}$", text)
	}
	return nil
}

// callPart checks a call of the history.
func callPart(id, name, args string) (llm.Part, error) {
	err := checkIdentifier(name)
	if !strings.HasPrefix(strings.TrimSpace(args), "{") || !json.Valid([]byte(args)) {
		err = fmt.Errorf("the arguments of %q are not an object", id)
	}
	return llm.Part{Call: &llm.Call{ID: id, Name: name, Args: args}}, err
}

// resultFor returns an empty result for a call of the history.
func resultFor(history []llm.Message, id string) llm.Message {
	result := &llm.Result{CallID: id}
	for _, call := range llm.Unanswered(history) {
		if call.ID == id {
			result.Name = call.Name
		}
	}
	return llm.Message{Role: llm.Tool, Result: result}
}

// textOr is content that is either a string or a list of T, of which the string is a text.
type textOr[T any] []T

func (t *textOr[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	return json.Unmarshal(data, (*[]T)(t))
}
