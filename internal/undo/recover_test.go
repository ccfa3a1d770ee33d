//go:build unix

package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func (w *world) recoverable() (rows []string) {
	w.t.Helper()
	kept, err := w.Recoverable()
	w.must(err)
	for _, file := range kept {
		rows = append(rows, fmt.Sprint(file.Path, " ", file.Copies))
	}
	return rows
}

func TestWhatUndoDisplacesOutlivesRedo(t *testing.T) {
	w := newWorld(t, "echo 0 > f")
	w.limits.steps, w.limits.large = 1, 100
	w.request("echo 1 > f", "echo 2 > f; mkdir d; seq 100 > d/new; chmod 750 d/new; ln -s f link")
	want := w.picture()["d/new"]
	w.list("removed", w.undo().Removed, "d", "d/new", "link")
	w.request("touch other")
	w.sh("rm -r ../store/*.pack")

	w.list("kept", w.recoverable(), "d/new 1", "f 2", "link 1")
	w.list("recovered", w.recover("."), "d/new", "f.recovered", "link")
	w.list("the version before", w.recover(w.file("f")), "f.recovered2")
	w.equal("contents", w.sh("cat f f.recovered f.recovered2; readlink link"), "0\n2\n1\nf\n")
	w.equal("file", w.picture()["d/new"], want)
	_, err := w.Recover("f")
	w.contains(err, "every copy of f is back already")
	_, err = w.Recover("../x\x1b")
	w.contains(err, `no copy of "../x\x1b" is kept`)
}

func TestWhatUndoCannotPutBackIsRecoverable(t *testing.T) {
	w := newWorld(t, "mkdir d ../outside; echo original > d/f")
	w.request("rm -r d")
	w.sh("ln -s ../outside d")
	w.list("kept", w.undo().Kept, "d", "d/f")
	w.list("recovered", w.recover("d"), "d.recovered/f")
	w.equal("contents", w.sh("cat d.recovered/f; ls ../outside"), "original\n")
}

func TestCopiesExpire(t *testing.T) {
	w := newWorld(t, "")
	for name, age := range map[string]time.Duration{"young": KeepFor - time.Hour, "old": KeepFor + time.Hour} {
		w.request("touch " + name)
		w.undo()
		batches, _ := filepath.Glob(filepath.Join(w.opts.Dir, keptFolder, "*"))
		w.must(os.Rename(batches[len(batches)-1], filepath.Join(w.opts.Dir, keptFolder, fmt.Sprintf("%020d", time.Now().Add(-age).UnixNano()))))
	}
	w.list("kept", w.recoverable(), "young 1")
}

func TestNothingIsRemovedThatCannotBeKept(t *testing.T) {
	w := newWorld(t, "")
	w.request("echo made > f; touch ../store/" + keptFolder)
	if _, err := w.Undo(); err == nil || w.content("f") != "made\n" {
		t.Fatalf("got %v, and the file holds %s", err, w.content("f"))
	}
}

func TestUndoneCommitsAreRecoverable(t *testing.T) {
	w := newRepo(t)
	w.sh("git pack-refs --all")
	w.request("echo mine > work; git add work; git commit -qm mine")
	w.undo()
	w.sh(prune)
	w.recover(".git")
	w.equal("branches", w.sh("git fsck --no-dangling; git log -1 --format=%s main; git show main.recovered:work"), "second\nmine\n")

	w = newWorld(t, project)
	w.request("git init -q; git add .; git commit -qm first; git gc -q")
	w.undo()
	w.recover(".git")
	w.equal("a whole repository", w.sh("git fsck --no-dangling; git log --format=%s"), "first\n")
}

func TestWhatTheSandboxTookBackComesOnlyByName(t *testing.T) {
	w := newWorld(t, "")
	w.must(w.Keep(w.file("hooks/pre-commit"), 0o755, []byte("planted")))
	_, err := w.Recover(".")
	w.contains(err, "no copy")
	w.list("recovered", w.recover("hooks/pre-commit"), "hooks/pre-commit")
	w.equal("content", w.content("hooks/pre-commit"), "planted")
}

func TestOpenFilesAreLeftAlone(t *testing.T) {
	w := newWorld(t, "echo 0 > db; echo 0 > db-wal; echo 0 > closed")
	step := w.Begin("", "")
	w.run(step, "echo 1 > db-wal; echo 1 > closed; mkdir logs; echo 1 > logs/today")
	for _, name := range []string{"db", "logs/today"} {
		file, err := os.OpenFile(w.file(name), os.O_RDWR, 0)
		w.must(err)
		defer file.Close()
	}
	w.list("lasting", w.outcome(step).Lasting, "db-wal", "logs/today")
	report := w.undo()
	w.equal("report", report, Report{Entry: report.Entry, Restored: []string{"closed"}, Open: []string{"db-wal", "logs/today"}})
	w.list("recovered", w.recover("db"), "db.recovered", "db.recovered-wal")
	w.equal("contents", w.sh("cat db-wal db.recovered-wal logs/today"), "1\n0\n1\n")
}

func TestADatabaseComesBackWholeOrNotAtAll(t *testing.T) {
	for name, test := range map[string]struct {
		commands   []string
		user, want string
	}{
		"untouched":             {[]string{"echo 1 > db; echo 1 > db-wal"}, "", "0\n0\n"},
		"changed since":         {[]string{"echo 1 > db-wal"}, "echo 2 > db", "2\n1\n"},
		"with a new side file":  {[]string{"echo 1 > db"}, "echo 2 > db-journal", "1\n2\n0\n"},
		"too large in part":     {[]string{"seq 100 > db; echo 1 > db-wal"}, "", "1\n"},
		"changed between calls": {[]string{"echo 1 > db; echo 1 > db-wal", "echo 3 > db"}, "echo 2 > db-wal", "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "echo 0 > db; echo 0 > db-wal")
			w.limits.capture, w.limits.large = 100, 100
			step := w.Begin("", "")
			w.run(step, test.commands[0])
			w.sh(test.user)
			for _, command := range test.commands[1:] {
				w.run(step, command)
			}
			w.end(step)
			w.undo()
			w.equal("contents", w.sh("find . -type f -size -10c | sort | xargs cat"), test.want)
		})
	}
}

func TestADatabasesFolderComesBackWholeOrNotAtAll(t *testing.T) {
	for name, test := range map[string]struct{ open, user, want string }{
		"untouched":     {"top", "", "0\n0\n"},
		"in use":        {"pg/base/idle", "", "1\n1\n"},
		"changed since": {"top", "echo 2 > pg/control", "1\n2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "mkdir -p pg/base; touch top pg/PG_VERSION pg/base/idle; echo 0 | tee pg/base/old pg/control other")
			file, err := os.OpenFile(w.file(test.open), os.O_RDWR, 0)
			w.must(err)
			defer file.Close()
			w.request("rm pg/base/old; echo 1 | tee pg/base/new pg/control other")
			w.sh(test.user)
			w.undo()
			w.equal("contents", w.sh("cat pg/base/* pg/control other"), test.want+"0\n")
		})
	}
}

func TestAFileIsUndoneOnceItIsClosed(t *testing.T) {
	w := newWorld(t, "echo 0 > f")
	w.request("echo 1 > f")
	file, err := os.OpenFile(w.file("f"), os.O_RDWR, 0)
	w.must(err)
	w.list("open", w.undo().Open, "f")
	w.must(file.Close())
	w.redo()
	w.list("restored", w.undo().Restored, "f")
}
