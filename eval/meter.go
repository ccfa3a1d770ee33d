package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// meter stands between an agent and Ollama, and records what passes. That way
// every agent is measured alike, whatever it reports of itself.
type meter struct {
	ollama *url.URL
	server *httptest.Server

	mu        sync.Mutex
	exchanges []*exchange
}

func startMeter(ollama *url.URL) *meter {
	m := &meter{ollama: ollama}
	m.server = httptest.NewServer(m)
	return m
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(request))
	e, started := &exchange{request: request}, time.Now()
	defer func() { e.elapsed = time.Since(started) }()
	if strings.Contains(r.URL.Path, "/chat") {
		m.mu.Lock()
		m.exchanges = append(m.exchanges, e)
		m.mu.Unlock()
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(m.ollama) },
		ModifyResponse: func(response *http.Response) error {
			response.Body = struct {
				io.Reader
				io.Closer
			}{io.TeeReader(response.Body, &e.reply), response.Body}
			return nil
		},
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // agents hang up on replies that they stop
	}
	proxy.ServeHTTP(w, r)
}

func (m *meter) stop() []*exchange {
	m.server.CloseClientConnections()
	m.server.Close()
	return m.exchanges
}
