// Package ollama speaks Ollama's native API. Unlike its OpenAI-compatible one,
// that lets a client size the context and forbid silent truncation.
package ollama

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"miniagentic/llm"
	"miniagentic/llm/internal/wire"
)

// DefaultModel is the model to use, or to pull, when the user names none.
const DefaultModel = "ministral-3:3b"

// maxLine bounds one JSON value from the server. A call that writes a file arrives as one.
const maxLine = 16 << 20

// Options configures a Client. The zero value talks to the Ollama on this machine.
type Options struct {
	// Host is an address as OLLAMA_HOST spells it. It may hold a proxy's user and password.
	Host string
	// Model, if empty, is DefaultModel or else another local chat model, preferring one with tools.
	Model string
	// Window is the context size in tokens; 0 picks one that suits the model and the GPU.
	Window int
	Think  llm.Think
	// KeepLoaded keeps the model in memory until Close.
	KeepLoaded bool
}

// Client is an llm.Model on an Ollama server. It is safe for concurrent use.
type Client struct {
	opts Options
	host *url.URL
	http *http.Client

	card    atomic.Pointer[card]
	loading chan struct{}          // held while the window is being fitted
	notice  atomic.Pointer[string] // news of the fitting, for the next Chat to tell

	encoding sync.Mutex
	schemas  map[string]json.RawMessage // a tool's schema → its plain form
	history  wire.History[[]byte]
}

// New returns a client. It does no I/O.
func New(opts Options) (*Client, error) {
	host, err := ParseHost(opts.Host)
	if err != nil {
		return nil, err
	}
	return &Client{opts: opts, host: host, loading: make(chan struct{}, 1), schemas: map[string]json.RawMessage{}, http: &http.Client{
		// Only connecting has a time limit: a first token can take minutes.
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     90 * time.Second,
		},
		// A redirect would take the prompt to a host that the user did not choose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// ParseHost reads an address as Ollama reads OLLAMA_HOST: a bare host gets port
// 11434, one with a scheme gets that scheme's port, and none is this machine.
func ParseHost(host string) (*url.URL, error) {
	address := strings.Trim(host, " \t\r\n\"'")
	if address == cloudHost {
		address = "https://" + address
	}
	if ip := net.ParseIP(address); ip != nil {
		address = net.JoinHostPort(address, "")
	}
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || !validPort(u.Port()) {
		// The address is not repeated, as it may hold a password.
		return nil, errors.New("the Ollama host is not a valid address; write it like 127.0.0.1:11434 or https://ollama.example.com")
	}
	name, port := u.Hostname(), u.Port()
	if bare {
		port = cmp.Or(port, "11434")
	}
	// 0.0.0.0 tells a server where to listen. Its clients mean this machine.
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(name, port), ":")
	u.Path = strings.TrimRight(u.Path, "/")
	return u, nil
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}

// call sends body as JSON, or a GET if it is nil, and passes on each JSON value of the response.
func call[T any](ctx context.Context, c *Client, path string, body any, each func(T) error) error {
	if body == nil {
		return exchange(ctx, c, http.MethodGet, path, nil, each)
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return exchange(ctx, c, http.MethodPost, path, bytes.NewReader(data), each)
}

// fetch is call for an endpoint that answers with one value.
func fetch[T any](ctx context.Context, c *Client, path string, body any) (T, error) {
	var result T
	answered := false
	err := call(ctx, c, path, body, func(value T) error {
		result, answered = value, true
		return nil
	})
	if err == nil && !answered {
		err = c.notOllama("an empty reply")
	}
	return result, err
}

// exchange reads a response to its end, so that its connection serves the next request.
func exchange[T any](ctx context.Context, c *Client, method, path string, body io.Reader, each func(T) error) error {
	req, err := http.NewRequestWithContext(ctx, method, c.host.JoinPath(path).String(), body)
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := c.http.Do(req)
	if err != nil {
		return cmp.Or(ctx.Err(), c.unreachable(err))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
		return cmp.Or(ctx.Err(), c.refusal(resp.StatusCode, text))
	}

	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, maxLine)
	// A scanner that has failed still yields the torn last line.
	for started := false; lines.Scan() && lines.Err() == nil; started = true {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if message := errorText(line); message != "" {
			return classify(http.StatusInternalServerError, message)
		}
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			if started || line[0] == '{' {
				return brokenStream(err)
			}
			return c.notOllama("something other than JSON")
		}
		if err := each(value); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return c.notOllama(fmt.Sprintf("a line of over %d MB", maxLine>>20))
	}
	if err := lines.Err(); err != nil {
		return cmp.Or(ctx.Err(), brokenStream(err))
	}
	return nil
}
