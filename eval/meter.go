package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
)

// meter stands between an agent and Ollama, and counts what passes. That way
// every agent is measured alike, whatever it reports of itself.
type meter struct {
	server   *httptest.Server
	requests atomic.Int64

	mu        sync.Mutex
	exchanges []*bytes.Buffer
}

func startMeter(ollama *url.URL) *meter {
	m := &meter{}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(ollama)
			if isChat(r.Out) {
				m.requests.Add(1)
			}
		},
		ModifyResponse: m.tap,
		FlushInterval:  -1,
		ErrorLog:       log.New(io.Discard, "", 0), // agents hang up on replies that they stop
	}
	m.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the request's body under the proxy, which then hangs up.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	}))
	return m
}

func isChat(r *http.Request) bool { return strings.Contains(r.URL.Path, "/chat") }

func (m *meter) tap(response *http.Response) error {
	if !isChat(response.Request) {
		return nil
	}
	reply := &bytes.Buffer{}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.exchanges = append(m.exchanges, reply)
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(response.Body, reply), response.Body}
	return nil
}

// stop returns the requests made and their tokens, prompts included. A reply
// that the agent hung up on reports no tokens.
func (m *meter) stop() (rounds, tokens int) {
	m.server.CloseClientConnections()
	m.server.Close()
	for _, reply := range m.exchanges {
		for line := range bytes.Lines(reply.Bytes()) {
			var counts struct {
				Prompt int `json:"prompt_eval_count"`
				Reply  int `json:"eval_count"`
				Usage  struct {
					Total int `json:"total_tokens"`
				}
			}
			if json.Unmarshal(bytes.TrimPrefix(line, []byte("data: ")), &counts) == nil {
				tokens += counts.Prompt + counts.Reply + counts.Usage.Total
			}
		}
	}
	return int(m.requests.Load()), tokens
}
