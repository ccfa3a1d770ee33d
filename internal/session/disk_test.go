//go:build linux || darwin

package session

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"miniagentic/llm"
)

func TestFullDisk(t *testing.T) {
	dir := t.TempDir()
	s := New(dir, "/project", nil)
	check(t, say(s, llm.UserText("one")))
	before, err := os.ReadFile(s.file.path)
	check(t, err)

	// A limit on file size fails a write halfway, as a full disk does.
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	errs := []error{say(s, llm.UserText(strings.Repeat("x", 1<<20))), say(s, llm.UserText("three"))}
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	for _, err := range errs {
		wantError(t, err, "cannot save the session")
	}
	if after, _ := os.ReadFile(s.file.path); !bytes.Equal(after, before) {
		t.Errorf("the file went from %d to %d bytes", len(before), len(after))
	}

	check(t, say(s, llm.UserText("four")))
	again, err := Read(dir, s.ID())
	check(t, err)
	if len(again.Messages()) != 4 || !same(again.Messages(), s.Messages()) || again.Revision() != 4 {
		t.Errorf("%d messages were stored", len(again.Messages()))
	}
	check(t, s.Close())
}

func TestSessionsArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state", "sessions")
	s := stored(t, dir, "hello")
	for path, want := range map[string]fs.FileMode{s.file.path: 0o600, dir: 0o700, filepath.Dir(dir): 0o700} {
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}
