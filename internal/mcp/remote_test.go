package mcp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// fakeHTTP answers as the fake does, unless intercept has dealt with the request.
func fakeHTTP(intercept func(http.ResponseWriter, *http.Request, request) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req request
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &req) // a DELETE has no body
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Mcp-Session-Id", "1")
		if !intercept(w, r, req) {
			fmt.Fprint(w, req.answer("plain"))
		}
	}
}

func TestServerWithoutHandshake(t *testing.T) {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return modernServer() }, &sdk.StreamableHTTPOptions{Stateless: true})
	_, tools := connect(t, fake("modern"), Server{Name: "web", URL: serve(t, handler.ServeHTTP)})
	for _, name := range []string{"fake_add", "web_add"} {
		if got := use(t, tools, name, `{"A":2,"B":3}`); got != `{"sum":5}` {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestHeadersStayWithTheirHost(t *testing.T) {
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other host got %v", r.Header) })
	url := serve(t, fakeHTTP(func(w http.ResponseWriter, r *http.Request, _ request) bool {
		switch {
		case r.Header.Get("X-Api-Key") != "right-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/near":
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		case r.URL.Path == "/far":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case r.URL.Path == "/sse":
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			return false
		}
		return true
	}))
	key := map[string]string{"X-Api-Key": "right-token"}
	h, _ := connect(t, Server{Name: "near", URL: url + "/near", Headers: key}, Server{Name: "far", URL: url + "/far", Headers: key},
		Server{Name: "sse", URL: url + "/sse", Headers: key}, Server{Name: "wrong", URL: url + "/?k=wrong-token"})
	for i, want := range []string{"near connected", "another host, " + other, "another host, " + other, "HTTP 401"} {
		contains(t, h.Status()[i], want)
	}
	if problems := fmt.Sprint(h.Problems()); strings.Contains(problems, "-token") {
		t.Errorf("a token shows in %s", problems)
	}
}

func TestRemoteMisbehaviourCostsOneError(t *testing.T) {
	const events = "text/event-stream"
	for name, c := range map[string]struct{ kind, once, forever, want string }{
		"silence":       {events, ": hello\n\n", "", "sse_read_timeout"},
		"rubbish":       {"application/json", "<html>", "", "failed to decode"},
		"hang-up":       {"", "", "", "cannot reach"},
		"endless body":  {"application/json", "", "        ", "more than the limit"},
		"endless event": {events, "data: ", "xxxxxxxx", "more than the limit"},
		"notifications": {events, "", `data: {"jsonrpc":"2.0","method":"notifications/progress","params":{}}` + "\n\n", "more than the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			server := Server{Name: "web", URL: serve(t, fakeHTTP(func(w http.ResponseWriter, r *http.Request, req request) bool {
				if req.Params.Name != "garble" {
					return false
				}
				if c.kind == "" {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Content-Type", c.kind)
				_, err := io.WriteString(w, c.once)
				for c.forever != "" && err == nil {
					_, err = io.WriteString(w, strings.Repeat(c.forever, 1000))
				}
				if w.(http.Flusher).Flush(); c.kind == events {
					<-r.Context().Done()
				}
				return true
			}))}
			if name == "silence" {
				server.SSEReadTimeout = time.Second
			}
			h, tools := connect(t, server)
			_, err := try(t.Context(), t, tools, "web_garble", "{}")
			contains(t, err, c.want)
			contains(t, use(t, tools, "web_echo", `{"a":1}`), `{"a":1}`)
			if problems := h.Problems(); len(problems) > 0 {
				t.Errorf("reported again: %v", problems)
			}
		})
	}
}

func TestExpiredSessionIsRenewedAndClosed(t *testing.T) {
	var calls, goodbyes atomic.Int32
	h, tools := connect(t, Server{Name: "web", URL: serve(t, fakeHTTP(func(w http.ResponseWriter, r *http.Request, req request) bool {
		if r.Method == http.MethodDelete {
			goodbyes.Add(1)
		}
		expired := req.Method == "tools/call" && calls.Add(1) == 1
		if expired {
			w.WriteHeader(http.StatusNotFound)
		}
		return expired
	}))})
	contains(t, use(t, tools, "web_echo", `{"a":1}`), `{"a":1}`)
	if h.Close(); goodbyes.Load() != 1 {
		t.Errorf("%d sessions were closed", goodbyes.Load())
	}
}
