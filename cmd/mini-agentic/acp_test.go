package main

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/testenv"
	"miniagentic/llm/llmtest"
)

func TestTheOfficialACPClientDrivesATask(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the task uses POSIX commands")
	}
	t.Parallel()
	node := testenv.Program(t, "node")
	if exec.Command(node, "-e", `require.resolve("@agentclientprotocol/sdk")`).Run() != nil {
		testenv.Missing(t, "set NODE_PATH to a node_modules folder with the packages of .ci/package.json")
	}
	model := llmtest.Script(
		llmtest.Step{Thinking: "Read it first."}.And("read", `{"path": "greet.sh"}`),
		llmtest.Call("edit", `{"path": "greet.sh", "old": "helo", "new": "hello"}`),
		llmtest.Call("run", `{"command": "rm greet.sh"}`),
		llmtest.Call("run", `{"command": "sh greet.sh"}`),
		llmtest.Call("memory_read_graph", `{}`),
		llmtest.Say("Fixed."),
		llmtest.Call("run", `{"command": "echo waiting; sleep 600"}`),
		llmtest.Say("I fixed the greeting."),
	)
	server := httptest.NewServer(llmtest.Ollama(model, llmtest.OllamaOptions{Models: []llmtest.OllamaModel{
		{Name: "ministral-3:3b", Capabilities: []string{"completion", "tools", "thinking"}},
	}}))
	defer server.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	editor := exec.CommandContext(ctx, node, "testdata/acp/editor.cjs", t.TempDir(), "mini-agentic", "acp", "--host", server.URL, "--sandbox", "none")
	editor.Env = append(os.Environ(), "HOME="+t.TempDir(), "MINIAGENTIC_HOME="+t.TempDir())
	if output, err := editor.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatalf("%v\n%s", err, output)
	}
	requests := model.Requests()
	if first := requests[len(requests)-1].Messages[0].Text(); !strings.HasSuffix(first, "Fix the greeting") {
		t.Errorf("the loaded conversation starts with %q", first)
	}
}
