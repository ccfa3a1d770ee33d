package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"miniagentic/internal/crash"
)

const (
	maxTools = 5000
	maxPages = 1000
)

// lastHandshake is the last revision of the protocol that starts with "initialize".
const lastHandshake = "2025-11-25"

// dial connects to a server and lists its tools. The handshake is tried first:
// a newer server refuses it politely, but an older one may exit or stay silent
// at any other opening.
func (h *Hub) dial(server Server) (*link, []*sdk.Tool, error) {
	deadline := time.Now().Add(server.ConnectTimeout)
	l, tools, err := h.open(server, lastHandshake, deadline)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
		return h.open(server, "", deadline)
	}
	return l, tools, err
}

// open makes one attempt, in the given revision or else the newest.
func (h *Hub) open(server Server, revision string, deadline time.Time) (*link, []*sdk.Tool, error) {
	kind, err := server.transport()
	if err = cmp.Or(context.Cause(h.life), err); err != nil {
		return nil, nil, err
	}
	l := &link{Server: server, hub: h, heard: make(chan struct{}, 1)}
	l.ctx, l.fail = context.WithCancelCause(h.life)
	var wire sdk.Transport
	if kind == stdio {
		if l.process, err = start(l); err != nil {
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
	client := sdk.NewClient(&sdk.Implementation{Name: "mini-agentic", Version: cmp.Or(h.opts.Version, "unknown")},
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
	crash.Go(func() { l.fail(cmp.Or(l.session.Wait(), errClosed)) })
	return l, tools, nil
}

// listTools returns the server's tools by name.
func (l *link) listTools() (tools []*sdk.Tool, err error) {
	if offers := l.session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	// The SDK's own iterator would follow a circle of cached pages for ever.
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
