package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestNew(t *testing.T) {
	if _, err := New(Options{Backend: "jail"}); err == nil || !strings.Contains(err.Error(), "bwrap") {
		t.Errorf("an unknown name gave %v", err)
	}
	s, err := New(Options{Workspace: "missing"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Dir(s.LogDir())); err == nil {
		t.Error("New made a folder")
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	if _, err := s.Run(t.Context(), Command{Line: "true"}); err == nil {
		t.Error("a closed session ran a command")
	}
}

func TestProtected(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "settings"))
	hidden, readOnly := Protected(Options{
		Home: home, Workspace: home, Own: []string{filepath.Join(home, "state")},
		Readable: []string{"~/.aws", "~/state"}, Writable: []string{"~", ".kube", "~/.zshrc"},
	})
	for name, want := range map[string][2]bool{
		".ssh": {true, false}, "state": {true, false}, "Library/Application Support/Firefox": {true, false},
		".config/mini-agentic": {true, false}, ".config/gh": {true, false}, "settings/gh": {true, false}, "settings/git": {false, true},
		".aws": {false, true}, ".bashrc": {false, true}, ".kube": {}, ".zshrc": {},
	} {
		path := filepath.Join(home, name)
		if got := [2]bool{slices.Contains(hidden, path), slices.Contains(readOnly, path)}; got != want {
			t.Errorf("%s: hidden and read-only are %v, want %v", name, got, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	for variable, want := range map[string]bool{
		"OPENAI_API_KEY=x": false, "MINIAGENTIC_CLOUD_TOKEN=x": false, "AWS_SECRET_ACCESS_KEY=x": false, "PGPASSWORD=x": false,
		"MYSQL_PWD=x": false, "SSH_AUTH_SOCK=x": false, "npm_config__authToken=x": false, "BASH_ENV=x": false,
		"DATABASE_URL=postgres://user:word@host/db": false, "ANYTHING=sk-ant-0123456789abcdefgh": false,
		"DATABASE_URL=postgres://host:5432/db": true, "GIT_AUTHOR_NAME=x": true, "GIT_CONFIG_KEY_0=x": true,
		"TOKENIZERS_PARALLELISM=x": true, "KEYBOARD=x": true, "GOPATH=x": true,
	} {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
		if kept, _ := environment(nil); slices.Contains(kept, variable) != want {
			t.Errorf("%s: kept should be %v", variable, want)
		}
		if _, asked := environment([]string{name}); !slices.Contains(asked, variable) {
			t.Errorf("%s cannot be asked for", name)
		}
	}
}
