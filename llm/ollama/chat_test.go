package ollama

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

// recorder is a server that notes its requests and counts its connections.
type recorder struct {
	url         string
	mu          sync.Mutex
	paths       []string
	bodies      []string
	connections atomic.Int32
}

func serve(t testing.TB, handler http.Handler) *recorder {
	r := &recorder{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(strings.NewReader(string(body)))
		r.mu.Lock()
		r.paths, r.bodies = append(r.paths, strings.TrimPrefix(req.URL.Path, "/api/")), append(r.bodies, string(body))
		r.mu.Unlock()
		handler.ServeHTTP(w, req)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			r.connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// take returns the endpoints asked since it was last called.
func (r *recorder) take() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	paths := strings.Join(r.paths, " ")
	r.paths = nil
	return paths
}

func (r *recorder) lastBody() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bodies[len(r.bodies)-1]
}

func (r *recorder) client(t testing.TB, opts Options) *Client {
	opts.Host = r.url
	client, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func agreeable() *llmtest.Model {
	return llmtest.Respond(func(int, llm.Request) llmtest.Step { return llmtest.Say("ok") })
}

func only(model llmtest.OllamaModel) llmtest.OllamaOptions {
	model.Name = DefaultModel
	return llmtest.OllamaOptions{Models: []llmtest.OllamaModel{model}}
}

// override answers one endpoint with handler, and the rest as a plain Ollama.
func override(path string, handler http.HandlerFunc) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", llmtest.Ollama(agreeable(), llmtest.OllamaOptions{}))
	mux.Handle(path, handler)
	return mux
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hello() llm.Request {
	return llm.Request{
		System:   "Be brief.",
		Tools:    []llm.ToolSpec{{Name: "read", Description: "Reads.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)}},
		Messages: []llm.Message{llm.UserText("hello")},
	}
}

func chat(t testing.TB, client *Client, req llm.Request) (reply llm.Reply, deltas []llm.Delta) {
	t.Helper()
	reply, err := client.Chat(t.Context(), req, func(d llm.Delta) { deltas = append(deltas, d) })
	if err != nil {
		t.Fatal(err)
	}
	return reply, deltas
}

func TestConversationSurvivesTheWire(t *testing.T) {
	const args = `{"z":"<a> & é","a":12345678901234567890,"m":1.50}`
	step := llmtest.Step{Thinking: "hm", Text: "Reading.", Usage: llm.Usage{Input: 9, Output: 5, CacheRead: 3}}.And("read", args).And("read", "{}")
	script := llmtest.Script(step, llmtest.Step{Text: "It is", Cut: true})
	server := llmtest.Ollama(script, only(llmtest.OllamaModel{Capabilities: []string{"completion", "tools", "thinking", "vision"}}))
	client := serve(t, server).client(t, Options{})

	req := hello()
	reply, deltas := chat(t, client, req)
	calls := reply.Message.Calls()
	if len(calls) != 2 || calls[0].Args != args || reply.Usage != step.Usage || reply.Cut || reply.Message.Model != DefaultModel {
		t.Fatalf("reply = %+v, calls = %+v", reply, calls)
	}
	want := []llm.Delta{{Kind: llm.DeltaThinking, Text: "hm"}, {Text: "Reading."}, {Kind: llm.DeltaCall, Text: args}, {Kind: llm.DeltaCall, Text: "{}"}}
	if diff := cmp.Diff(want, deltas); diff != "" {
		t.Error(diff)
	}

	picture := llm.ResultOf(calls[1], "a picture")
	picture.Parts = append(picture.Parts, llm.Part{Image: &llm.Image{MediaType: "image/gif", Data: []byte("GIF89a")}})
	reply.Message.Model = ""
	req.Messages = append(req.Messages, reply.Message, llm.ResultOf(calls[0], "text"), picture)
	if reply, _ := chat(t, client, req); !reply.Cut {
		t.Error("the second reply is not marked as cut")
	}
	if diff := cmp.Diff(req, script.Requests()[1]); diff != "" {
		t.Error(diff)
	}
	bodies := server.Bodies()
	if start := strings.TrimSuffix(string(bodies[0]), "]}"); !strings.HasPrefix(string(bodies[1]), start) {
		t.Errorf("the second request does not extend the first:\n%s%s", bodies[0], bodies[1])
	}
}

func TestRequestSettings(t *testing.T) {
	thinker := llmtest.OllamaModel{Capabilities: []string{"completion", "thinking"}}
	schema := json.RawMessage(`{"type":"string"}`)
	call := llm.Call{ID: "1", Name: "read", Args: `{"path":`}
	tests := []struct {
		name       string
		model      llmtest.OllamaModel
		opts       Options
		req        llm.Request
		has, lacks string
	}{
		{name: "defaults", has: `"truncate":false,"shift":false,"options":{"num_ctx":32768,"temperature":0.2,"repeat_penalty":1}`, lacks: "keep_alive"},
		{name: "long training", model: llmtest.OllamaModel{Window: 262144}, has: `"num_ctx":32768`},
		{name: "short training", model: llmtest.OllamaModel{Window: 2048}, opts: Options{Window: 9000}, has: `"num_ctx":2048`},
		{name: "Modelfile", model: llmtest.OllamaModel{Window: 2 << 20, Parameters: "stop \"num_ctx 5\"\nnum_ctx   1.048576e+06\ntemperature 0"}, has: `"num_ctx":1048576`, lacks: "temperature"},
		{name: "Modelfile's penalty", model: llmtest.OllamaModel{Parameters: "repeat_penalty 1.05"}, has: "temperature", lacks: "penalty"},
		{name: "user's window", model: llmtest.OllamaModel{Parameters: "num_ctx 4096"}, opts: Options{Window: 9000}, has: `"num_ctx":9000`},
		{name: "remote", model: llmtest.OllamaModel{Remote: true}, opts: Options{KeepLoaded: true}, has: `"options":{}`, lacks: "keep_alive"},
		{name: "limit and schema", req: llm.Request{MaxTokens: 7, Schema: schema}, has: `"format":{"type":"string"},"truncate":false,"shift":false,"options":{"num_ctx":32768,"num_predict":7`},
		{name: "cannot think", opts: Options{Think: llm.ThinkHigh}, lacks: "think"},
		{name: "thinking left alone", model: thinker, lacks: "think"},
		{name: "thinking on", model: thinker, opts: Options{Think: llm.ThinkOn}, has: `"think":true`},
		{name: "thinking off", model: thinker, opts: Options{Think: llm.ThinkOff}, has: `"think":false`},
		{name: "thinking level", model: thinker, opts: Options{Think: llm.ThinkLow}, has: `"think":"low"`},
		{name: "thinking skipped", model: thinker, opts: Options{Think: llm.ThinkOn}, req: llm.Request{SkipThinking: true}, has: `"think":false`},
		{name: "a schema needs thinking", model: thinker, req: llm.Request{SkipThinking: true, Schema: schema}, lacks: "think"},
		{name: "blind", req: llm.Request{Messages: []llm.Message{{Role: llm.User, Parts: []llm.Part{{Image: &llm.Image{}}}}}}, has: "cannot see", lacks: "images"},
		{name: "broken arguments", req: llm.Request{Messages: []llm.Message{{Role: llm.Assistant, Parts: []llm.Part{{Call: &call}}}, llm.ResultOf(call, "no")}}, has: `"arguments":{}`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			server := serve(t, llmtest.Ollama(agreeable(), only(tt.model)))
			tt.opts.Model = DefaultModel
			tt.req.Messages = append(tt.req.Messages, llm.UserText("hi"))
			chat(t, server.client(t, tt.opts), tt.req)
			if body := server.lastBody(); !strings.Contains(body, tt.has) || tt.lacks != "" && strings.Contains(body, tt.lacks) {
				t.Errorf("body %s should have %q and lack %q", body, tt.has, tt.lacks)
			}
		})
	}
}

func wantFailure(t *testing.T, err error, kind llm.ErrorKind, words string) {
	t.Helper()
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != kind || failure.Hint == "" || !strings.Contains(err.Error(), words) || len(err.Error()) > 1000 {
		t.Errorf("error = %#v, want a short one of kind %d with a hint, saying %q", err, kind, words)
	}
}

func TestScriptedFailuresKeepTheirKind(t *testing.T) {
	for _, kind := range []llm.ErrorKind{llm.Rejected, llm.Transient, llm.Crashed, llm.Overflow, llm.Malformed, llm.NoTools, llm.NoModel} {
		client := serve(t, llmtest.Ollama(llmtest.Script(llmtest.Fail(kind, "because")), llmtest.OllamaOptions{})).client(t, Options{})
		_, err := client.Chat(t.Context(), hello(), func(llm.Delta) {})
		wantFailure(t, err, kind, "because")
	}
}

func TestFailures(t *testing.T) {
	const token = `{"message":{"content":"la"}}` + "\n"
	endless := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, text)
			}
		}
	}
	tests := []struct {
		name    string
		handler http.HandlerFunc
		kind    llm.ErrorKind
		words   string
	}{
		{"no end", answer(200, token), llm.Transient, "broke off"},
		{"torn line", answer(200, token+`{"mess`), llm.Transient, "broke off"},
		{"dropped connection", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, llm.Transient, "broke off"},
		{"identical tokens", answer(200, strings.Repeat(token, 31)), llm.Malformed, "repeating"},
		{"late crash", answer(200, token+`{"error":"an error was encountered while running the model: failed to parse"}`), llm.Crashed, "running the model"},
		{"unknown 500", answer(500, `{"error":"oops"}`), llm.Crashed, "oops"},
		{"bad XML call", answer(500, `{"error":"XML syntax error on line 3"}`), llm.Malformed, "XML"},
		{"bad call that quotes", answer(500, `{"error":"error parsing tool call: raw='runner does not support tools`+strings.Repeat("é", 9000)+`'"}`), llm.Malformed, "parsing"},
		{"swallowed call", answer(200, `{"done":true,"done_reason":"stop","eval_count":40}`), llm.Malformed, "dropped"},
		{"window filled", answer(200, token+`{"done":true,"done_reason":"length","prompt_eval_count":32700,"eval_count":68}`), llm.Overflow, "32768"},
		{"llama.cpp's overflow", answer(400, `{"error":"request (9 tokens) exceeds the available context size"}`), llm.Overflow, "exceeds"},
		{"memory", answer(500, `{"error":"model requires more system memory (9 GiB)"}`), llm.Rejected, "smaller model"},
		{"proxy down", answer(502, "<html>"), llm.Transient, "502"},
		{"proxy's refusal", answer(401, "<html>"), llm.Rejected, "USER:PASSWORD"},
		{"web page", answer(200, "<!doctype html>\n<p>"), llm.Rejected, "does not look like Ollama"},
		{"wrong path", answer(404, "404 page not found"), llm.Rejected, "/v1"},
		{"redirect", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/api/generate", http.StatusTemporaryRedirect)
		}, llm.Rejected, "307"},
		{"endless line", endless(strings.Repeat("x", 1<<16)), llm.Rejected, "over 16 MB"},
		{"endless reply", endless(`{"message":{"content":"` + strings.Repeat("x", 1<<16) + "\"}}\n"), llm.Rejected, "over 32 MB"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			client := serve(t, override("/api/chat", tt.handler)).client(t, Options{})
			_, err := client.Chat(t.Context(), hello(), func(llm.Delta) {})
			wantFailure(t, err, tt.kind, tt.words)
		})
	}
}

func TestServerDown(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	gone := recorder{url: strings.Replace(server.URL, "//", "//me:secret@", 1)}
	_, err := gone.client(t, Options{}).Chat(t.Context(), hello(), nil)
	wantFailure(t, err, llm.Unreachable, "ollama serve")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("the password is in %q", err)
	}
}

func TestCallsWithoutIDsGetDistinctOnes(t *testing.T) {
	const call = `{"message":{"tool_calls":[{"function":{"name":"ls","arguments":null}}]}}` + "\n"
	reply, _ := chat(t, serve(t, override("/api/chat", answer(200, call+call+`{"done":true}`))).client(t, Options{}), hello())
	if calls := reply.Message.Calls(); len(calls) != 2 || calls[0].ID == calls[1].ID || calls[0].Args != "{}" {
		t.Errorf("calls = %+v", calls)
	}
}

func TestProxyGetsThePasswordInTheHost(t *testing.T) {
	proxy := serve(t, override("/api/version", func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"version":%q}`, user+" "+password)
	}))
	proxy.url = strings.Replace(proxy.url, "//", "//me:secret@", 1)
	if got, err := proxy.client(t, Options{}).Version(t.Context()); got != "me secret" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCancel(t *testing.T) {
	script := llmtest.Script(llmtest.Step{Text: "so", Hang: true})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := serve(t, llmtest.Ollama(script, llmtest.OllamaOptions{})).client(t, Options{}).Chat(ctx, hello(), func(llm.Delta) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func BenchmarkChat(b *testing.B) {
	server := httptest.NewServer(override("/api/chat", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprintln(w, `{"message":{"content":"ok"},"done":true}`)
	}))
	defer server.Close()
	for _, rounds := range []int{0, 200} {
		b.Run(fmt.Sprintf("rounds=%d", rounds), func(b *testing.B) {
			req := hello()
			req.Tools = slices.Repeat(req.Tools, 11)
			for i := range rounds {
				call := llm.Call{ID: fmt.Sprint(i), Name: "read", Args: `{"path":"internal/server/main.go"}`}
				req.Messages = append(req.Messages, llm.Message{Role: llm.Assistant, Parts: []llm.Part{{Call: &call}}},
					llm.ResultOf(call, strings.Repeat("12|\tif err := run(\"x\"); err != nil {\n", 16)))
			}
			client := (&recorder{url: server.URL}).client(b, Options{})
			for b.Loop() {
				chat(b, client, req)
			}
		})
	}
}
