// Package wire is the plumbing that the model clients share: HTTP, server-sent
// events, and the reading of servers' errors. Its errors never hold a key.
package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"miniagentic/internal/address"
	"miniagentic/llm"
)

// How long a server may stay silent. A hosted model can think for minutes
// without a word, and a local one can read a prompt for longer still.
const (
	hostedStall = 5 * time.Minute
	localStall  = 30 * time.Minute
)

// maxJSON bounds one event or document.
const maxJSON = 32 << 20

// Server is an HTTP server that holds models.
type Server struct {
	// Header goes with every request.
	Header http.Header

	base  *url.URL
	key   string
	stall time.Duration
	// hangsUp is set for llama.cpp, which offers to keep a connection and then
	// closes it after a stream, under the next request if that comes at once.
	hangsUp atomic.Bool
}

// New returns the server at baseURL. It sends key, if any, as a bearer token.
func New(baseURL, key string) (*Server, error) {
	base, err := address.Parse(baseURL)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, errors.New("the API key holds a line break or another character that no key has; copy it again")
	}
	s := &Server{base: base, key: key, stall: hostedStall, Header: http.Header{"User-Agent": {"mini-agentic"}}}
	if address.IsPrivate(base.Hostname()) {
		s.stall = localStall
	}
	if key != "" {
		s.Header.Set("Authorization", "Bearer "+key)
	}
	return s, nil
}

// Host names the server in messages.
func (s *Server) Host() string { return s.base.Host }

// hosted reports whether requests leave the user's own network. A local server
// that is given a vendor's key is taken for a gateway to that vendor.
func (s *Server) hosted() bool {
	return !address.IsPrivate(s.base.Hostname()) || strings.HasPrefix(s.key, "sk-ant-") || strings.HasPrefix(s.key, "sk-proj-")
}

// get decodes the document at path.
func (s *Server) get(ctx context.Context, path string, answer any) error {
	return s.do(ctx, path, nil, func(response *http.Response) error {
		data, err := io.ReadAll(io.LimitReader(response.Body, maxJSON))
		if err != nil {
			return err
		}
		if !json.Valid(data) || holdsError(data) {
			return s.failure(response.StatusCode, response.Header, data)
		}
		return s.Decode(data, answer)
	})
}

// Decode reads JSON from the server. Servers stray from the protocols that they
// imitate, so a field of an unexpected type is left empty.
func (s *Server) Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, strays := errors.AsType[*json.UnmarshalTypeError](err); err == nil || strays {
		return nil
	}
	return &llm.Error{Kind: llm.Transient, Message: s.Host() + " sent something that is not JSON: " + s.quote(string(data)), Hint: hintAgain}
}

// do posts body to path, or gets path if body is nil, and passes a successful
// response to read. Its error is ctx's or an *llm.Error.
func (s *Server) do(ctx context.Context, path string, body []byte, read func(*http.Response) error) error {
	attempt, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(s.stall, cancel)
	defer watchdog.Stop()

	client := http.Client{CheckRedirect: stayOnHost}
	response, err := client.Do(s.request(attempt, path, body))
	if err == nil {
		defer response.Body.Close()
		s.hangsUp.Store(response.Header.Get("Server") == "llama.cpp")
		watched := &watchedBody{response.Body, watchdog, s.stall}
		response.Body = watched
		if response.StatusCode != http.StatusOK {
			data, _ := io.ReadAll(io.LimitReader(watched, 1<<20)) // the status says enough without it
			err = s.failure(response.StatusCode, response.Header, data)
		} else if err = read(response); err == nil {
			// Only a connection that was read to its end is used again.
			watched.patience = 20 * time.Millisecond
			_, _ = io.CopyN(io.Discard, watched, 4096)
			return nil
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		return failure
	}
	if attempt.Err() != nil {
		return &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("%s stalled: it sent nothing for %s", s.Host(), s.stall), Hint: hintAgain}
	}
	if unsent, ok := errors.AsType[*url.Error](err); ok {
		return s.unreachable(unsent.Err)
	}
	return &llm.Error{Kind: llm.Transient, Message: "the reply from " + s.Host() + " was cut off: " + s.quote(err.Error()), Hint: hintAgain}
}

func (s *Server) request(ctx context.Context, path string, body []byte) *http.Request {
	path, query, _ := strings.Cut(path, "?")
	target := s.base.JoinPath(path)
	target.Path = "/" + strings.TrimPrefix(target.Path, "/")
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	request := &http.Request{Method: http.MethodGet, URL: target, Header: s.Header.Clone(), Close: s.hangsUp.Load()}
	if body != nil {
		request.Method, request.ContentLength = http.MethodPost, int64(len(body))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.Header.Set("Content-Type", "application/json")
	}
	return request.WithContext(ctx)
}

// stayOnHost follows only a redirect that repeats the request on the same
// server, so that neither the key nor the prompt goes anywhere else.
func stayOnHost(next *http.Request, via []*http.Request) error {
	first := via[0]
	if next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host || next.Method != first.Method || len(via) > 5 {
		return http.ErrUseLastResponse
	}
	return nil
}

func (s *Server) unreachable(cause error) *llm.Error {
	failure := &llm.Error{
		Kind:    llm.Unreachable,
		Message: "cannot reach " + s.Host() + ": " + s.quote(cause.Error()),
		Hint:    "check the address, the network and that the server is running",
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		failure.Kind, failure.Hint = llm.Rejected, "check the address, or add its certificate authority to this machine's"
	} else if errors.Is(cause, http.ErrSchemeMismatch) {
		failure.Kind, failure.Hint = llm.Rejected, "start the host with http://"
	}
	return failure
}

// watchedBody lets the watchdog run only while a read waits for the server.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	patience time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.patience)
	defer b.watchdog.Stop()
	return b.ReadCloser.Read(p)
}
