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
	t.Parallel()
	workspace, home := t.TempDir(), t.TempDir()
	start := func(limit time.Duration) (took time.Duration) {
		session, err := New(Options{Backend: "bwrap", Workspace: workspace, Home: home})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		began := time.Now()
		_, _ = session.Backend(ctx) // either outcome is fine
		took = time.Since(began)
		if err := session.Close(); err != nil {
			t.Fatal(err)
		}
		return took
	}
	const tries = 60
	whole := min(start(time.Minute), start(time.Minute))
	for i := range time.Duration(tries) {
		start(whole * i / tries)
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
