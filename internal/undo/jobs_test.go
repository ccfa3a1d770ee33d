//go:build unix

package undo

import (
	"os"
	"testing"
)

// leaveJob ends a request that has started a job, and returns its sequel.
func (w *world) leaveJob(script string) *Step {
	w.t.Helper()
	w.jobRuns = true
	step := w.Begin("serve", "")
	w.run(step, script)
	sequel := step.Sequel()
	_, err := step.HandOver(sequel)
	w.must(err)
	return sequel
}

func TestAJobsChangesDuringARequestAreUndone(t *testing.T) {
	w := newWorld(t, project)
	w.jobRuns = true
	w.roundTrip(func() {
		step := w.Begin("", "")
		w.run(step, "echo 1 > run.sh")
		w.sh("rm -r src")
		w.write(step, "run.sh", "2")
		w.sh("echo job > .env")
		w.run(step, "echo 3 > run.sh")
		w.sh("rm link")
		w.end(step)
	})
}

func TestAJobThatEndsAfterItsRequestIsUndoneWithIt(t *testing.T) {
	for _, request := range []string{"true", "echo 1 > run.sh"} {
		w := newRepo(t)
		report := w.roundTrip(func() {
			sequel := w.leaveJob(request)
			w.sh("rm -r src; echo job >> run.sh; git commit -qam job")
			sequel.BlameJob()
			w.end(sequel)
		})
		w.equal("label", report.Label, "serve")
	}
}

func TestBesideAServerOnlyDeletionsAreUndone(t *testing.T) {
	w := newRepo(t)
	sequel := w.leaveJob("touch made")
	w.sh("echo mine > .env; echo mine > new; git add new; git commit -qm mine; git pack-refs --all; rm -r src")
	w.end(sequel)
	report := w.undo()
	w.equal("report", report, Report{Entry: report.Entry, Restored: []string{"made", "src", "src/a.txt", "src/deep", "src/deep/bin", "src/large"}, Removed: []string{"made"}})
	w.recover(".env")
	w.equal("state", w.sh("cat .env new .env.recovered; git log -1 --format=%s"), "mine\nmine\nKEY=1\nmine\n")
}

func TestWorkBesideAServerIsNoStep(t *testing.T) {
	for _, work := range []string{"echo mine > run.sh", "git checkout -qf old", "rm db-wal"} {
		w := newRepo(t)
		w.sh("touch db db-wal")
		sequel := w.leaveJob("true")
		w.sh(work)
		w.list(work, w.end(sequel))
	}
}

func TestARepositoryThatAServerRemovedComesBackAfterAKill(t *testing.T) {
	w := newRepo(t)
	w.roundTrip(func() {
		w.leaveJob("true")
		w.sh("rm -rf .git")
	})
}

func TestWhatAServerDestroysIsRecoverable(t *testing.T) {
	w := newRepo(t)
	sequel := w.leaveJob("true")
	held, err := os.Create(w.file("untracked"))
	w.must(err)
	defer held.Close()
	w.sh("rm -rf .git/objects/*")
	w.end(sequel)
	w.recover(".")
	w.equal("state", w.sh("cat untracked.recovered; git log -1 --format=%s"), "new\nsecond\n")
}

func TestAServersOutputDoesNotFillTheDisk(t *testing.T) {
	const rewrite = "head -c 10000 /dev/urandom > out"
	w := newWorld(t, rewrite)
	w.limits.capture = 25_000
	w.request("echo undone > f")
	w.undo()
	for range 6 {
		sequel := w.leaveJob("true")
		w.sh(rewrite)
		w.end(sequel)
	}
	w.list("kept", w.recoverable(), "out 3", "f 1")
}
