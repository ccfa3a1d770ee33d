//go:build unix

package toolbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"miniagentic/internal/sandbox"
	"miniagentic/internal/testenv"
	"miniagentic/tool"
)

func newRunTool(t *testing.T) tool.Tool {
	t.Helper()
	session, err := sandbox.New(sandbox.Options{Backend: "none", Workspace: t.TempDir(), Home: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return Run(session)
}

func mustRun(ctx context.Context, t *testing.T, run tool.Tool, args string) tool.Result {
	t.Helper()
	result, err := run.Call(ctx, json.RawMessage(args))
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return result
}

func TestRunFitsItsBudget(t *testing.T) {
	run := Run(nil)
	wire := fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`, run.Name, run.Description, run.Schema)
	if t.Log(len(wire), "bytes"); len(wire) > 430 {
		t.Error("over 430 bytes:", wire)
	}
}

func TestRunResults(t *testing.T) {
	run := newRunTool(t)
	for _, c := range []struct {
		args, text string
		code       int
	}{
		{`{"command":"true"}`, "exit_code=0 sandbox=none", 0},
		{`{"command":"echo a; echo b >&2; exit 2","timeout":1e30}`, "exit_code=2 sandbox=none\na\nb", 2},
		{`{"command":"printf '\\033[31mred\\033[0m\\r\\n1%%\\r50%%\\rdone\\n\\033]0;title\\007end'","timeout":-1}`, "exit_code=0 sandbox=none\nred\ndone\nend", 0},
		{`{"command":"sleep 100","timeout":0.01}`, "exit_code=124 sandbox=none\n[Timed out after 0.01 s. Raise timeout (at most 600), or set background: true for a server.]", 124},
	} {
		got := mustRun(t.Context(), t, run, c.args)
		if got.Text != c.text || got.Failed != (c.code != 0) || *got.Exit != (tool.Exit{Code: c.code, Sandbox: "none"}) {
			t.Errorf("%s: got %+v", c.args, got)
		}
	}
}

func TestRunSaysHowToStartAScript(t *testing.T) {
	got := mustRun(t.Context(), t, newRunTool(t), `{"command":"echo true >plain.sh; ./plain.sh"}`)
	if !strings.Contains(got.Text, "through its interpreter") {
		t.Errorf("got %q", got.Text)
	}
}

func TestRunBoundsOutput(t *testing.T) {
	run := newRunTool(t)
	for _, flood := range []string{"yes", "yes | tr -d '\\\\n'"} {
		var live strings.Builder
		ctx := tool.WithScope(t.Context(), tool.Scope{Limit: 1000, Output: &live})
		text := mustRun(ctx, t, run, `{"command":"echo first; `+flood+` | head -c 3000000; echo last"}`).Text
		if len(text) > 1000 || !strings.Contains(text, "\nfirst\n") || !strings.Contains(text, "bytes cut") || !strings.HasSuffix(text, "last") {
			t.Errorf("got %d bytes: %q", len(text), text)
		}
		if live.Len() > maxLiveOutput+100 || !strings.HasSuffix(live.String(), "not shown]\n") {
			t.Errorf("%d bytes were shown", live.Len())
		}
	}
}

func TestRunOutputIgnoresChunking(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"text", "é", "\xff", "\n", "\r", "\r\n", "\x1b[1;31m", "\x1b]0;x\a", "\x00"})
	testenv.Property(t, func(t *rapid.T) {
		data := []byte(strings.Join(rapid.SliceOfN(pieces, 0, 300).Draw(t, "output"), ""))
		limit := rapid.IntRange(100, 400).Draw(t, "limit")
		collect := func(size int) string {
			output := &commandOutput{keep: limit, live: io.Discard}
			for rest := data; len(rest) > 0; rest = rest[min(size, len(rest)):] {
				_, _ = output.Write(rest[:min(size, len(rest))])
			}
			output.endLine()
			return output.text(limit)
		}
		whole, split := collect(len(data)), collect(rapid.IntRange(1, 9).Draw(t, "size"))
		if whole != split || len(whole) > limit || !utf8.ValidString(whole) || strings.ContainsAny(whole, "\x1b\r\x00") {
			t.Fatalf("whole %q, split %q", whole, split)
		}
	})
}

func TestRunInBackground(t *testing.T) {
	run := newRunTool(t)
	for i, stop := range []struct{ command, want string }{{"kill %1", "Job 1 has ended"}, {"kill -9 %2 && echo next", "\nnext"}} {
		text := mustRun(t.Context(), t, run, `{"command":"sleep 100","background":true}`).Text
		if !strings.Contains(text, fmt.Sprintf("job%d.log", i+1)) || !strings.HasSuffix(text, fmt.Sprint("kill %", i+1)) {
			t.Errorf("got %q", text)
		}
		if text := mustRun(t.Context(), t, run, `{"command":"`+stop.command+`"}`).Text; !strings.Contains(text, stop.want) {
			t.Errorf("got %q", text)
		}
	}
}

func TestDenialHint(t *testing.T) {
	for _, c := range []struct {
		output          string
		failed, network bool
		want            string
	}{
		{"curl: (6) Could not resolve host: example.com", true, false, "network: true"},
		{"curl: (6) Could not resolve host: example.com", true, true, ""},
		{"reading file:///home/u/go/pkg/mod/cache/download/x/@v/list: no such file or directory", true, false, "network: true"},
		{"touch: cannot touch '/opt/x': Read-only file system", false, false, "sandbox.writable"},
		{"error: could not lock config file .git/config: Read-only file system", true, false, "git -c"},
		{"cat: /home/u/.ssh/config: Permission denied", true, false, "sandbox.readable"},
		{"cat: /home/u/.aws/config: No such file or directory", true, false, "sandbox.readable"},
		{"KeyError: 'OPENAI_API_KEY'", true, false, "sandbox.env"},
		{"ok: handles permission denied and connection refused", false, false, ""},
		{"FAIL: want 2, got 3", true, false, ""},
	} {
		if got := denialHint(c.output, c.failed, c.network); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", c.output, got, c.want)
		}
	}
}
