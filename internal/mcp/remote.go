package mcp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func remoteTransport(l *link, kind transport) sdk.Transport {
	address, _ := url.Parse(l.URL) // Server.transport has checked it
	client := &http.Client{Transport: remote{l, origin(address)}, CheckRedirect: limitRedirects}
	if kind == sse {
		return &sdk.SSEClientTransport{Endpoint: l.URL, HTTPClient: client, MaxEventSize: -1}
	}
	// The tool list is frozen, so a standing stream would bring nothing of use.
	return &sdk.StreamableClientTransport{Endpoint: l.URL, HTTPClient: client, MaxEventSize: -1, MaxRetries: 2, DisableStandaloneSSE: true}
}

// limitRedirects takes the place of the SDK's check, whose refusal does not name the other host as remote's does.
func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("it redirects too often")
	}
	return nil
}

func origin(address *url.URL) string {
	usualPort := ":80"
	if address.Scheme == "https" {
		usualPort = ":443"
	}
	return address.Scheme + "://" + strings.TrimSuffix(strings.ToLower(address.Host), usualPort)
}

// remote carries a link's HTTP requests, to the configured host and no other.
type remote struct {
	*link
	origin string
}

func (r remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if to := origin(req.URL); to != r.origin {
		err := fmt.Errorf(`it points to another host, %s; if you trust that one, put it in "url"`, to)
		r.fail(err)
		return nil, err
	}
	defer r.send()()
	// A request ends with the link, except for the one that says goodbye.
	ctx, cancel := context.WithCancel(req.Context())
	unhook := func() bool { return false }
	if req.Method != http.MethodDelete {
		unhook = context.AfterFunc(r.ctx, cancel)
	}
	release := func() { unhook(); cancel() }
	req = req.Clone(ctx)
	for name, value := range r.Headers {
		req.Header.Set(name, cmp.Or(req.Header.Get(name), value)) // the protocol's own come first
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		release()
		return nil, fmt.Errorf(`cannot reach %s: %w; check that it is running, and its "url"`, r.origin, err)
	}
	resp.Body = &body{resp.Body, r.link, strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"), release}
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden {
		resp.Body.Close()
		return nil, fmt.Errorf(`it refused access (HTTP %d); put a valid token in its "headers"`, resp.StatusCode)
	}
	return resp, nil
}

// body counts a response toward its link's limit.
type body struct {
	io.ReadCloser
	link    *link
	events  bool
	release func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	lines := 0
	if b.events {
		lines = bytes.Count(p[:n], []byte("\n"))
	}
	return n, cmp.Or(b.link.received(n, lines), err)
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
