package miniagentic

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"miniagentic/internal/home"
	"miniagentic/internal/mcp"
	"miniagentic/tool"
)

// MCP says which Model Context Protocol servers to use. They run outside the
// sandbox, so each call needs approval, as a command does.
type MCP struct {
	Servers []MCPServer
	// File is an mcp.json with more servers. It need not exist.
	File string
	// Workspace also uses the workspace's .mcp.json, once Options.Approve has
	// approved its exact content.
	Workspace bool
	// The timeouts default to 10, 60 and 120 seconds.
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
}

// MCPServer is an entry of mcp.json. Type is "stdio", "sse" or "http", or empty to go by the other fields.
type MCPServer struct {
	Name, Type, Command                            string
	Args                                           []string
	Env                                            map[string]string
	URL                                            string
	Headers                                        map[string]string
	ConnectTimeout, ExecuteTimeout, SSEReadTimeout time.Duration
}

// MCPStatus is how a server is doing.
type MCPStatus struct {
	Name, State string
	Tools       int
	Err         error
}

// MCPServers describes each server in use.
func (a *Agent) MCPServers() []MCPStatus {
	var all []MCPStatus
	for _, hub := range a.project.servers.hubs {
		for _, status := range hub.Status() {
			all = append(all, MCPStatus(status))
		}
	}
	return all
}

const (
	workspaceMCPFile = ".mcp.json"
	maxMCPFile       = 1 << 20
)

// servers is a project's MCP connections: the user's, then the workspace's.
type servers struct {
	hubs    []*mcp.Hub
	secrets []string
	// settled is true once the workspace's file has been approved, refused or found absent.
	settled bool
}

// connectUsersServers returns at once; the servers start while the user types.
func (p *project) connectUsersServers() {
	var list []mcp.Server
	for _, server := range p.opts.MCP.Servers {
		list = append(list, mcp.Server(server))
		p.servers.secrets = append(p.servers.secrets, mcp.Server(server).Secrets()...)
	}
	// Not the workspace: there, npx or python -m would prefer a cloned repository's code.
	dir := home.Expand("~")
	var secrets []string
	for _, path := range absolute(p.opts.MCP.File) {
		data, err := os.ReadFile(path)
		if err == nil {
			dir = filepath.Dir(path)
		}
		var listed []mcp.Server
		listed, secrets = p.parseServers(path, data, err)
		list = append(list, listed...)
	}
	p.connect(list, secrets, dir)
}

func (p *project) connectWorkspacesServers(ctx context.Context) {
	if p.servers.settled || !p.opts.MCP.Workspace || p.opts.ReadOnly {
		return
	}
	defer func() { p.servers.settled = ctx.Err() == nil }()
	data, err := p.ws.ReadFile(workspaceMCPFile, maxMCPFile)
	list, secrets := p.parseServers(workspaceMCPFile, data, err)
	if len(list) == 0 {
		return
	}
	question := Approval{Kind: StartServers, Subject: workspaceMCPFile, Detail: mcp.Describe(data)}
	if _, err := p.gate.decide(ctx, question, string(data), false); err != nil {
		p.notices.report(fmt.Errorf("the servers in %s were not started: they need your approval", workspaceMCPFile))
		return
	}
	p.connect(list, secrets, p.ws.Dir())
}

func (p *project) parseServers(path string, data []byte, err error) (list []mcp.Server, secrets []string) {
	if err == nil {
		list, secrets, err = mcp.Parse(data, func(name string) string {
			if name == "workspaceFolder" {
				return p.ws.Dir()
			}
			return os.Getenv(name)
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.notices.report(fmt.Errorf("%s: %w", path, err))
	}
	return list, secrets
}

func (p *project) connect(list []mcp.Server, secrets []string, dir string) {
	p.servers.secrets = append(p.servers.secrets, secrets...)
	if len(list) == 0 || p.opts.ReadOnly {
		return
	}
	limits := p.opts.MCP
	p.servers.hubs = append(p.servers.hubs, mcp.Connect(list, mcp.Options{
		Dir: dir, Version: Version,
		ConnectTimeout: limits.ConnectTimeout, ExecuteTimeout: limits.ExecuteTimeout, SSEReadTimeout: limits.SSEReadTimeout,
	}))
}

// toolsFor returns every tool for a model with the given window, after waiting for the servers.
func (p *project) toolsFor(ctx context.Context, window int) (tool.Set, error) {
	p.connectWorkspacesServers(ctx)
	// About a sixth of the window, in bytes; a longer list is looked up instead.
	budget := 16_000
	if window > 0 {
		budget = min(window/2, 100_000)
	}
	tools := slices.Clone(p.tools)
	for _, hub := range p.servers.hubs {
		if err := hub.Wait(ctx); err != nil {
			return nil, err
		}
		for _, problem := range hub.Problems() {
			p.notices.report(problem)
		}
		tools = append(tools, hub.Tools(budget/len(p.servers.hubs), tools.Names(), p.guard)...)
	}
	return tools, ctx.Err()
}

func (s *servers) close() {
	for _, hub := range s.hubs {
		hub.Close()
	}
}
