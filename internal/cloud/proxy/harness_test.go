package proxy

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
)

const (
	upstreamKey = "sk-upstream/0123456789"
	userKey     = "user-key"
	// Each token costs whole credits, and each kind its own number of them.
	testRegistry = `
version: 1
default_plan: free
plans: [{name: free, concurrency: 2}]
upstreams:
  - {name: all, url: "%[1]s/v1", protocols: [openai, openai-responses, anthropic], key_env: KEY}
  - {name: newer, url: "%[1]s/v1", protocols: [openai], limit_field: max_completion_tokens}
models:
  - {name: scripted, upstream: all, window: 9000, max_output: 2000, tools: true, thinking: true, image_tokens: 5000,
     prices: &prices {input: 2000000, cache_read: 1000000, cache_write: 3000000, output: 10000000}}
  - {name: org/plain, upstream: newer, window: 9000, max_output: 2000, prices: *prices}
`
)

// rig is a proxy with one account, in front of one upstream.
type rig struct {
	*testing.T
	*Proxy
	db                  *store.DB
	url, account, files string
	// left and served get a value whenever a client has gone, and the proxy has finished with a request.
	left, served chan struct{}
}

func newRig(t *testing.T, credits int64, upstream http.Handler, change ...func(*Options)) *rig {
	behind := httptest.NewServer(upstream)
	t.Cleanup(behind.Close)
	r := &rig{T: t, files: t.TempDir(), left: make(chan struct{}, 1000), served: make(chan struct{}, 1000)}
	reg, err := registry.Parse(fmt.Appendf(nil, testRegistry, behind.URL))
	r.check(err)
	log, err := os.Create(filepath.Join(r.files, "log"))
	r.check(err)
	t.Cleanup(func() { log.Close() })
	r.db = storetest.Open(t, filepath.Join(r.files, "cloud.db"))
	opts := Options{
		Registry: reg, Ledger: ledger.New(r.db, reg), Lease: time.Minute, Stall: time.Minute,
		Log: slog.New(slog.NewJSONHandler(log, nil)), Metrics: prometheus.NewRegistry(),
		Getenv: func(string) string { return upstreamKey },
		Authenticate: func(_ context.Context, token string) (string, error) {
			return map[string]string{userKey: r.account}[token], nil
		},
	}
	for _, change := range change {
		change(&opts)
	}
	account, err := opts.Ledger.Open(t.Context(), "user@example.com")
	r.check(err)
	if r.account = account.ID; credits > 0 {
		_, err = opts.Ledger.Grant(t.Context(), r.account, credits, "start", "")
		r.check(err)
	}
	r.Proxy, err = New(opts)
	r.check(err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		context.AfterFunc(req.Context(), func() { r.left <- struct{}{} })
		r.ServeHTTP(w, req)
		r.served <- struct{}{}
	}))
	t.Cleanup(front.Close)
	t.Cleanup(r.Close)
	r.url = front.URL
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// answer is a response whose body is closed when the test ends.
type answer struct {
	*http.Response
	text string
}

// open sends a request, whose headers are names and values in turn.
func (r *rig) open(route, body string, headers ...string) *answer {
	r.Helper()
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequest(method, r.url+path, strings.NewReader(body))
	r.check(err)
	req.Header.Set("Authorization", "Bearer "+userKey)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	r.check(err)
	r.Cleanup(func() { response.Body.Close() })
	return &answer{Response: response}
}

func (r *rig) send(route, body string, headers ...string) *answer {
	r.Helper()
	return r.finish(r.open(route, body, headers...))
}

func (r *rig) finish(a *answer) *answer {
	r.Helper()
	text, err := io.ReadAll(a.Body)
	r.check(err)
	a.text = string(text)
	return a
}

func (r *rig) wantAnswer(a *answer, status int, words ...string) {
	r.Helper()
	for _, word := range words {
		if a.StatusCode != status || !strings.Contains(a.text, word) {
			r.Errorf("got %d %.300s, want %d with %s", a.StatusCode, a.text, status, word)
		}
	}
}

func (r *rig) wantCredits(balance, held int64) {
	r.Helper()
	account, err := r.opts.Ledger.Account(r.Context(), r.account)
	if r.check(err); account.Balance != balance || account.Held != held {
		r.Errorf("got %d credits with %d held, want %d with %d", account.Balance, account.Held, balance, held)
	}
}

// kept returns everything that the proxy has written: its log and its database.
func (r *rig) kept() (all string) {
	for _, name := range []string{"log", "cloud.db", "cloud.db-wal"} {
		data, err := os.ReadFile(filepath.Join(r.files, name))
		r.check(err)
		all += string(data)
	}
	return all
}

const (
	chat      = "POST /v1/chat/completions"
	responses = "POST /v1/responses"
	messages  = "POST /v1/messages"

	firstChunk = `data: {"choices":[{"delta":{"content":"hi"}}]}` + "\n\n"
	// lastChunks cost 2×10 + 10×5 credits.
	lastChunks = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n" +
		`data: {"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5}}` + "\n\ndata: [DONE]\n\n"
)

// asking returns a request for the scripted model with some more fields.
func asking(fields string) string {
	return `{"model":"scripted"` + strings.TrimSuffix(","+fields, ",") + "}"
}

// replying is an upstream with one reply, which is a stream if it looks like one.
func replying(status int, reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.Contains(reply, "data: ") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		w.WriteHeader(status)
		fmt.Fprint(w, reply)
	}
}

// pausing is an upstream that streams its first chunk, and the rest when resume closes.
func pausing(resume <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		replying(http.StatusOK, firstChunk)(w, r)
		w.(http.Flusher).Flush()
		select {
		case <-resume:
			fmt.Fprint(w, lastChunks)
		case <-r.Context().Done():
		}
	}
}
