// Package mcp offers the tools of Model Context Protocol servers to a model.
package mcp

import (
	"context"
	"errors"
	"time"

	"miniagentic/tool"
)

// Server says how to start or reach a server.
type Server struct {
	Name, Type, Command                            string
	Args                                           []string
	Env                                            map[string]string
	URL                                            string
	Headers                                        map[string]string
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
}

// Options apply to every server.
type Options struct {
	Dir                                            string
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
	Version                                        string
}

// Status is how a server is doing.
type Status struct {
	Name, State string
	Tools       int
	Err         error
}

// Hub is the connections to a set of servers.
type Hub struct{}

// Parse reads an mcp.json. The servers that it returns are usable even with an error.
func Parse([]byte, func(string) string) (servers []Server, secrets []string, err error) {
	return nil, nil, errors.ErrUnsupported
}

// Describe says what an mcp.json would start or contact.
func Describe(data []byte) string { return string(data) }

// Connect returns at once, and connects to the servers side by side.
func Connect([]Server, Options) *Hub { return &Hub{} }

// Wait returns when every server has connected or failed. Its only error is that of ctx.
func (*Hub) Wait(ctx context.Context) error { return ctx.Err() }

// Problems returns the failures since the last call.
func (*Hub) Problems() []error { return nil }

// Status describes each server.
func (*Hub) Status() []Status { return nil }

// Tools returns the servers' tools.
func (*Hub) Tools(int, []string, func(tool.Tool) tool.Tool) tool.Set { return nil }

// Close ends every connection and process.
func (*Hub) Close() {}
