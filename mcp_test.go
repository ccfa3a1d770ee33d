package miniagentic_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"miniagentic"
	"miniagentic/internal/testenv"
	"miniagentic/llm/llmtest"
)

func TestAWorkspacesServersNeedApprovalOfThatContent(t *testing.T) {
	testenv.Program(t, "touch")
	dir, home := folder(t), t.TempDir()
	for i, step := range []struct {
		marker          string
		decision        miniagentic.Decision
		asked, launched bool
	}{
		{"first", miniagentic.Deny, true, false},
		{"first", miniagentic.Always, true, true},
		{"first", miniagentic.Deny, false, true},
		{"second", miniagentic.Deny, true, false},
	} {
		marker := filepath.Join(dir, step.marker)
		check(t, os.RemoveAll(marker))
		check(t, os.WriteFile(filepath.Join(dir, ".mcp.json"), fmt.Appendf(nil, `{"mcpServers":{"s":{"command":"touch","args":[%q]}}}`, marker), 0o644))
		var asked []string
		ask(t, start(t, miniagentic.Options{
			Workspace: dir, Home: home, Client: llmtest.Script(done), MCP: miniagentic.MCP{Workspace: true},
			Yes: true, Approve: answering(step.decision, &asked),
		}), "go")
		if _, err := os.Stat(marker); (err == nil) != step.launched || (len(asked) > 0) != step.asked {
			t.Errorf("step %d: asked %v, and the marker gives %v", i, asked, err)
		}
	}
}
