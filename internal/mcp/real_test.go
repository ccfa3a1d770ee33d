package mcp

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/tool"
)

// onLoopback is loaded into Node first: the server offers no choice of address
// and would listen on all. It prints the port that it got.
const onLoopback = `const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (_, ready) {
  this.once("listening", () => console.log("port " + this.address().port));
  return listen.call(this, 0, "127.0.0.1", ready);
};`

// listen starts server-everything on a network transport, and returns its address.
func listen(t *testing.T, program, transport string) string {
	preload := filepath.Join(t.TempDir(), "loopback.cjs")
	check(t, os.WriteFile(preload, []byte(onLoopback), 0o600))
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "node"), "--require", preload, program, transport)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "port "); ok {
			return "http://" + net.JoinHostPort("127.0.0.1", port)
		}
	}
	t.Fatal("the server did not start")
	return ""
}

func TestRealEverything(t *testing.T) {
	for _, kind := range []string{"stdio", "http", "sse"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			server := Server{Name: "all", Type: kind, Command: testenv.Program(t, "mcp-server-everything")}
			switch kind {
			case "http":
				server.URL = listen(t, server.Command, "streamableHttp") + "/mcp"
			case "sse":
				server.URL = listen(t, server.Command, "sse") + "/sse"
			}
			h, tools := connect(t, server)
			contains(t, h.Status(), "all connected")
			contains(t, use(t, tools, "all_echo", `{"message":"héllo <世界>"}`), "héllo <世界>")
			contains(t, use(t, tools, "all_get-structured-content", `{"location":"Chicago"}`), `"temperature"`)
			contains(t, use(t, tools, "all_get-resource-links", `{"count":2}`), "[link demo://")
			contains(t, use(t, tools, "all_get-resource-reference", `{}`), "[resource demo://")
			contains(t, use(t, tools, "all_get-sum", `{"a":"x"}`), `{"error":`)

			result, err := try(tool.WithScope(t.Context(), tool.Scope{Vision: true}), t, tools, "all_get-tiny-image", "{}")
			if err != nil || len(result.Images) != 1 || result.Images[0].MediaType != "image/png" {
				t.Errorf("got %q, %v", result.Text, err)
			}
			impatient, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			_, err = try(impatient, t, tools, "all_trigger-long-running-operation", `{"duration":30,"steps":1}`)
			contains(t, err, "deadline exceeded")

			pair := h.Tools(1000, nil, unwrapped)
			contains(t, use(t, pair, "mcp_find", `{"query":"sum of two numbers"}`), ".\n\nall_get-sum: ")
			contains(t, use(t, pair, "mcp_call", `{"tool":"all_get-sum","arguments":{"a":"2","b":40}}`), "42")
		})
	}
}

func TestRealMemoryAndFilesystem(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	servers, _, err := Parse([]byte(`{"mcpServers": {
		"memory": {"command": "${MEMORY}", "env": {"MEMORY_FILE_PATH": "${DIR}/graph.jsonl"}},
		"files": {"command": "${FILES}", "args": ["${DIR}"]}}}`), variables(
		"MEMORY", testenv.Program(t, "mcp-server-memory"), "FILES", testenv.Program(t, "mcp-server-filesystem"), "DIR", dir))
	check(t, err)
	_, tools := connect(t, servers...)

	use(t, tools, "memory_create_entities", `{"entities":[{"name":"Oslo","entityType":"city","observations":["has a fjord"]}]}`)
	contains(t, use(t, tools, "memory_search_nodes", `{"query":"fjord"}`), "Oslo")
	graph := use(t, tools, "files_read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "graph.jsonl")))
	if strings.Count(graph, "has a fjord") != 1 {
		t.Errorf("want the file once: %s", graph)
	}
	contains(t, use(t, tools, "files_read_text_file", fmt.Sprintf(`{"path":%q}`, filepath.Join(dir, "absent"))), `{"error":"ENOENT`)
}
