package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"

	"miniagentic/llm/llmtest"
)

// Model is the scripted model's name, and Answer is what it says once its calls are made.
const (
	Model  = "ministral-3:3b"
	Answer = "That is all."
)

// Call is a scripted tool call.
type Call struct {
	Name string
	Args map[string]any
	// Proof is text that only the result of a successful call holds.
	Proof string
}

// Server plays a script over Ollama's protocol, Chat Completions and Responses.
// Unlike those of llmtest it parses no request, so it takes next to no time from the agent.
type Server struct {
	*httptest.Server

	mu      sync.Mutex
	calls   []Call
	body    bytes.Buffer // of the latest request
	replied time.Time    // or, before any reply, when the agent was started
	waits   []time.Duration
}

// Serve starts a server on loopback.
func Serve() *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.Handle("/api/", llmtest.Ollama(llmtest.Script(), llmtest.OllamaOptions{Models: []llmtest.OllamaModel{{Name: Model, Window: 1 << 30}}}))
	mux.Handle("POST /api/chat", s.chat("application/x-ndjson", ollamaReply))
	mux.Handle("POST /v1/chat/completions", s.chat("text/event-stream", completionsReply))
	mux.Handle("POST /v1/responses", s.chat("text/event-stream", responsesReply))
	s.Server = httptest.NewServer(mux)
	return s
}

// chat keeps the agent's clock running from the write of a whole reply to the last byte of the next request.
func (s *Server) chat(contentType string, encode func(id, name, args string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.body.Reset()
		_, _ = s.body.ReadFrom(r.Body) // a torn request lacks its proofs
		s.waits = append(s.waits, time.Since(s.replied))

		var call Call // none, for the answer
		if n := len(s.waits); n <= len(s.calls) {
			call = s.calls[n-1]
		}
		args, _ := json.Marshal(call.Args) // scripts hold only plain values
		reply := encode(fmt.Sprint("call_", len(s.waits)), call.Name, string(args))
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
		s.body.Grow(64 << 10) // now, rather than on the agent's time
		s.replied = time.Now()
		fmt.Fprint(w, reply)
	}
}

func ollamaReply(id, name, args string) string {
	part := fmt.Sprintf(`"content":%q`, Answer)
	if name != "" {
		part = fmt.Sprintf(`"content":"","tool_calls":[{"id":%q,"function":{"name":%q,"arguments":%s}}]`, id, name, args)
	}
	return `{"message":{"role":"assistant",` + part + `},"done":false}` + "\n" +
		`{"message":{"role":"assistant","content":""},"done":true,"done_reason":"stop"}` + "\n"
}

func completionsReply(id, name, args string) string {
	part, reason := fmt.Sprintf(`"content":%q`, Answer), "stop"
	if name != "" {
		part = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}]`, id, name, args)
		reason = "tool_calls"
	}
	return event(`{"choices":[{"index":0,"delta":{"role":"assistant",`+part+`}}]}`) +
		event(`{"choices":[{"index":0,"delta":{},"finish_reason":"`+reason+`"}]}`) + event("[DONE]")
}

func responsesReply(id, name, args string) string {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%q}]}`, Answer)
	if name != "" {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}`, id, name, args)
	}
	return event(`{"type":"response.output_item.done","item":`+item+`}`) + event(`{"type":"response.completed","response":{"id":"`+id+`"}}`)
}

func event(data string) string { return "data: " + data + "\n\n" }
