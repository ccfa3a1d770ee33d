package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"miniagentic"
)

// limitMemory stops the bugs that fill a list for ever, at 2 GiB.
const limitMemory = "ulimit -d 2097152 2>/dev/null; "

// stage is the folder of one attempt at a task.
type stage struct{ dir, sandbox string }

func (s stage) path(name string) string { return filepath.Join(s.dir, name) }

// set clears the stage, and lays the task out on it.
func (s stage) set(ctx context.Context, t task) error {
	return errors.Join(os.RemoveAll(s.dir), t.unpack(ctx, s.path("project")))
}

// verify says why a task cannot be judged, if it cannot.
func (s stage) verify(ctx context.Context, t task) (flaw string, err error) {
	if err := s.set(ctx, t); err != nil {
		return "", err
	}
	// An agent that only repeats the prompt must not pass.
	if err := os.WriteFile(s.path("answer.txt"), []byte(t.prompt), 0o644); err != nil {
		return "", err
	}
	if passed, _, err := s.judge(ctx, t); passed || err != nil {
		return "it passes untouched", err
	}
	if passed, output, err := s.passes(ctx, t, t.solve); !passed {
		return "its solution cannot be applied: " + output, err
	}
	if passed, output, err := s.judge(ctx, t); !passed {
		return "its solution fails: " + output, err
	}
	return "", nil
}

// judge runs the task's hidden check, beside a fresh copy of the original files.
func (s stage) judge(ctx context.Context, t task) (solved bool, output string, err error) {
	if err := errors.Join(os.RemoveAll(s.path("original")), t.unpack(ctx, s.path("original"))); err != nil {
		return false, "", err
	}
	return s.passes(ctx, t, t.check)
}

// passes reports whether a script succeeds in the workspace. It may run code
// that a model wrote, so it gets the agent's sandbox.
func (s stage) passes(ctx context.Context, t task, script string) (passed bool, output string, err error) {
	a, err := miniagentic.New(miniagentic.Options{Workspace: s.dir, Sandbox: miniagentic.Sandbox{Backend: s.sandbox}})
	if err != nil {
		return false, "", err
	}
	defer a.Close()

	allowed, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	// Python would trust bytecode from the same second as a change of the same length.
	const preamble = limitMemory + `set -e; export ANSWER="$PWD/answer.txt" ORIGINAL="$PWD/original" PYTHONDONTWRITEBYTECODE=1
cd project; find . -name __pycache__ -prune -exec rm -r {} +
`
	var printed strings.Builder
	code, err := a.Shell(allowed, miniagentic.ShellLine{Command: preamble + "{\n" + script + "\n} > >(tail -c 10000) 2>&1", Output: &printed})
	if allowed.Err() != nil {
		return false, "it timed out", ctx.Err()
	}
	return code == 0 && err == nil, printed.String(), err
}
