package miniagentic

import (
	"time"

	"miniagentic/internal/mcp"
	"miniagentic/internal/project"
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
	for _, status := range a.project.Servers() {
		all = append(all, MCPStatus(status))
	}
	return all
}

func (m MCP) forProject() project.MCP {
	servers := project.MCP{Workspace: m.Workspace, Options: mcp.Options{
		Version: Version, ConnectTimeout: m.ConnectTimeout, ExecuteTimeout: m.ExecuteTimeout, SSEReadTimeout: m.SSEReadTimeout,
	}}
	for _, server := range m.Servers {
		servers.Servers = append(servers.Servers, mcp.Server(server))
	}
	if files := absolute(m.File); files != nil {
		servers.File = files[0]
	}
	return servers
}
