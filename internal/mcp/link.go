package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/internal/crash"
)

// maxFlow is the most that a server may send between two of our requests. The
// SDK queues messages without bound, so each line counts for what it costs there.
var maxFlow = 32 << 20

const (
	lineCost = 512
	// maxSending bounds the answers to a server that asks faster than it listens.
	maxSending = 100

	pingTimeout = time.Second
	grace       = 250 * time.Millisecond // for each step of a polite goodbye
	tidyingUp   = 5 * time.Second        // for a program that is stopped before it was ready
)

var (
	errFlood    = fmt.Errorf("it sent more than the limit of %d MB or %d lines; ask it for less at a time", maxFlow>>20, maxFlow/lineCost)
	errRequests = fmt.Errorf("it sent more than the limit of %d requests at once", maxSending)
)

// link is one connection to a server.
type link struct {
	Server
	hub     *Hub
	ctx     context.Context // ends when the connection is of no more use
	fail    context.CancelCauseFunc
	session *sdk.ClientSession
	process *process // nil for a remote server
	suspect bool     // the last call failed

	flow, sending atomic.Int64
	heard         chan struct{}
}

// await returns when ctx ends even if work does not, as when a server has stopped reading.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	crash.Go(func() {
		var err error
		result, err = work()
		done <- err
	})
	select {
	case err := <-done:
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

func (l *link) call(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	crash.Go(func() { l.watch(ctx, cancel) })
	l.flow.Store(0)
	return await(ctx, func() (*sdk.CallToolResult, error) { return l.session.CallTool(ctx, params) })
}

// watch cancels a call that takes too long or loses its connection.
func (l *link) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	const late = "%s for %v, and the call may still take effect; ask for less, or have the user raise its %s"
	for deadline := time.After(l.ExecuteTimeout); ctx.Err() == nil; {
		var silence <-chan time.Time
		if l.process == nil {
			silence = time.After(l.SSEReadTimeout)
		}
		select {
		case <-l.heard:
		case <-ctx.Done():
		case <-l.ctx.Done():
			if errors.Is(context.Cause(l.ctx), errExited) {
				select { // its last answer may be on the way up
				case <-ctx.Done():
				case <-time.After(grace):
				}
			}
			cancel(context.Cause(l.ctx))
		case <-deadline:
			cancel(fmt.Errorf(late, "it gave no answer", l.ExecuteTimeout, "execute_timeout"))
		case <-silence:
			cancel(fmt.Errorf(late, "it sent nothing", l.SSEReadTimeout, "sse_read_timeout"))
		}
	}
}

// usable tells a server that was only slow, and keeps its state, from one that is stuck or gone.
func (l *link) usable() bool {
	if !l.suspect || l.ctx.Err() != nil {
		return l.ctx.Err() == nil
	}
	l.suspect = false
	ctx, cancel := context.WithTimeout(l.ctx, pingTimeout)
	defer cancel()
	_, err := await(ctx, func() (any, error) { return nil, l.session.Ping(ctx, nil) })
	// Newer servers know no ping, but over a pipe a refusal shows life as well.
	_, refused := errors.AsType[*jsonrpc.Error](err)
	return err == nil || refused && l.process != nil
}

// received counts what the server sends, and ends the connection on a flood.
func (l *link) received(size, lines int) error {
	select {
	case l.heard <- struct{}{}:
	default:
	}
	if l.flow.Add(int64(size+lines*lineCost)) > int64(maxFlow) {
		l.fail(errFlood)
		return errFlood
	}
	return nil
}

// send counts a message on its way out, until done is called.
func (l *link) send() (done func()) {
	if l.sending.Add(1) > maxSending {
		l.fail(errRequests)
	}
	return func() { l.sending.Add(-1) }
}

// close ends the connection and its process, and adds their last words to the reason.
func (l *link) close(reason error) error {
	l.fail(reason)
	if l.process != nil {
		return l.process.stop(reason)
	}
	if l.session != nil {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		_, _ = await(ctx, func() (any, error) { return nil, l.session.Close() }) // a server forgets a session in time anyway
	}
	return reason
}
