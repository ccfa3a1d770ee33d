//go:build unix

package undo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"miniagentic/internal/testenv"
)

func (w *world) contains(got any, want string) {
	w.t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		w.t.Fatalf("got %v, want it to contain %q", got, want)
	}
}

func TestLargeFilesAreCovered(t *testing.T) {
	for _, script := range []string{
		"gzip big", "echo more >> big", "echo > big", "mv big small", "chmod 600 big; touch twin", "cp big copy",
		"printf x | dd of=big conv=notrunc 2>/dev/null; touch -r twin big",
	} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t, "head -c 1500000 /dev/urandom > big; cp -p big twin; echo 0 > small")
			w.limits.large = 1000
			w.list("unsaved", w.roundTrip(func() { w.request(script) }).Unsaved)
		})
	}
}

func TestTheRoomGoesToTheProjectAndToSmallFiles(t *testing.T) {
	w := newWorld(t, "echo data > .gitignore; mkdir data; for size in 10 100 300; do head -c $size /dev/zero > data/$size; done; head -c 400 /dev/zero > own")
	w.limits.capture = 600
	step := w.Begin("", "")
	w.list("unsaved", w.run(step, "true"), "data/300")
	w.sh("head -c 190 /dev/zero > later")
	w.list("unsaved beside a later file", w.run(step, "true"), "data/300")
}

func TestDataDoesNotCrowdOutABuild(t *testing.T) {
	w := newWorld(t, "printf 'data\\nbin\\n' > .gitignore; mkdir data bin; for f in $(seq 100); do head -c 20 /dev/zero > data/$f; done; head -c 191 /dev/zero > bin/tool")
	w.limits.capture = 1000
	step := w.Begin("", "")
	for range 2 {
		unsaved := w.run(step, "true")
		w.equal("the build is unsaved", slices.Contains(unsaved, "bin/tool"), false)
		w.equal("files of data that are saved", 100-len(unsaved), 800/overfullShare/20)
	}
}

func TestOneStepDoesNotOutgrowTheStore(t *testing.T) {
	w := newWorld(t, "head -c 100000 /dev/urandom > big")
	w.limits.large, w.limits.store = 1000, 350_000
	step := w.Begin("", "")
	for range 6 {
		w.run(step, "echo more >> big")
	}
	if size := diskUse(w.opts.Dir); size > w.limits.store && !w.clones() {
		t.Fatalf("the store has grown to %d bytes", size)
	}
}

// clones reports whether the file system can clone, which takes no room.
func (w *world) clones() bool {
	file, err := os.Open(filepath.Join(w.opts.Dir, "version"))
	w.must(err)
	defer file.Close()
	return clone(file, filepath.Join(w.base, "clone"))
}

func TestIgnoredFilesDoNotFillTheDisk(t *testing.T) {
	w := newWorld(t, "echo data > .gitignore; mkdir data; echo 0 > data/f")
	w.limits.leaveFree = 1 << 60
	w.list("unsaved", w.run(w.Begin("", ""), "true"), "data/f")
}

func TestLinksCoverTheDeletionOfWhatIsUnsaved(t *testing.T) {
	w := newWorld(t, "for f in deleted replaced moved same; do echo $f > $f; done")
	w.limits.capture = 0
	step := w.Begin("", "")
	w.list("unsaved", w.run(step, "rm deleted; : > new; mv new replaced; mv moved next"), "deleted", "moved", "replaced", "same")
	w.run(step, "rm next")
	w.list("lasting", w.outcome(step).Lasting)
	w.equal("files with a second name", w.sh("find . -type f -links +1"), "")
	w.list("restored", w.undo().Restored, "deleted", "moved", "replaced")
	w.equal("contents", w.sh("cat *"), "deleted\nmoved\nreplaced\nsame\n")
}

func TestWhatWasMadeStaysIfSomethingCannotComeBack(t *testing.T) {
	for name, test := range map[string]struct {
		lower           func(*limits)
		script, unsaved string
	}{
		"a folder": {func(l *limits) { l.files = 5 }, "rm -r data", "data"},
		"a file":   {func(l *limits) { l.capture = 1000 }, "echo > data/big", "data/big"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "mkdir data; echo 0 > top; touch data/1 data/2 data/3; head -c 2000 /dev/zero > data/big")
			test.lower(&w.limits)
			step := w.Begin("", "")
			w.list("unsaved", w.run(step, "tar czf data.tgz data; rm top; "+test.script), test.unsaved)
			w.list("lasting", w.outcome(step).Lasting, test.unsaved)
			report := w.undo()
			w.equal("report", report, Report{Entry: report.Entry, Restored: []string{"top"}, Unsaved: []string{test.unsaved}, Spared: []string{"data.tgz"}})
			w.contains(w.sh("tar tzf data.tgz"), "data/big")
		})
	}
}

func TestCaptureStopsInTime(t *testing.T) {
	w := newWorld(t, project)
	before := w.picture()
	w.limits.time = 0
	step := w.Begin("", "")
	w.list("unsaved", w.run(step, "true"), ".")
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
	if size := diskUse(w.opts.Dir) - diskUse(filepath.Join(w.opts.Dir, keptFolder)); size > 600000 {
		t.Fatalf("the store has %d bytes", size)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	w := newWorld(t, "mkdir ../store; echo 3 > ../store/version")
	_, err := w.Undo()
	w.contains(err, "update mini-agentic")
	w.contains(w.Begin("", "").BeforeWrite("f"), `format "3"`)
}

func TestDamagedContentIsNotRestored(t *testing.T) {
	for large, damage := range map[int64]string{100: "data", 5: "$(grep -l precious *)"} {
		w := newWorld(t, "echo precious > f; echo 0 > g")
		w.limits.large = large
		w.request("cp f copy; echo 1 > f; echo 1 > g")
		w.sh("cd ../store/*.pack; for f in " + damage + "; do printf X | dd of=$f conv=notrunc; done")
		_, err := w.Undo()
		w.contains(err, "f: the saved copy is damaged")
		w.list("contents", []string{w.content("f"), w.content("g"), w.content("copy")}, "1\n", "0\n", "precious\n")
	}
}

// testdata/format1.sh says what the archive holds.
func TestStoreOfFormat1(t *testing.T) {
	testenv.Program(t, "git")
	archive, err := filepath.Abs("testdata/format1.tar.gz")
	w := newWorld(t, "tar -xzof '"+archive+"' -C ..")
	w.must(err)
	w.equal("version", w.content("../store/version"), "1\n")
	w.sh(`for f in ../store/*done ../store/*.pack/latest; do sed "s|/tmp/format1/ws|$PWD|g" $f > ../new; mv ../new $f; done`)
	const state = "cat a.txt .env src/b.txt 2>/dev/null || :; ls; git log --format=%s"

	w.equal("redone", w.redo().Label, "echo third > a.txt")
	w.roundTrip(func() { w.request("rm a.txt") })
	w.undo()
	archived := w.undo()
	w.equal("report", archived, Report{Entry: archived.Entry, Unsaved: []string{"data"}, Spared: []string{"data.tgz"}})
	w.equal("history restored", w.undo().History, true)
	w.equal("tree", w.sh(state), "first\nKEY=1\nbravo\na.txt\ndata.tgz\nsrc\nfirst\n")
	w.equal("version", w.content("../store/version"), "2\n")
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
