//go:build unix

package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func (w *world) contains(got any, want string) {
	w.t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		w.t.Fatalf("got %v, want it to contain %q", got, want)
	}
}

func TestLargeFilesAreNamedAndNeverRemoved(t *testing.T) {
	w := newWorld(t, "head -c 2000000 /dev/zero > big; cp big shut; echo 0 > small")
	w.limits.fileSize = 1 << 20
	step := w.Begin("", "")
	w.contains(step.BeforeWrite("big"), "big is larger than 1 MB")
	w.list("uncovered", w.run(step, "chmod 600 shut; mv big small"), "Undo does not cover what commands do to big, shut (larger than 1 MB).")
	w.list("uncovered", w.run(step, "true"), "Undo does not cover what commands do to small (larger than 1 MB).")
	w.end(step)
	report := w.undo()
	w.list("restored", report.Restored, "shut")
	w.list("unsaved", report.Unsaved, "big", "small")
	w.equal("size", len(w.content("small")), 2000000)
}

func TestLimitsLeaveOutTheDeepest(t *testing.T) {
	for name, lower := range map[string]func(*limits){
		"files": func(l *limits) { l.files = 5 },
		"bytes": func(l *limits) { l.capture = 3 },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "mkdir -p a/b; echo 0 > top; for f in 1 2 3 4; do echo 0 > a/b/$f; done")
			lower(&w.limits)
			step := w.Begin("", "")
			w.contains(w.run(step, "rm top a/b/1 a/b/2"), "do to a/b")
			w.end(step)
			w.list("restored", w.undo().Restored, "top")
			w.equal("left", w.sh("ls a/b"), "3\n4\n")
		})
	}
}

func TestCaptureStopsInTime(t *testing.T) {
	w := newWorld(t, project)
	before := w.picture()
	w.limits.time = 0
	step := w.Begin("", "")
	w.contains(w.run(step, "true"), "past the limit")
	w.limits.time = defaultLimits.time
	w.run(step, "rm -r src")
	w.end(step)
	w.undo()
	w.equal("tree", w.picture(), before)
}

func TestCancelledCapture(t *testing.T) {
	w := newWorld(t, project)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	step := w.Begin("", "")
	if _, err := step.BeforeCommand(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	w.must(step.AfterCommand())
	w.list("changed", w.end(step))
}

func TestStoreIsBounded(t *testing.T) {
	for name, test := range map[string]struct {
		steps int
		store int64
	}{"steps": {3, 1 << 30}, "bytes": {100, 1 << 20}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "echo 0 > steady")
			w.limits.steps, w.limits.store = test.steps, test.store
			var pictures []map[string]string
			for range 30 {
				pictures = append(pictures, w.picture())
				w.request("head -c 100000 /dev/urandom > f")
				if size := diskUse(w.opts.Dir); size > test.store+100<<10 {
					t.Fatalf("the store has grown to %d bytes", size)
				}
			}
			undone := 0
			for _, err := w.Undo(); !errors.Is(err, ErrNothing); _, err = w.Undo() {
				w.must(err)
				undone++
				w.equal("tree", w.picture(), pictures[len(pictures)-undone])
			}
			if undone < 3 || undone > min(test.steps, 10) {
				t.Fatalf("%d steps were kept", undone)
			}
		})
	}
}

func TestLaterProcessReusesTheCapture(t *testing.T) {
	w := newWorld(t, "head -c 500000 /dev/urandom > f")
	w.request("true")
	w.restart()
	w.roundTrip(func() { w.request("rm f") })
	if size := diskUse(w.opts.Dir); size > 600000 {
		t.Fatalf("the store has %d bytes", size)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	w := newWorld(t, "mkdir ../store; echo 2 > ../store/version")
	_, err := w.Undo()
	w.contains(err, "update mini-agentic")
	w.contains(w.Begin("", "").BeforeWrite("f"), `format "2"`)
}

func TestDamagedContentIsNotRestored(t *testing.T) {
	w := newWorld(t, "echo precious > f; echo 0 > g")
	w.request("echo 1 > f; echo 1 > g")
	w.sh("cd ../store/*.pack; printf X | dd of=data conv=notrunc")
	_, err := w.Undo()
	w.contains(err, "f: the saved copy is damaged")
	w.list("contents", []string{w.content("f"), w.content("g")}, "1\n", "0\n")
}

func TestStoreDeletedWhileInUse(t *testing.T) {
	w := newWorld(t, project)
	w.request("touch f")
	w.must(os.RemoveAll(w.opts.Dir))
	w.roundTrip(func() { w.request("rm -r src") })
}

func TestTwoAgents(t *testing.T) {
	w := newWorld(t, project)
	before := w.picture()
	const rounds = 20
	errs := make([]error, 2)
	var agents sync.WaitGroup
	var turns sync.RWMutex // a write during the other agent's command would count as part of it
	for agent := range errs {
		agents.Go(func() {
			store := Open(w.opts)
			defer store.Close()
			for round := range rounds {
				step, name := store.Begin("", ""), fmt.Sprint("file", agent)
				turns.RLock()
				_, err := step.BeforeCommand(t.Context())
				err = errors.Join(err, step.AfterCommand())
				turns.RUnlock()
				err = errors.Join(err, step.BeforeWrite(name))
				turns.Lock()
				err = errors.Join(err, os.WriteFile(w.file(name), []byte{byte(round)}, 0o644))
				turns.Unlock()
				step.AfterWrite(name)
				_, endErr := step.End()
				errs[agent] = errors.Join(errs[agent], err, endErr)
			}
		})
	}
	agents.Wait()
	w.must(errors.Join(errs...))
	for range 2 * rounds {
		w.undo()
	}
	w.equal("tree", w.picture(), before)
}

func TestRunningStepOfAnotherAgentIsLeftAlone(t *testing.T) {
	w := newWorld(t, project)
	w.roundTrip(func() {
		step := w.Begin("", "")
		w.around(step, func() {
			w.sh("rm -r src")
			if _, err := Open(w.opts).Undo(); !errors.Is(err, ErrNothing) {
				t.Fatalf("got %v", err)
			}
		})
		w.end(step)
	})
}
