// Package acp serves editors over the Agent Client Protocol. Each of an
// editor's sessions is a console of its own, as at the terminal.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"miniagentic"
	"miniagentic/internal/config"
	"miniagentic/internal/console"
)

// server is the protocol's agent.
type server struct {
	unsupported
	sources config.Sources
	conn    *sdk.AgentSideConnection
	// alive ends when the editor has gone, or the program is told to stop.
	alive context.Context
	stop  context.CancelFunc

	mu       sync.Mutex
	sessions map[sdk.SessionId]*session
}

// Serve answers an editor until in or ctx ends, and then closes every session.
// Each session reads its settings from sources. A Write to out must not
// interleave with another, as is true of files and pipes.
func Serve(ctx context.Context, sources config.Sources, in io.Reader, out, log io.Writer) error {
	srv := &server{sources: sources, sessions: map[sdk.SessionId]*session{}}
	srv.alive, srv.stop = context.WithCancel(ctx)
	defer srv.stop()

	admitted, feed := io.Pipe()
	defer feed.Close()
	srv.conn = sdk.NewAgentSideConnection(srv, out, admitted)
	srv.conn.SetLogger(slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	go func() {
		admit(in, feed, out)
		srv.stop()
	}()
	<-srv.alive.Done()

	srv.mu.Lock()
	defer srv.mu.Unlock()
	var err error
	for _, s := range srv.sessions {
		err = errors.Join(err, s.close())
	}
	clear(srv.sessions)
	return err
}

func (*server) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "mini-agentic", Title: new("Mini Agentic"), Version: miniagentic.Version},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Close: &sdk.SessionCloseCapabilities{},
			},
		},
	}, nil
}

func (srv *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	s, err := srv.open(req.Cwd, req.McpServers, nil)
	if err != nil {
		return sdk.NewSessionResponse{}, failure(invalidParams, err)
	}
	// Editors drop updates for an id that they do not know yet, and ctx ends once the response is out.
	context.AfterFunc(ctx, s.advertise)
	return sdk.NewSessionResponse{SessionId: s.id}, nil
}

func (srv *server) LoadSession(_ context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	s, err := srv.find(req.SessionId)
	if err != nil || s.cwd != req.Cwd {
		s, err = srv.open(req.Cwd, req.McpServers, &req.SessionId)
	}
	if err == nil {
		err = s.replay()
	}
	if err != nil {
		return sdk.LoadSessionResponse{}, failure(invalidParams, err)
	}
	s.advertise()
	return sdk.LoadSessionResponse{}, nil
}

// open starts a session in cwd: the stored one, if there is an id, or else a new one.
func (srv *server) open(cwd string, given []sdk.McpServer, stored *sdk.SessionId) (*session, error) {
	if !filepath.IsAbs(cwd) {
		return nil, fmt.Errorf("the editor's folder %q is not an absolute path; open a project folder first", cwd)
	}
	sources := srv.sources.With("workspace", cwd)
	cfg, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	servers := mcpServers(given)

	srv.mu.Lock()
	defer srv.mu.Unlock()
	if err := srv.alive.Err(); err != nil {
		return nil, err // nobody would close it
	}
	s := &session{srv: srv, cwd: cwd}
	if s.Console, err = console.Open(cfg, sources, s, false, servers...); err != nil {
		return nil, err
	}
	if stored != nil {
		// Resume would also settle for the start of an id.
		if err = s.Agent.Resume(string(*stored)); err == nil && s.Agent.Session() != string(*stored) {
			err = unknown(*stored)
		}
		if err != nil {
			return nil, errors.Join(err, s.Agent.Close())
		}
	}
	s.id = sdk.SessionId(s.Agent.Session())
	s.alive, s.end = context.WithCancel(srv.alive)
	s.out.write = s.write
	s.Agent.Warm()
	srv.sessions[s.id] = s
	return s, nil
}

func (srv *server) find(id sdk.SessionId) (*session, error) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	if s, ok := srv.sessions[id]; ok {
		return s, nil
	}
	return nil, unknown(id)
}

func unknown(id sdk.SessionId) error {
	return failure(notFound, fmt.Errorf("there is no open session %q; load it, or start a new one", id))
}

// ListSessions lists one workspace's sessions, by default the current folder's.
func (*server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, err error) {
	var opts miniagentic.Options
	if req.Cwd != nil {
		opts.Workspace = *req.Cwd
	}
	a, err := miniagentic.New(opts)
	if err != nil {
		return list, failure(invalidParams, err)
	}
	defer a.Close()
	if req.Cwd == nil {
		req.Cwd = new(a.Workspace())
	}
	stored, err := a.Sessions()
	for _, s := range stored {
		list.Sessions = append(list.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(s.ID), Cwd: *req.Cwd, Title: new(title(s.Request)), UpdatedAt: new(s.Time.Format(time.RFC3339)),
		})
	}
	return list, failure(internalError, err)
}

func (srv *server) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	s, ok := srv.sessions[req.SessionId]
	if !ok {
		return sdk.CloseSessionResponse{}, unknown(req.SessionId)
	}
	delete(srv.sessions, s.id)
	return sdk.CloseSessionResponse{}, failure(internalError, s.close())
}

func (srv *server) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := srv.find(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	p, err := readPrompt(req.Prompt, s.cwd)
	if err != nil {
		return sdk.PromptResponse{}, failure(invalidParams, err)
	}
	reason, err := s.handle(ctx, p)
	return sdk.PromptResponse{StopReason: reason}, failure(internalError, err)
}

// Cancel has nothing left to do: the SDK has ended the prompt's context, as it
// also does when another prompt arrives.
func (*server) Cancel(context.Context, sdk.CancelNotification) error { return nil }
