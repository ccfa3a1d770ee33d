package sandbox

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"miniagentic/internal/testenv"
)

func TestCancellingTheStartLeavesNoProcess(t *testing.T) {
	testenv.Program(t, "bwrap")
	workspace := t.TempDir()
	for delay := time.Duration(0); delay < 8*time.Millisecond; delay += 20 * time.Microsecond {
		session, err := New(Options{Backend: "bwrap", Workspace: workspace, Home: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), delay)
		_, _ = session.Backend(ctx) // either outcome is fine
		cancel()
		if err := session.Close(); err != nil {
			t.Fatal(err)
		}
	}

	var left []string
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		left = nil
		paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, path := range paths {
			if cmdline, _ := os.ReadFile(path); bytes.Contains(cmdline, []byte(workspace)) {
				left = append(left, path)
			}
		}
		if len(left) == 0 {
			return
		}
	}
	t.Errorf("still running: %v", left)
}
