// Package mcp offers the tools of Model Context Protocol servers to a model.
// Whatever a server does costs at most an error: it never stops the agent.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"miniagentic/internal/crash"
)

// Options apply to every server.
type Options struct {
	// Dir is the working folder of stdio servers.
	Dir string
	// The timeouts serve where a server has none. They default to 10, 60 and 120 s.
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
	// Version is the agent's, which servers are told.
	Version string
}

// Status is how a server is doing.
type Status struct {
	Name, State string
	Tools       int
	Err         error
}

// The values of Status.State.
const (
	connecting   = "connecting"
	connected    = "connected"
	failed       = "failed"       // it never listed its tools
	disconnected = "disconnected" // the next call connects again
)

// Hub is the connections to a set of servers. It is safe for concurrent use.
type Hub struct {
	opts    Options
	peers   []*peer
	life    context.Context // ends when the hub closes
	stop    context.CancelCauseFunc
	running sync.WaitGroup
}

var errClosed = errors.New("the connection was closed")

// Connect returns at once, and connects to the servers side by side.
func Connect(servers []Server, opts Options) *Hub {
	h := &Hub{opts: opts}
	h.life, h.stop = context.WithCancelCause(context.Background())
	for _, server := range servers {
		server.ConnectTimeout = cmp.Or(server.ConnectTimeout, opts.ConnectTimeout, 10*time.Second)
		server.ExecuteTimeout = cmp.Or(server.ExecuteTimeout, opts.ExecuteTimeout, time.Minute)
		server.SSEReadTimeout = cmp.Or(server.SSEReadTimeout, opts.SSEReadTimeout, 2*time.Minute)
		p := &peer{Server: server, hub: h, state: connecting, settled: make(chan struct{}), calls: make(chan *call)}
		h.peers = append(h.peers, p)
		h.running.Go(crash.Guard(p.serve))
	}
	return h
}

// Wait returns when every server has connected, failed or timed out. Its only
// error is that of ctx: Problems has those of the servers.
func (h *Hub) Wait(ctx context.Context) error {
	for _, p := range h.peers {
		select {
		case <-p.settled:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Problems returns the failures that neither it nor a call has returned before.
func (h *Hub) Problems() []error {
	var problems []error
	for _, p := range h.peers {
		p.mu.Lock()
		problems, p.problems = append(problems, p.problems...), nil
		p.mu.Unlock()
	}
	return problems
}

// Status describes each server, in the order given to Connect.
func (h *Hub) Status() []Status {
	var all []Status
	for _, p := range h.peers {
		p.mu.Lock()
		all = append(all, Status{p.Name, p.state, len(p.tools), p.err})
		p.mu.Unlock()
	}
	return all
}

// Close ends every call and connection, and returns when the servers' processes are gone.
func (h *Hub) Close() {
	h.stop(errClosed)
	h.running.Wait()
}
