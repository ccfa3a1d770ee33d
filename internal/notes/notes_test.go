package notes

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"miniagentic/workspace"
)

const miniAgentNotes = `[
  {"timestamp": "2025-03-02T09:00:00.123456", "category": "user", "content": "aime le thé"},
  {"timestamp": "2025-03-01T09:00:00", "category": null, "content": 42}
]`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns an empty store, and the path of its workspace's Mini-Agent file.
func open(t *testing.T) (*Store, string) {
	t.Helper()
	ws, err := workspace.Open(t.TempDir(), workspace.Options{})
	check(t, err)
	t.Cleanup(func() { ws.Close() })
	return Open(filepath.Join(t.TempDir(), "state"), ws), ws.Abs(miniAgentFile)
}

func wantNotes(t *testing.T, s *Store, want, wantErr string) {
	t.Helper()
	all, err := Open(s.dir, s.workspace).List()
	if got := fmt.Sprint(all); got != "["+want+"]" || (err == nil) != (wantErr == "") || !strings.Contains(fmt.Sprint(err), wantErr) {
		t.Errorf("got %s, %v; want %s, %s", got, err, want, wantErr)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s became %q, %v", path, got, err)
	}
}

func TestAddAndDelete(t *testing.T) {
	s, _ := open(t)
	wantNotes(t, s, "", "")
	check(t, errors.Join(s.Add("", " a "), s.Add("build\n", "b"), s.Add("", "c"), s.Add("general", "a")))
	wantNotes(t, s, "[build] b [general] c [general] a", "")
	check(t, s.Delete(2))
	for _, err := range []error{s.Delete(0), s.Delete(3), s.Add("x", " "), s.Add("", strings.Repeat("x", maxNote))} {
		if err == nil {
			t.Error("bad input was accepted")
		}
	}
	wantNotes(t, s, "[build] b [general] a", "")
}

func TestMiniAgentNotes(t *testing.T) {
	for _, content := range []string{miniAgentNotes, "\uFEFF" + strings.ReplaceAll(miniAgentNotes, "\n", "\r\n")} {
		s, path := open(t)
		check(t, errors.Join(os.WriteFile(path, []byte(content), 0o600), s.Add("", "ours")))
		wantNotes(t, s, "[general] 42 [user] aime le thé [general] ours", "")
		check(t, s.Delete(1))
		wantNotes(t, s, "[user] aime le thé [general] ours", "")
		wantFile(t, path, content)
	}
}

func TestMiniAgentNotesAreCaged(t *testing.T) {
	s, path := open(t)
	outside := filepath.Join(t.TempDir(), "private.json")
	check(t, os.WriteFile(outside, []byte(miniAgentNotes), 0o600))
	if err := os.Symlink(outside, path); err != nil {
		t.Skip(err)
	}
	wantNotes(t, s, "", "outside the workspace")
}

func TestDamageHidesNothingElse(t *testing.T) {
	s, path := open(t)
	for _, damaged := range []string{`[{"content": "cut`, `{"content": "x"}`} {
		check(t, errors.Join(os.WriteFile(path, []byte(damaged), 0o600), s.Add("", "ours")))
		wantNotes(t, s, "[general] ours", miniAgentFile)
		wantFile(t, path, damaged)
	}
	check(t, os.WriteFile(path, []byte(miniAgentNotes), 0o600))
	for damaged, want := range map[string]string{`{"version":1,"da`: "damaged", `{"version":2}`: "upgrade"} {
		check(t, os.WriteFile(s.path(), []byte(damaged), 0o600))
		wantNotes(t, s, "[general] 42 [user] aime le thé", want)
		if s.Add("", "new") == nil || s.Delete(1) == nil {
			t.Error("the damage was not reported")
		}
		wantFile(t, s.path(), damaged)
	}
}

func TestPromptHasTheNewestThatFit(t *testing.T) {
	s, _ := open(t)
	check(t, errors.Join(s.Add("a", "oldest"), s.Add("b", "two\nlines"), s.Add("c", strings.Repeat("long", 50)), s.Add("d", "newest")))
	const want = "Notes from earlier sessions:\n- [b] two\n  lines\n- [d] newest"
	if got, err := s.Prompt(len(want)); got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for limit := range len(want) {
		if got, _ := s.Prompt(limit); len(got) > limit || got != "" && !strings.HasSuffix(got, "newest") {
			t.Errorf("Prompt(%d) = %q", limit, got)
		}
	}
}

func TestProcessesLoseNoNote(t *testing.T) {
	const processes, each = 3, 20
	if dir := os.Getenv("NOTES_TEST_WRITE_IN"); dir != "" {
		for n := range each {
			check(t, Open(dir, nil).Add("", fmt.Sprint(os.Getpid(), n)))
		}
		return
	}
	s, _ := open(t)
	var children []*exec.Cmd
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
		child.Env = append(os.Environ(), "NOTES_TEST_WRITE_IN="+s.dir)
		check(t, child.Start())
		children = append(children, child)
	}
	for _, child := range children {
		check(t, child.Wait())
	}
	if all, err := s.List(); len(all) != processes*each {
		t.Errorf("%d notes, %v", len(all), err)
	}
}
