package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"miniagentic/internal/home"
	"miniagentic/internal/mcp"
	"miniagentic/tool"
)

// MCP says which Model Context Protocol servers to use.
type MCP struct {
	Servers []mcp.Server
	// File is the absolute path of the user's mcp.json, or "".
	File string
	// Workspace also uses the workspace's .mcp.json, once that is approved.
	Workspace bool
	// Options lacks the folder to start the servers in.
	Options mcp.Options
}

// Servers describes each server in use.
func (p *Project) Servers() (all []mcp.Status) {
	for _, hub := range p.servers.hubs {
		all = append(all, hub.Status()...)
	}
	return all
}

// ServerSecrets lists the keys in the servers' settings.
func (p *Project) ServerSecrets() []string { return p.servers.secrets }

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
func (p *Project) connectUsersServers() {
	var list []mcp.Server
	for _, server := range p.opts.MCP.Servers {
		list = append(list, server)
		p.servers.secrets = append(p.servers.secrets, server.Secrets()...)
	}
	// Not the workspace: there, npx or python -m would prefer a cloned repository's code.
	dir := home.Expand("~")
	var secrets []string
	if path := p.opts.MCP.File; path != "" {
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

func (p *Project) connectWorkspacesServers(ctx context.Context) {
	if p.servers.settled || !p.opts.MCP.Workspace || p.opts.ReadOnly {
		return
	}
	defer func() { p.servers.settled = ctx.Err() == nil }()
	data, err := p.Workspace.ReadFile(workspaceMCPFile, maxMCPFile)
	list, secrets := p.parseServers(workspaceMCPFile, data, err)
	if len(list) == 0 {
		return
	}
	question := Approval{Kind: StartServers, Subject: workspaceMCPFile, Detail: mcp.Describe(data)}
	if _, err := p.gate.decide(ctx, question, string(data), false); err != nil {
		p.Notices.Report(fmt.Errorf("the servers in %s were not started: they need your approval", workspaceMCPFile))
		return
	}
	p.connect(list, secrets, p.Workspace.Dir())
}

func (p *Project) parseServers(path string, data []byte, err error) (list []mcp.Server, secrets []string) {
	if err == nil {
		list, secrets, err = mcp.Parse(data, func(name string) string {
			if name == "workspaceFolder" {
				return p.Workspace.Dir()
			}
			return os.Getenv(name)
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Notices.Report(fmt.Errorf("%s: %w", path, err))
	}
	return list, secrets
}

func (p *Project) connect(list []mcp.Server, secrets []string, dir string) {
	p.servers.secrets = append(p.servers.secrets, secrets...)
	if len(list) == 0 || p.opts.ReadOnly {
		return
	}
	options := p.opts.MCP.Options
	options.Dir = dir
	p.servers.hubs = append(p.servers.hubs, mcp.Connect(list, options))
}

// ToolsFor returns every tool for a model with the given window, after waiting for the servers.
func (p *Project) ToolsFor(ctx context.Context, window int) (tool.Set, error) {
	p.connectWorkspacesServers(ctx)
	// About a sixth of the window, in bytes; a longer list is looked up instead.
	budget := 16_000
	if window > 0 {
		budget = min(window/2, 100_000)
	}
	tools := slices.Clone(p.Tools)
	for _, hub := range p.servers.hubs {
		if err := hub.Wait(ctx); err != nil {
			return nil, err
		}
		for _, problem := range hub.Problems() {
			p.Notices.Report(problem)
		}
		tools = append(tools, hub.Tools(budget/len(p.servers.hubs), tools.Names(), func(t tool.Tool) tool.Tool { return p.chain(t, outside) })...)
	}
	return tools, ctx.Err()
}

func (s *servers) close() {
	for _, hub := range s.hubs {
		hub.Close()
	}
}
