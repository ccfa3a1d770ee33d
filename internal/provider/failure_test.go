package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"miniagentic/llm"
	"miniagentic/llm/llmtest"
)

func wantFailure(t *testing.T, err error, kind llm.ErrorKind, words string) llm.Error {
	t.Helper()
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != kind || failure.Hint == "" || !strings.Contains(err.Error(), words) {
		t.Fatalf("error = %#v, want kind %d, a hint and %q", err, kind, words)
	}
	if text := err.Error(); strings.Contains(text, "0123456789") || strings.ContainsAny(text, "\x1b\n") || len(text) > 800 {
		t.Errorf("error %q holds the key, a control character or too much", text)
	}
	return *failure
}

// failing answers the first chat request with fail, and the others as usual.
func (to target) failing(t *testing.T, fail http.HandlerFunc) Options {
	server := to.server(llmtest.Respond(func(int, llm.Request) llmtest.Step { return llmtest.Say("Fine.") }))
	var failed atomic.Bool
	return to.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && !failed.Swap(true) {
			fail(w, r)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
}

func hello(t *testing.T, model llm.Model) error {
	_, err := (&conversation{model: model}).try(t.Context(), llm.UserText("Hello."))
	return err
}

func TestServersErrors(t *testing.T) {
	const page = "\n<!DOCTYPE html><html><head><title>Sign in</title></head></html>"
	for name, c := range map[string]struct {
		status       int
		header, body string
		kind         llm.ErrorKind
		words        string
	}{
		"wrong key":      {401, "", `{"error":{"message":"Incorrect API key: ` + testKey + `"}}`, llm.Rejected, "Incorrect API key: [key]; check that the API key"},
		"escaped key":    {403, "", `["sk-test\/0123456789", "sk-test%2F0123456789"]`, llm.Rejected, "API key"},
		"key at the cut": {400, "", strings.Repeat("x", 490) + testKey + strings.Repeat("x", 5000), llm.Rejected, "[key]"},
		"escapes":        {400, "", `{"error":"one\u001b[2J\ntwo"}`, llm.Rejected, "two"},
		"quota":          {429, "", `{"error":{"type":"insufficient_quota","message":"Check your plan."}}`, llm.Rejected, "quota is spent"},
		"spend limit":    {429, "", `{"type":"error","error":{"type":"rate_limit_error","message":"No.","details":{"error_code":"enforced_spend_limit_reached"}}}`, llm.Rejected, "quota is spent"},
		"no credit":      {402, "", `{"error":{"code":402,"message":"Pay."}}`, llm.Rejected, "quota is spent"},
		"MiniMax plan":   {429, "", `{"type":"error","error":{"type":"rate_limit_error","message":"limit exceeded (2056)"}}`, llm.Rejected, "quota is spent"},
		"MiniMax funds":  {200, "", `{"base_resp":{"status_code":1008,"status_msg":"no funds"}}`, llm.Rejected, "quota is spent"},
		"MiniMax rate":   {200, "", `{"base_resp":{"status_code":1002,"status_msg":"too fast"}}`, llm.Transient, "too fast"},
		"rate limit":     {429, "", `{"error":{"message":"Slow down."}}`, llm.Transient, "429: Slow down."},
		"overloaded":     {529, "", `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Transient, "529: Overloaded"},
		"told not to":    {500, "X-Should-Retry: false", "", llm.Rejected, "Internal Server Error"},
		"error event":    {200, "", "event: error\ndata: " + `{"type":"error","code":"server_error","message":"Oops ` + testKey + `"}` + "\n\n", llm.Transient, "Oops"},
		"error chunk":    {200, "", ": wait\n\ndata: " + `{"error":{"code":402,"message":"Pay."}}` + "\n\n", llm.Rejected, "quota is spent"},
		"failed":         {200, "", "data: " + `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"Big."}}}` + "\n\n", llm.Overflow, "Big."},
		"garbage":        {200, "", "data: {oops\n\n", llm.Transient, "not JSON"},
		"empty":          {200, "", "", llm.Transient, "cut off"},
		"not a stream":   {200, "", `{"status":"ok"}`, llm.Rejected, "check the provider and its host"},
		"sign-in page":   {200, "Content-Type: text/html", page, llm.Rejected, "web page (Sign in)"},
		"gateway page":   {502, "Content-Type: text/html", page, llm.Transient, "502 with a web page"},
		"wrong path":     {404, "", "404 page not found", llm.Rejected, "includes /v1"},
		"no model":       {404, "", `{"type":"error","error":{"type":"not_found_error","message":"model: a"}}`, llm.NoModel, "/model list"},
		"too large":      {413, "", `{"error":{"type":"request_too_large","message":"Big."}}`, llm.Overflow, "/compact"},
		"vLLM overflow":  {400, "", `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, llm.Overflow, "4096"},
		"MiniMax full":   {500, "", `{"error":{"message":"invalid params, context window exceeds limit (2013)"}}`, llm.Overflow, "/compact"},
		"behind router":  {400, "", `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, llm.Overflow, "too long"},
		"no Jinja":       {500, "", `{"error":{"code":500,"message":"tools param requires --jinja flag"}}`, llm.NoTools, "--jinja"},
		"no endpoint":    {404, "", `{"error":{"message":"No endpoints found that support tool use."}}`, llm.NoTools, "tool support"},
	} {
		t.Run(name, func(t *testing.T) {
			forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
				client := open(t, to.failing(t, func(w http.ResponseWriter, _ *http.Request) {
					if name, value, ok := strings.Cut(c.header, ": "); ok {
						w.Header().Set(name, value)
					}
					w.WriteHeader(c.status)
					fmt.Fprint(w, c.body)
				}))
				wantFailure(t, hello(t, client), c.kind, c.words)
				if err := hello(t, client); err != nil {
					t.Errorf("the next request: %v", err)
				}
			})
		})
	}
}

func TestWrongKey(t *testing.T) {
	forEach(t, hostedTargets, func(t *testing.T, to target) {
		server := to.server(thinker())
		opts := to.serve(t, server)
		for key, words := range map[string]string{"sk-wrong-0123456789": "check that the API key", "": "set MINIAGENTIC_API_KEY"} {
			opts.APIKey = key
			wantFailure(t, hello(t, converse(t, opts).model), llm.Rejected, words)
		}
		if len(server.Bodies()) != 2 {
			t.Errorf("%d requests for 2 keys", len(server.Bodies()))
		}
	})
}

func TestRetryIsVisible(t *testing.T) {
	forEach(t, allTargets, func(t *testing.T, to target) {
		server := to.server(llmtest.Script(
			llmtest.Step{Err: &llm.Error{Kind: llm.Transient, Message: "slow down", RetryAfter: time.Millisecond}},
			llmtest.Step{Text: "Half", Err: &llm.Error{Kind: llm.Transient, Message: "overloaded"}},
			llmtest.Say("Whole."),
		))
		c := converse(t, to.serve(t, server))
		if text := c.say(t, llm.UserText("Hi.")).Message.Text(); text != "Whole." || !strings.Contains(c.shown[llm.DeltaRetry], "slow down") {
			t.Errorf("got %q after showing %v", text, c.shown)
		}
		if bodies := server.Bodies(); len(bodies) != 3 || string(bodies[0]) != string(bodies[2]) {
			t.Errorf("want the same request three times, got %s", bodies)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"Retry-After: 7": 7 * time.Second, "Retry-After-Ms: 1500": 1500 * time.Millisecond, "Retry-After: soon": 0,
		"Retry-After: " + time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
	} {
		client := open(t, hostedTargets[0].failing(t, func(w http.ResponseWriter, _ *http.Request) {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		if got := wantFailure(t, hello(t, client), llm.Transient, "429").RetryAfter; got > want || got < want*9/10 {
			t.Errorf("%s gives %v", header, got)
		}
	}
}

// silence stands in for the network. It answers a chat request with its text, if any, and then with nothing.
type silence string

func (s silence) RoundTrip(r *http.Request) (*http.Response, error) {
	rest, end := io.Pipe()
	context.AfterFunc(r.Context(), func() { end.CloseWithError(context.Canceled) })
	switch {
	case r.Method == http.MethodGet:
		return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
	case s == "":
		<-r.Context().Done()
		return nil, context.Canceled
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.MultiReader(strings.NewReader(string(s)), rest))}, nil
}

func TestStall(t *testing.T) {
	defer func(network http.RoundTripper) { http.DefaultTransport = network }(http.DefaultTransport)
	forEach(t, hostedTargets[:3], func(t *testing.T, to target) {
		for host, patience := range map[string]time.Duration{"llm.example": 5 * time.Minute, "localhost": 30 * time.Minute} {
			for _, network := range []silence{"", "data: {}\n\n"} {
				http.DefaultTransport = network
				synctest.Test(t, func(t *testing.T) {
					start := time.Now()
					wantFailure(t, hello(t, open(t, Options{Name: to.provider, Host: host, Model: "a", APIKey: testKey})), llm.Transient, "stalled")
					if waited := time.Since(start); waited != patience {
						t.Errorf("%s was given %v", host, waited)
					}
				})
			}
		}
	})
}

// Wherever a stream ends, the result is an error or the whole reply.
func TestCutStream(t *testing.T) {
	forEach(t, hostedTargets, func(t *testing.T, to target) {
		server := to.server(llmtest.Respond(func(int, llm.Request) llmtest.Step {
			return llmtest.Step{Text: "Done.", Calls: []llm.Call{{ID: "x", Name: "ls", Args: `{"a":1}`}}}
		}))
		var keep, size atomic.Int64
		client := open(t, to.serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			whole := httptest.NewRecorder()
			server.ServeHTTP(whole, r)
			size.Store(int64(whole.Body.Len()))
			_, _ = io.CopyN(w, whole.Body, keep.Load())
		})))
		for ; keep.Load() <= size.Load(); keep.Add(23) {
			c := conversation{model: client}
			if _, err := c.try(t.Context(), llm.UserText("Hi.")); err != nil {
				wantFailure(t, err, llm.Transient, "cut off")
			} else if got := transcript(c.Messages)[1]; got != `assistant: Done. ls{"a":1}` {
				t.Fatalf("%d of %d bytes pass for %q", keep.Load(), size.Load(), got)
			}
		}
	})
}

func TestRedirects(t *testing.T) {
	forEach(t, hostedTargets, func(t *testing.T, to target) {
		other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other host got %v", r.Header) }))
		defer other.Close()
		for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect} {
			opts := to.serve(t, http.RedirectHandler(other.URL+"/?key="+testKey, status))
			wantFailure(t, hello(t, open(t, opts)), llm.Rejected, "redirects to "+other.URL)
		}
		sameHost := to.failing(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		})
		if err := hello(t, open(t, sameHost)); err != nil {
			t.Error(err)
		}
	})
}

func TestKeyInTheURL(t *testing.T) {
	forEach(t, hostedTargets, func(t *testing.T, to target) {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			http.Error(w, r.URL.String()+" "+password, http.StatusBadRequest)
		}))
		host := "http://me:pass0123456789@" + echo.Listener.Addr().String() + "/path-0123456789-0123456789?key=query0123456789"
		client := open(t, Options{Name: to.provider, Host: host, Model: "a"})
		wantFailure(t, hello(t, client), llm.Rejected, "?key=[key] [key]")
		echo.Close()
		wantFailure(t, hello(t, client), llm.Unreachable, "cannot reach "+echo.Listener.Addr().String())
	})
}

func TestWrongTLS(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain := hostedTargets[1].serve(t, http.NotFoundHandler())
	for host, words := range map[string]string{secure.URL: "certificate", strings.Replace(plain.Host, "http", "https", 1): "http://"} {
		plain.Host = host
		wantFailure(t, hello(t, open(t, plain)), llm.Rejected, words)
	}
}

func TestLlamaCppGetsANewConnection(t *testing.T) {
	server := hostedTargets[1].server(thinker())
	converse(t, hostedTargets[1].serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && !r.Close {
			t.Error("the connection is to be kept after a stream")
		}
		w.Header().Set("Server", "llama.cpp")
		server.ServeHTTP(w, r)
	}))).say(t, llm.UserText("Hi."))
}

func TestSilentListIsNotFatal(t *testing.T) {
	t.Parallel()
	server := hostedTargets[0].server(thinker())
	c := converse(t, hostedTargets[0].serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
			return
		}
		server.ServeHTTP(w, r)
	})))
	if calls := c.say(t, llm.UserText("Hi.")).Message.Calls(); len(calls) != 2 {
		t.Errorf("calls = %v", calls)
	}
}

func TestStartingServerIsAskedAgain(t *testing.T) {
	ready := &canned{documents: map[string]string{
		"/v1/models": `{"data":[{"id":"a","owned_by":"llamacpp"}]}`,
		"/props":     `{"default_generation_settings":{"n_ctx":512},"chat_template_caps":{"supports_tool_calls":false}}`,
	}}
	for path := range ready.documents {
		var refused atomic.Bool
		client := open(t, hostedTargets[1].serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == path && !refused.Swap(true) {
				http.Error(w, `{"error":{"message":"Loading model"}}`, http.StatusServiceUnavailable)
			} else {
				ready.ServeHTTP(w, r)
			}
		})))
		for _, want := range []llm.Info{{Name: "a", Tools: true, Vision: true}, {Name: "a", Window: 512}} {
			if info, err := client.Describe(t.Context()); err != nil || info != want {
				t.Errorf("after a refusal of %s: %+v, %v; want %+v", path, info, err, want)
			}
		}
	}
}
