package toolbox

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"miniagentic/internal/notes"
	"miniagentic/tool"
	"miniagentic/workspace"
)

func TestNoteRecordsAndRecalls(t *testing.T) {
	ws, err := workspace.Open(t.TempDir(), workspace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer ws.Close()
	note := Note(notes.Open(t.TempDir(), ws))
	call := func(args string, limit int) string {
		t.Helper()
		result, err := note.Call(tool.WithScope(t.Context(), tool.Scope{Limit: limit}), json.RawMessage(args))
		if err != nil {
			t.Fatal(err)
		}
		return result.Text
	}
	const both = "- [build] use make\n- [general] likes tea"
	for _, step := range [][2]string{
		{`{}`, "No notes yet."},
		{`{"content":"use make","category":"build"}`, "Noted."},
		{`{"content":"likes tea"}`, "Noted."},
		{`{}`, both},
		{`{"content":" ","category":"Build"}`, "- [build] use make"},
		{`{"category":"guessed"}`, both},
	} {
		if got := call(step[0], 0); got != step[1] {
			t.Errorf("%s: got %q, want %q", step[0], got, step[1])
		}
	}

	for n := range 20 {
		call(fmt.Sprintf(`{"content":"fact %d"}`, n), 0)
	}
	if err := os.WriteFile(ws.Abs(".agent_memory.json"), []byte("[{"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := call(`{}`, 300)
	if len(got) > 300 || !strings.Contains(got, "fact 19") || !strings.Contains(got, "more did not fit") || !strings.Contains(got, ".agent_memory.json") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}

func TestNoteIsSmallOnTheWire(t *testing.T) {
	note := Note(nil)
	wire := fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`, note.Name, note.Description, note.Schema)
	if t.Log(len(wire), "bytes"); len(wire) > 270 {
		t.Errorf("too long: %s", wire)
	}
}
