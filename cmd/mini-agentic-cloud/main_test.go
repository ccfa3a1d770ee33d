package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/service/servicetest"
	"miniagentic/internal/cloud/store/storetest"
	"miniagentic/llm/llmtest"
)

const asProgram = "MINIAGENTIC_TEST_AS_CLOUD"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

// A reply of ten tokens costs 11 credits: one each, and the prompt's fraction rounded up.
const (
	replyCost    = 11
	testRegistry = `
version: 1
default_plan: free
plans: [{name: free, concurrency: 1000}, {name: team, credits: 500}]
upstreams: [{name: local, url: "%s/v1", protocols: [openai, openai-responses, anthropic]}]
models: [{name: scripted, upstream: local, window: 9000, max_output: 2000, tools: true, prices: {input: 1, output: 1000000}}]
`
)

// newSite puts the program in front of an upstream, or on the built-in registry if that is nil.
func newSite(t *testing.T, database string, upstream http.Handler) *servicetest.Site {
	program, err := os.Executable()
	check(t, err)
	var text string
	if upstream != nil {
		text = fmt.Sprintf(testRegistry, start(t, upstream))
	}
	site := servicetest.New(t, program, database, text)
	site.Env = append(site.Env, asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return site
}

func start(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

// stream is a response, read as far as its first event.
type stream struct {
	status int
	io.Reader
	io.Closer
}

// ask requests ten tokens. Its status is 0 if the replica gives no answer.
func ask(url, key, user string) stream {
	return send(http.MethodPost, url+"/v1/chat/completions", key, `{"model":"scripted","stream":true,"max_tokens":10,"user":"`+user+`"}`)
}

func send(method, url, key, body string) stream {
	req, _ := http.NewRequest(method, url, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultTransport.RoundTrip(req) //nolint:bodyclose // the caller does
	if err != nil {
		return stream{0, http.NoBody, http.NoBody}
	}
	reader := bufio.NewReader(response.Body)
	_, _ = reader.Peek(1)
	return stream{response.StatusCode, reader, response.Body}
}

func (s stream) text() string {
	defer s.Close()
	text, _ := io.ReadAll(s)
	return string(text)
}

func account(t *testing.T, site *servicetest.Site, id string) ledger.Account {
	a, err := site.Ledger.Account(t.Context(), id)
	check(t, err)
	return a
}

func TestShutdownLetsStreamsFinish(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGTERM")
	}
	t.Parallel()
	for grace, want := range map[string]int64{"1m": 100 - replyCost, "1ms": 100} {
		resume := make(chan struct{})
		site := newSite(t, storetest.SQLite(t), generous(func(string) <-chan struct{} { return resume }))
		id, key := site.User(100)
		replica := site.Serve("--grace", grace, "--lease", "3s")
		open := ask(replica.URL, key, "")
		expires := func() (at int64) {
			check(t, site.DB.Query(t.Context(), `SELECT expires FROM reservations`).Scan(&at))
			return at
		}
		first := expires()
		check(t, replica.Process.Signal(syscall.SIGTERM))
		servicetest.Await(t, "the port to close", func() bool { return send(http.MethodGet, replica.URL+"/healthz", "", "").text() == "" })
		if grace == "1m" {
			servicetest.Await(t, "the lease to be extended", func() bool { return expires() > first })
			close(resume)
			contains(t, open.text(), "[DONE]")
		}
		check(t, replica.Wait())
		if a := account(t, site, id); a.Balance != want || a.Held != 0 {
			t.Errorf("with a grace of %s: got %+v", grace, a)
		}
	}
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), generous(func(string) <-chan struct{} { return nil }))
	_, key := site.User(100)
	replica := site.Serve("--metrics-listen", "127.0.0.1:0")
	contains(t, ask(replica.URL, key, "").text(), "[DONE]")
	contains(t, send(http.MethodGet, replica.URL+"/healthz", "", "").text(), "ok")
	contains(t, send(http.MethodGet, replica.Metrics+"/metrics", "", "").text(), `miniagentic_credits_total{model="scripted"} 11`, "miniagentic_calls_running 0")
	contains(t, replica.Log(), `"outcome":"charged"`, `"credits":11`)
	if public := send(http.MethodGet, replica.URL+"/metrics", "", "").text(); strings.Contains(public+replica.Log(), key) || strings.Contains(public, "miniagentic_") {
		t.Error("the key is logged, or the metrics are public")
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewUnstartedServer(nil) // of a certificate, and a client that trusts it
	lender.EnableHTTP2 = true
	lender.StartTLS()
	defer lender.Close()
	certificate, file := lender.TLS.Certificates[0], filepath.Join(t.TempDir(), "tls.pem")
	private, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	check(t, err)
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	check(t, os.WriteFile(file, append(chain, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), 0o600))

	site := newSite(t, storetest.SQLite(t), generous(func(string) <-chan struct{} { return nil }))
	_, key := site.User(100)
	url := site.Serve("--tls-cert", file, "--tls-key", file).URL
	req, err := http.NewRequest(http.MethodPost, url+"/v1/chat/completions", strings.NewReader(`{"model":"scripted","stream":true}`))
	check(t, err)
	req.Header.Set("X-Api-Key", key)
	response, err := lender.Client().Do(req)
	check(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(t, err)
	contains(t, response.Proto+string(text), "HTTP/2", "limit 99", "[DONE]")
}

func TestTheBuiltInRegistryOffersOllamasModels(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), nil)
	models := []llmtest.OllamaModel{{Name: "coder:latest", Window: 32768}, {Name: "small:1b", Window: 2048, Parameters: "temperature 0.6\n"}, {Name: "far:cloud"}}
	site.Env = append(site.Env, "OLLAMA_CONTEXT_LENGTH=16384", "OLLAMA_HOST="+start(t, llmtest.Ollama(llmtest.Script(), llmtest.OllamaOptions{Models: models})))
	_, key := site.User(1)
	listed := send(http.MethodGet, site.Serve().URL+"/v1/models", key, "").text()
	contains(t, listed, `"temperature":0.2`, `"temperature":0.6`)
	if contains(t, listed, `"id":"coder"`, `"context_window":16384`, `"id":"small:1b"`, `"context_window":2048`); strings.Contains(listed, "far:") {
		t.Errorf("a remote model is on offer: %s", listed)
	}

	site.Env = append(site.Env, "OLLAMA_HOST="+start(t, http.NotFoundHandler()))
	contains(t, site.Serve().Log(), "start Ollama")
}

func TestOperating(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), http.NotFoundHandler())
	const user = "=sum@example.com"
	opened, err := site.Ledger.Open(t.Context(), user)
	check(t, err)
	run := func(line string, succeeds bool, want string) {
		t.Helper()
		output, err := site.Command(strings.Fields(line)...).CombinedOutput()
		if contains(t, strings.Join(strings.Fields(string(output)), " "), want); succeeds != (err == nil) {
			t.Errorf("%s: %v", line, err)
		}
	}
	run("grant =SUM@example.com 70 --reference once", true, user+" free 70")
	run("grant "+user+" 70 --reference once", true, "free 70")
	run("grant "+user+" 20 --take-back", true, "free 50")
	run("grant "+user+" 1.5", false, "whole")
	run("grant nobody@example.com 1", false, "users list")
	run("plans set "+user+" gold", false, `no plan named "gold"`)
	run("plans set "+user+" team", true, "team 550")
	run("plans list", true, "team 0 500 16")
	run("users list", true, user+" team 550")
	run("users lst", false, "unknown command")
	run("registry check", true, "scripted local 9000")
	run("registry example", true, "EXAMPLE")
	run("serve --listen 127.0.0.1:0 --tls-cert none --tls-key none", false, "PEM")
	site.Serve()
	site.Env = append(site.Env, "MINIAGENTIC_CLOUD_REGISTRY=")
	run("plans list", true, "team 0 500 16")

	model := registry.Model{Name: "scripted", Prices: registry.Prices{Output: 1e6}}
	reservation, _, err := site.Ledger.Reserve(t.Context(), opened.ID, ledger.Request{Model: model, Reply: 9}, time.Minute)
	check(t, err)
	_, _, err = site.Ledger.Settle(t.Context(), reservation, registry.Tokens{Input: 3, Output: 7})
	check(t, err)
	run("usage --from 2020-01-01", true, ",'"+user+",scripted,1,7,3,0,0,7")
	run("usage --from yesterday", false, "2006-01-02")
	run("audit", true, "sums to every balance")
	_, err = site.DB.Exec(t.Context(), `DELETE FROM entries WHERE kind = 'debit'`)
	check(t, err)
	run("audit", false, user)
}
