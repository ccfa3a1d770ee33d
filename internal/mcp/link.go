package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools = 5000
	maxPages = 1000

	// maxFlow is the most that a server may send between two of our requests. The
	// SDK queues messages without bound, so each line counts for what it costs there.
	maxFlow  = 32 << 20
	lineCost = 512
	// maxSending bounds the answers to a server that asks faster than it listens.
	maxSending = 100

	pingTimeout = time.Second
	grace       = 250 * time.Millisecond // for each step of a polite goodbye
)

var (
	errFlood    = fmt.Errorf("it sent more than the limit of %d MB or %d lines; ask it for less at a time", maxFlow>>20, maxFlow/lineCost)
	errRequests = fmt.Errorf("it sent more than the limit of %d requests at once", maxSending)
)

// link is one connection to a server.
type link struct {
	Server
	ctx     context.Context // ends when the connection is of no more use
	fail    context.CancelCauseFunc
	session *sdk.ClientSession
	process *process // nil for a remote server
	suspect bool     // the last call failed

	flow, sending atomic.Int64
	heard         chan struct{}
}

// lastHandshake is the last revision of the protocol that starts with "initialize".
const lastHandshake = "2025-11-25"

// dial connects to a server and lists its tools. The handshake is tried first:
// a newer server refuses it politely, but an older one may exit or stay silent
// at any other opening.
func dial(ctx context.Context, server Server, opts Options) (*link, []*sdk.Tool, error) {
	deadline := time.Now().Add(server.ConnectTimeout)
	l, tools, err := open(ctx, server, opts, lastHandshake, deadline)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return open(ctx, server, opts, "", deadline)
	}
	return l, tools, err
}

// open makes one attempt, in the given revision or else the newest.
func open(ctx context.Context, server Server, opts Options, revision string, deadline time.Time) (*link, []*sdk.Tool, error) {
	kind, err := server.transport()
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, nil, err
	}
	l := &link{Server: server, heard: make(chan struct{}, 1)}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	var wire sdk.Transport
	if kind == stdio {
		if l.process, err = start(l, opts.Dir); err != nil {
			return nil, nil, l.close(err)
		}
		wire = l.process
	} else {
		wire = remoteTransport(l, kind)
	}

	// The SDK ties an SSE stream to the context given to Connect, which so can have no deadline.
	timer := time.AfterFunc(time.Until(deadline), func() {
		l.fail(fmt.Errorf("it was not ready after %v; if it needs longer, raise its connect_timeout", l.ConnectTimeout))
	})
	defer timer.Stop()
	client := sdk.NewClient(&sdk.Implementation{Name: "mini-agentic", Version: cmp.Or(opts.Version, "unknown")},
		&sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	l.session, err = await(l.ctx, func() (*sdk.ClientSession, error) {
		return client.Connect(l.ctx, wire, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	})
	if err != nil {
		return nil, nil, l.close(err)
	}
	tools, err := await(l.ctx, l.listTools)
	if err != nil {
		return nil, nil, l.close(err)
	}
	go func() { l.fail(cmp.Or(l.session.Wait(), errClosed)) }()
	return l, tools, nil
}

// await returns when ctx ends even if work does not, as when a server has stopped reading.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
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

// listTools returns the server's tools by name.
func (l *link) listTools() (tools []*sdk.Tool, err error) {
	if offers := l.session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	for cursor, pages := "", 0; pages == 0 || cursor != ""; pages++ {
		page, err := l.session.ListTools(l.ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		if tools, cursor = append(tools, page.Tools...), page.NextCursor; len(tools) > maxTools || pages == maxPages {
			return nil, fmt.Errorf("its list of tools passes the limit of %d tools or %d pages; make it offer fewer", maxTools, maxPages)
		}
	}
	slices.SortStableFunc(tools, func(a, b *sdk.Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(tools, func(a, b *sdk.Tool) bool { return a.Name == b.Name }), nil
}

func (l *link) call(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go l.watch(ctx, cancel)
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
	if l.flow.Add(int64(size+lines*lineCost)) > maxFlow {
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
