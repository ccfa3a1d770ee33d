//go:build unix

package undo

import (
	"os"
	"path/filepath"
	"testing"

	"miniagentic/internal/testenv"
)

const prune = "git reflog expire --expire=now --all; git gc -q --prune=now"

func TestGitIsUndone(t *testing.T) {
	for _, test := range []struct {
		setup, script string
		history       bool
	}{
		{"", "git reset -q --hard HEAD~1", true},
		{"", "git clean -qfdx", false},
		{"", "rm -rf .git", true},
		{"git gc -q", "rm -rf .git", true},
		{"", "rm -rf .git; git init -q -b other; git add .; git commit -qm afresh", true},
		{"", "git commit -qam third; git tag v1; git switch -qc topic", true},
		{"", "git stash drop -q; git reset -q --hard HEAD~1; git branch -qD old; " + prune, true},
		{"git gc -q", "git stash clear; git reset -q --hard HEAD~1; " + prune, true},
		{"", "git stash -qu", true},
		{"", "git branch -qD old; git branch old/er", true},
		{"", "git config our.key other; rm .git/hooks/post-merge", true},
		{"", "git clone -q . nested; cd nested; git commit -q --allow-empty -m more", true},
		{"git clone -q . nested", "rm -rf nested", true},
		{"git clone -q . nested", "git -C nested reset -q --hard HEAD~1", true},
		{"git -c protocol.file.allow=always submodule -q add ./ sub", "git -C sub reset -q --hard HEAD~1", true},
		{"rm -rf .git", "git init -q -b main; git add .; git commit -qm first", true},
	} {
		t.Run(test.setup+"|"+test.script, func(t *testing.T) {
			t.Parallel()
			w := newRepo(t)
			w.sh(test.setup)
			report := w.roundTrip(func() { w.request(test.script) })
			w.equal("history restored", report.History, test.history)
			w.list("unsaved", report.Unsaved)
		})
	}
}

func TestObjectsDamagedByAReplaceInAllFiles(t *testing.T) {
	w := newRepo(t)
	before := w.picture()
	w.request(`find .git -type f | while read -r f; do LC_ALL=C tr a b < "$f" > tmp; mv -f tmp "$f"; done`)
	w.undo()
	w.equal("tree", w.picture(), before)
}

func TestGitFolderOutsideTheWorkspace(t *testing.T) {
	for name, test := range map[string]struct{ setup, workspace string }{
		"subfolder": {"", "ws/src"},
		"worktree":  {"git worktree add -q ../linked", "linked"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRepo(t)
			w.sh(test.setup)
			w.moveTo(test.workspace)
			const state = "git fsck --no-dangling; git status -sb; git reflog; git for-each-ref"
			before := w.sh(state)
			w.roundTrip(func() { w.request("echo x > new; git add .; git commit -qm third; git branch -qD old; " + prune) })
			w.equal("git", w.sh(state), before)
		})
	}
}

func TestUsersGitWorkStays(t *testing.T) {
	for _, test := range []struct{ request, user string }{
		{"git reset -q --hard HEAD~1", "git commit -q --allow-empty -m mine"},
		{"git commit -qam theirs", "git add untracked"},
		{"git add .", "git commit -qm mine"},
		{"git branch topic", "git switch -q topic"},
		{"git init -q -b main sub", "git -C sub config a.b c"},
		{"git clone -q . sub", "git -C sub tag mine"},
		{"rm -rf .git", "git init -q -b main; git add .; git commit -qm mine"},
	} {
		t.Run(test.request+"|"+test.user, func(t *testing.T) {
			t.Parallel()
			w := newRepo(t)
			w.request(test.request)
			w.sh(test.user)
			const state = "! cd sub 2>/dev/null; git fsck --no-dangling; cat .git/HEAD .git/config; git for-each-ref; git ls-files --stage"
			before := w.sh(state)
			report := w.undo()
			w.equal("git", w.sh(state), before)
			if report.History || len(report.Kept) == 0 {
				t.Fatalf("the report does not say that history was kept: %+v", report)
			}
		})
	}
}

func TestCommitBetweenTwoCommandsStays(t *testing.T) {
	w := newRepo(t)
	step := w.Begin("", "")
	w.run(step, "git switch -qc topic; git commit -qam one")
	w.sh("git commit -q --allow-empty -m mine")
	want := w.history(".git")
	w.run(step, "git commit -q --allow-empty -m two")
	w.end(step)
	w.undo()
	w.equal("history", w.history(".git"), want)
	w.equal("branch", w.sh("git branch --show-current"), "topic\n")
}

func TestDeletedBranchComesBackBesideLaterWork(t *testing.T) {
	w := newRepo(t)
	w.sh(`git update-ref refs/heads/side $(git commit-tree -m lonely HEAD^{tree})`)
	w.request("git branch -qD side")
	w.sh("git commit -qam mine; git prune")
	w.equal("history restored", w.undo().History, true)
	w.equal("log", w.sh("git fsck --no-dangling; git log -1 --format=%s side; git log -1 --format=%s"), "lonely\nmine\n")
}

func TestRefreshedIndexIsNoChange(t *testing.T) {
	testenv.Program(t, "git")
	for _, setup := range []string{
		"git init -q; git add .",
		"git init -q; git add .; touch later; git add -N later",
		"git init -q; git add .; git update-index --index-version 4",
		"git init -q --object-format=sha256; git add .",
	} {
		t.Run(setup, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, project+"mkdir $(printf %0200d 0); touch 00*/ $(printf %0200d 0)/f;"+setup+"; git commit -qm first; git commit -q --allow-empty -m second")
			refresh := func(year string) string {
				return "cp .git/index ../index; touch -t " + year + "01010000 .gitignore; git status -s; ! cmp -s .git/index ../index"
			}
			w.list("changed", w.request(refresh("2001")))
			before := w.picture()
			w.request("git rm -q run.sh; git commit -qm third")
			w.sh(refresh("2002"))
			w.equal("history restored", w.undo().History, true)
			w.equal("tree", w.picture(), before)
		})
	}
}

func TestGitIsNotWrittenOtherwise(t *testing.T) {
	w := newRepo(t)
	w.request("rm -r src; git status; git log; echo x | git hash-object -w --stdin")
	stamps := func() map[string]stamp {
		all := map[string]stamp{}
		w.must(filepath.Walk(w.file(".git"), func(path string, _ os.FileInfo, err error) error {
			all[path] = look(path).Stamp
			return err
		}))
		return all
	}
	before := stamps()
	w.equal("history restored", w.undo().History, false)
	w.equal("git folder", stamps(), before)
}

func TestStoreOnAnotherFileSystem(t *testing.T) {
	w := newRepo(t)
	other, err := os.MkdirTemp("/dev/shm", "undo") //nolint:usetesting // the place is the point
	if err != nil {
		t.Skip("no second file system:", err)
	}
	defer os.RemoveAll(other)
	w.opts.Dir = other
	w.restart()
	w.roundTrip(func() { w.request("rm -rf .git") })
}
