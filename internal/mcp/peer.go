package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// peer is one server across its connections. One goroutine owns the connection
// and takes the calls in turn, so that a caller can always walk away.
type peer struct {
	Server
	hub     *Hub
	settled chan struct{} // closed when the first attempt to connect is over
	calls   chan *call
	link    *link // nil while disconnected

	mu       sync.Mutex
	state    string
	err      error
	tools    []*sdk.Tool
	problems []error
}

type call struct {
	ctx    context.Context
	params *sdk.CallToolParams
	done   chan struct{}
	result *sdk.CallToolResult
	err    error
}

func (p *peer) call(ctx context.Context, name string, args json.RawMessage) (*sdk.CallToolResult, error) {
	c := &call{ctx: ctx, params: &sdk.CallToolParams{Name: name, Arguments: args}, done: make(chan struct{})}
	for queue := p.calls; ; queue = nil {
		select {
		case queue <- c:
		case <-c.done:
			return c.result, c.err
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-p.hub.life.Done():
			return nil, p.failure(errClosed)
		}
	}
}

func (p *peer) serve() {
	err := p.connect()
	if err != nil {
		p.report(p.enter(failed, err))
	}
	close(p.settled)
	for err == nil {
		var ended <-chan struct{}
		if p.link != nil {
			ended = p.link.ctx.Done()
		}
		select {
		case c := <-p.calls:
			c.result, c.err = p.run(c)
			close(c.done)
		case <-ended:
			told := p.link.suspect // by the call that failed
			if err := p.disconnect(context.Cause(p.link.ctx)); !told {
				p.report(err)
			}
		case <-p.hub.life.Done():
			if err = errClosed; p.link != nil {
				_ = p.disconnect(err) // nobody is left to tell
			}
		}
	}
}

// run makes one call. It is sent again only when the server says that it never ran.
func (p *peer) run(c *call) (*sdk.CallToolResult, error) {
	for retried := false; ; retried = true {
		if p.link != nil && !p.link.usable() {
			_ = p.disconnect(errClosed) // a new connection follows
		}
		if p.link == nil {
			if err := p.connect(); err != nil {
				return nil, p.enter(disconnected, err)
			}
		}
		result, err := p.link.call(c.ctx, c.params)
		switch {
		case err == nil || c.ctx.Err() != nil:
			return result, err
		case errors.Is(err, sdk.ErrSessionMissing) && !retried:
			_ = p.disconnect(err)
		case p.link.ctx.Err() != nil:
			err = p.disconnect(context.Cause(p.link.ctx))
			return nil, fmt.Errorf("%w\nThe call may or may not have taken effect. The next call connects again", err)
		default:
			p.link.suspect = true
			return nil, p.failure(err)
		}
	}
}

func (p *peer) connect() error {
	l, tools, err := p.hub.dial(p.Server)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link, p.tools, p.state, p.err = l, tools, connected, nil
	return nil
}

// disconnect ends the connection, and returns the reason with what else is known of it.
func (p *peer) disconnect(reason error) error {
	reason, p.link = p.link.close(reason), nil
	return p.enter(disconnected, reason)
}

// enter records a failure, and returns it as people and models should see it.
func (p *peer) enter(state string, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.err = state, p.failure(err)
	return p.err
}

func (p *peer) report(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hub.life.Err() == nil {
		p.problems = append(p.problems, err)
	}
}
