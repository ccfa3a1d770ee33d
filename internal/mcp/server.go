package mcp

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Server says how to start or reach a server.
type Server struct {
	// Type is stdio, http, streamable_http or sse. If it is empty, Command or URL decides.
	Name, Type, Command string
	Args                []string
	Env                 map[string]string
	URL                 string
	Headers             map[string]string
	// A zero timeout stands for the one in Options.
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
}

type transport int

const (
	stdio transport = iota
	streamable
	sse
)

// transport says how to speak to the server, or what its settings lack.
func (s Server) transport() (transport, error) {
	kind := strings.ToLower(s.Type)
	if kind == "stdio" || kind == "" && (s.Command != "" || s.URL == "") {
		if s.Command == "" {
			return 0, errors.New(`it needs a "command" to start, or a "url" and the type http or sse`)
		}
		return stdio, nil
	}
	if !slices.Contains([]string{"", "sse", "http", "streamable_http", "streamable-http", "streamablehttp"}, kind) {
		return 0, errors.New(`"type" must be stdio, http, streamable_http or sse`)
	}
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return 0, errors.New(`"url" must be an address that starts with http:// or https://`)
	}
	if kind == "sse" || kind == "" && strings.HasSuffix(address.Path, "/sse") {
		return sse, nil
	}
	return streamable, nil
}
