package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"miniagentic"
)

func mcpServers(given []sdk.McpServer) (servers []miniagentic.MCPServer) {
	remote := func(kind, name, url string, headers []sdk.HttpHeader) miniagentic.MCPServer {
		server := miniagentic.MCPServer{Name: name, Type: kind, URL: url, Headers: map[string]string{}}
		for _, header := range headers {
			server.Headers[header.Name] = header.Value
		}
		return server
	}
	for _, server := range given {
		switch {
		case server.Http != nil:
			servers = append(servers, remote("http", server.Http.Name, server.Http.Url, server.Http.Headers))
		case server.Sse != nil:
			servers = append(servers, remote("sse", server.Sse.Name, server.Sse.Url, server.Sse.Headers))
		case server.Stdio != nil:
			stdio, env := server.Stdio, map[string]string{}
			for _, variable := range stdio.Env {
				env[variable.Name] = variable.Value
			}
			servers = append(servers, miniagentic.MCPServer{Name: stdio.Name, Type: "stdio", Command: stdio.Command, Args: stdio.Args, Env: env})
		}
	}
	return servers
}
