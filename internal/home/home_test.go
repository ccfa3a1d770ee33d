package home

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func setUserHome(t *testing.T) string {
	t.Helper()
	user := t.TempDir()
	t.Setenv("HOME", user)
	t.Setenv("USERPROFILE", user)
	return user
}

func TestOneFolder(t *testing.T) {
	user := setUserHome(t)
	t.Setenv("MINIAGENTIC_HOME", "~/agent")
	if got, err := Default(); err != nil || got != In(filepath.Join(user, "agent")) {
		t.Errorf("Default() = %v, %v", got, err)
	}
}

func TestPlatformFolders(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("these are the folders of Linux")
	}
	user := setUserHome(t)
	t.Setenv("MINIAGENTIC_HOME", "")
	t.Setenv("XDG_CONFIG_HOME", "relative/to/the/workspace")
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "/fast")
	want := Dirs{user + "/.config/mini-agentic", user + "/.local/state/mini-agentic", "/fast/mini-agentic"}
	if got, err := Default(); err != nil || got != want {
		t.Errorf("Default() = %v, %v; want %v", got, err, want)
	}
	t.Setenv("HOME", "")
	if _, err := Default(); err == nil || !strings.Contains(err.Error(), "MINIAGENTIC_HOME") {
		t.Errorf("without a home folder: %v", err)
	}
}

func TestEachWorkspaceHasItsOwnFolder(t *testing.T) {
	dirs := In(t.TempDir())
	seen := map[string]bool{}
	for _, workspace := range []string{"/", "/a/app", "/b/app", "/a/my app", "/a/my:app", "/a/" + strings.Repeat("𠀀", 200)} {
		dir := dirs.Workspace(workspace)
		if seen[dir] || filepath.Dir(filepath.Dir(dir)) != dirs.State {
			t.Errorf("%s gets %s", workspace, dir)
		}
		seen[dir] = true
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Error(err)
		}
	}
	if dir := dirs.Workspace("/a/app/"); !seen[dir] || !strings.HasPrefix(filepath.Base(dir), "app-") {
		t.Errorf("/a/app/ gets %s", dir)
	}
}

func TestExpand(t *testing.T) {
	user := setUserHome(t)
	for path, want := range map[string]string{"~": user, "~/a": filepath.Join(user, "a"), "~a": "~a", "a/~": "a/~", "": ""} {
		if got := Expand(path); got != want {
			t.Errorf("Expand(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestSaveAndLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file.json")
	got := "untouched"
	if err := Load(path, &got); err != nil || got != "untouched" {
		t.Fatalf("missing file: %q, %v", got, err)
	}
	if err := errors.Join(Save(path, "first"), Save(path, "second"), Load(path, &got)); err != nil || got != "second" {
		t.Fatalf("got %q, %v", got, err)
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
	for content, want := range map[string]string{
		`{"version":2,"data":[]}`: "upgrade", `{"version":1,"data":[]}`: "damaged", `{"data":"x"}`: "damaged", `{"vers`: "damaged",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := Load(path, &got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", content, err, want)
		}
	}
}
