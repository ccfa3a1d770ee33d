//go:build unix

package undo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain doubles as the process that tests kill.
func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	if base := os.Getenv("UNDO_TEST_CHILD"); base != "" {
		if err := child(worldIn(panicking{}, base), os.Args[1]); err != nil {
			fmt.Println(err)
		}
		return
	}
	os.Exit(m.Run())
}

type panicking struct{}

func (panicking) Helper()                           {}
func (panicking) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func child(w *world, task string) (err error) {
	switch step := w.Begin("cut short", ""); task {
	case "undo":
		_, err = w.Undo()
	case "write":
		w.must(step.BeforeWrite("run.sh"))
		w.sh("echo 1 > run.sh; kill -9 $PPID")
	case "full disk":
		w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100000, Max: 100000}))
		_, err = step.BeforeCommand(context.Background())
	default:
		w.write(step, "written", "1")
		w.run(step, "mv run.sh moved")
		w.run(step, task+"; kill -9 $PPID")
	}
	return err
}

func (w *world) child(task string) *exec.Cmd {
	program, err := os.Executable()
	w.must(err)
	cmd := exec.Command(program, task)
	cmd.Env = append(os.Environ(), "UNDO_TEST_CHILD="+w.base, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (w *world) killed(task string) {
	w.t.Helper()
	out, err := w.child(task).CombinedOutput()
	w.contains(fmt.Sprint(err, string(out)), "killed")
}

func TestKillDuringARequest(t *testing.T) {
	for _, task := range []string{"write", "rm -rf src .git", "git reset -q --hard HEAD~1"} {
		t.Run(task, func(t *testing.T) {
			t.Parallel()
			w := newRepo(t)
			report := w.roundTrip(func() {
				w.killed(task)
				w.sh(`for journal in ../store/*.open; do printf '\n{"Key":"","After":[{"Ro' >> $journal; done`)
			})
			w.equal("label", report.Label, "cut short")
		})
	}
}

func TestUsersChangesAfterAKillStay(t *testing.T) {
	w := newWorld(t, project)
	w.killed("rm -r src")
	w.sh("echo user > .env; echo user > added")
	journals, _ := filepath.Glob(filepath.Join(w.opts.Dir, "*.open"))
	w.must(os.Chtimes(journals[0], time.Time{}, time.Now().Add(-time.Minute))) // when it died
	report := w.undo()
	w.list("kept", report.Kept, ".env", "added")
	w.list("contents", []string{w.content(".env"), w.content("src/a.txt")}, "user\n", "one\ntwo\n")
}

func TestKillDuringAnUndo(t *testing.T) {
	for _, test := range []struct{ killAt, then string }{{"d05/f5", "undo"}, {"d20", "undo"}, {"d10/f1", "redo"}} {
		t.Run(test.killAt+" "+test.then, func(t *testing.T) {
			w := newWorld(t, `for d in $(seq -w 0 59); do mkdir d$d; for f in 0 1 2 3 4 5 6 7 8 9; do echo $d$f > d$d/f$f; done; done; chmod 555 d*; echo 0 > swapped; chmod 555 .`)
			want := w.picture()
			w.request("chmod -R u+w .; rm -r *; mkdir swapped; chmod 555 .")
			after := w.picture()
			// The kill may come too late on a busy machine; then there is another try.
			for try := 0; !w.killUndoAt(test.killAt); try++ {
				if w.redo(); try == 20 {
					t.Fatal("no undo was caught halfway")
				}
			}
			finish := w.undo
			if test.then == "redo" {
				finish, want = w.redo, after
			}
			w.list("kept", finish().Kept)
			w.equal("tree", w.picture(), want)
		})
	}
}

// killUndoAt kills an undo once it has restored name, and reports whether it was unfinished.
func (w *world) killUndoAt(name string) bool {
	cmd := w.child("undo")
	w.must(cmd.Start())
	for deadline := time.Now().Add(time.Minute); look(w.file(name)) == nil && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	w.must(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	return strings.Contains(w.sh("ls ../store"), restoring)
}

func TestFullDiskIsReportedBeforeTheCommand(t *testing.T) {
	w := newWorld(t, "head -c 300000 /dev/urandom > f")
	out, err := w.child("full disk").CombinedOutput()
	w.must(err)
	w.contains(string(out), "check that its disk has room")
	if size := diskUse(w.opts.Dir); size > 10000 {
		t.Fatalf("the failed capture left %d bytes", size)
	}
	w.roundTrip(func() { w.request("rm f") })
}
