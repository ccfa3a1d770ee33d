//go:build unix

package undo

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCommandsAreUndone(t *testing.T) {
	for _, script := range []string{
		"rm -rf src",
		"sed -i.bak s/one/ONE/ src/a.txt",
		"mv src lib; mv run.sh lib/deep",
		"chmod 600 run.sh; chmod 700 src; chmod 1777 empty; chmod u+s src/a.txt",
		"rm .env link; rmdir empty; ln -sf run.sh dangling",
		"rm -r src run.sh; echo file > src; mkdir -p run.sh/x; echo y > run.sh/x/y",
		"rm -r src link; ln -s empty src; mkdir link",
		"chmod u+w locked; rm -f locked/file; echo new > locked/other; chmod 555 locked",
		"chmod u+w locked; find . -mindepth 1 -delete",
		"mkdir -p a/b; echo x > a/b/c; chmod 500 a/b a",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			for _, w := range []*world{newWorld(t, project), newRepo(t)} {
				w.roundTrip(func() { w.request(script) })
			}
		})
	}
}

func TestNamesThatAreNotUTF8(t *testing.T) {
	w := newWorld(t, "")
	if os.WriteFile(w.file("caf\xe9\n"), []byte("old"), 0o644) != nil {
		t.Skip("this file system takes only UTF-8 names")
	}
	report := w.roundTrip(func() {
		step := w.Begin("\xff \"label\"", "\xfe")
		w.write(step, "\xff/\xfe", "new")
		w.run(step, "rm caf*")
		w.end(step)
	})
	w.list("restored", report.Restored, "caf\xe9\n", "\xff", "\xff/\xfe")
	w.list("entry", []string{report.Label, report.Note}, "\xff \"label\"", "\xfe")
}

func TestDeletedWorkspaceComesBack(t *testing.T) {
	w := newWorld(t, project)
	before := w.picture()
	w.request(`chmod -R u+w .; rm -rf "$PWD"`)
	w.undo()
	w.equal("tree", w.picture(), before)
}

func TestShutFilesAndFoldersAreOpenedAgain(t *testing.T) {
	w := newWorld(t, project)
	before := w.picture()
	w.request("echo >> run.sh; rm src/deep/bin; chmod 000 run.sh src/deep; chmod 644 src", "chmod 600 .")
	w.undo()
	w.equal("tree", w.picture(), before)
}

func TestFileToolsAreUndone(t *testing.T) {
	w := newWorld(t, project+"mkdir .tox; echo old > .tox/out")
	w.roundTrip(func() {
		step := w.Begin("", "")
		w.write(step, "new/deep/file", "1")
		w.write(step, "link", "through the link")
		w.write(step, ".tox/out", "new")
		w.write(step, ".tox/sub/more", "new")
		w.run(step, "echo more >> .tox/out; mv new/deep/file new")
		w.must(step.BeforeWrite("made/folder"))
		w.sh("mkdir -p made/folder")
		step.AfterWrite("made/folder")
		w.list("changed", w.end(step), ".tox/out", ".tox/sub", ".tox/sub/more", "made", "made/folder", "new", "new/deep", "new/file", "src/a.txt")
	})
}

func TestStepsStack(t *testing.T) {
	w := newWorld(t, "echo 0 > f")
	w.request("echo 1 > f")
	w.request("echo 2 > f")
	w.list("changed", w.request("cat f; touch f; echo x > g", "rm g"))
	entry, ok, err := w.Last()
	w.equal("last", []any{entry.Label, ok, err}, []any{"echo 2 > f", true, nil})
	w.undo()
	w.undo()
	w.equal("content", w.content("f"), "0\n")
	if _, err := w.Undo(); !errors.Is(err, ErrNothing) {
		t.Fatalf("a third undo: %v", err)
	}
	w.request("true")
	w.equal("redone", w.redo().Label, "echo 1 > f")
	w.request("echo 3 > f")
	if _, err := w.Redo(); !errors.Is(err, ErrNothing) {
		t.Fatalf("redo after a new change: %v", err)
	}
}

func TestReadingCostsNothing(t *testing.T) {
	w := newWorld(t, project)
	w.end(w.Begin("read", ""))
	_, ok, err := w.Last()
	w.equal("last", []any{ok, err}, []any{false, nil})
	w.equal("diff", errors.Is(w.Diff(io.Discard), ErrNothing), true)
	if _, err := os.Stat(w.opts.Dir); err == nil {
		t.Fatal("the store was created")
	}
}

func TestUsersChangesStay(t *testing.T) {
	w := newWorld(t, "for f in between both after gone mode ours; do echo 0 > $f; done; mkdir d; echo 0 > d/f")
	step := w.Begin("", "")
	w.run(step, "for f in both after gone mode ours; do echo 1 > $f; done; mkdir new; echo 1 > new/ours; rm d/f")
	w.sh("echo user > between; echo user > both; echo user > added")
	w.run(step, "echo 2 >> both")
	w.end(step)
	w.sh("echo user > after; rm gone; chmod 600 mode; echo user > new/theirs; rmdir d")
	report := w.undo()
	w.list("restored", report.Restored, "both", "new/ours", "ours")
	w.list("kept", report.Kept, "after", "d/f", "gone", "mode", "new")
	w.equal("tree", w.sh("grep -r . . | sort"), "./added:user\n./after:user\n./between:user\n./both:user\n./mode:1\n./new/theirs:user\n./ours:0\n")
}

func TestNothingIsWrittenThroughALink(t *testing.T) {
	for _, target := range []string{"../outside", "inside"} {
		w := newWorld(t, "mkdir src "+target+"; echo 0 > src/deleted; echo 0 > src/edited")
		w.request("rm src/deleted; echo 1 > src/edited; echo 1 > src/added")
		w.sh("mv src/* " + target + "; rmdir src; ln -s " + target + " src")
		w.list("restored", w.undo().Restored)
		w.equal("target", w.sh("cd "+target+"; grep . *"), "added:1\nedited:1\n")
	}
	w := newWorld(t, "echo 0 > ../outside; echo own > f")
	w.request("ln -f ../outside f")
	w.undo()
	w.list("contents", []string{w.content("f"), w.content("../outside")}, "own\n", "0\n")
}

func TestEditThatKeepsSizeAndTime(t *testing.T) {
	w := newWorld(t, "echo a > f; touch -t 200101010000 f")
	w.roundTrip(func() { w.request("echo b > f; touch -t 200101010000 f") })
}

// A clock that has not ticked gives an edit the very stamp that was captured.
func TestEditWithinOneTick(t *testing.T) {
	w := newWorld(t, "echo new > f")
	step := w.Begin("", "")
	w.around(step, func() {})
	w.must(w.locked(t.Context(), func(sh *shelf) error {
		s, err := step.newScan(t.Context(), sh)
		w.must(err)
		now, old := look(w.file("f")), look(w.file("f"))
		s.start = time.Unix(0, old.Stamp.Changed)
		old.Sum, old.Fresh = sumOf([]byte("old\n")), s.fresh(old.Stamp)
		s.recognise(&visit{path: w.opts.Workspace}, now, old)
		w.equal("to be read", now.unread, true)
		return nil
	}))
}

func TestIgnoredFoldersAreCovered(t *testing.T) {
	for _, script := range []string{"rm -r build", "echo > build/deep/data", "mv build/deep out; mkdir src/build; touch src/build/x", "git clean -qfdx"} {
		w := newRepo(t)
		w.sh("mkdir -p build/deep; echo precious > build/deep/data")
		w.list("unsaved", w.roundTrip(func() { w.request(script) }).Unsaved)
	}
}

func TestOutputInIgnoredFoldersIsNoWorkOfACommand(t *testing.T) {
	w := newWorld(t, project)
	step := w.Begin("", "")
	w.run(step, "mkdir build; touch build/out made")
	changed, err := step.LastChanged()
	w.must(err)
	w.list("by the command", changed, "made")
	w.list("by the request", w.end(step), "build", "build/out", "made")
}

func TestRestoredOutputDoesNotLookUpToDate(t *testing.T) {
	w := newWorld(t, project+"mkdir build; echo old | tee build/out build/config; touch -t 200101010000 build/* src/a.txt; touch -t 200201010000 later")
	step := w.Begin("", "")
	w.write(step, "build/config", "new\n")
	w.run(step, "echo new | tee build/out src/a.txt")
	w.end(step)
	w.restart()
	var diff strings.Builder
	w.must(w.Diff(&diff))
	w.contains(diff.String(), "+++ b/build/config")
	w.contains(diff.String(), "Changed in ignored folders: build/out\n")
	w.undo()
	w.equal("newer files", w.sh("find build/* src/a.txt -newer later"), "build/config\nsrc/a.txt\n")
}

func TestADeletedCacheIsNoLoss(t *testing.T) {
	w := newWorld(t, project+"mkdir src/__pycache__; touch src/__pycache__/a.pyc")
	step := w.Begin("", "")
	w.run(step, "rm -r src")
	w.list("lasting", w.outcome(step).Lasting)
	w.list("unsaved", w.undo().Unsaved)
}

const cacheMarker = "echo '" + cacheSignature + "' > "

func TestOnlyWhatIsPlainlyRebuildableIsLeftOut(t *testing.T) {
	for setup, covered := range map[string]bool{
		"mkdir d; " + cacheMarker + "d/" + cacheTag:                 false,
		"mkdir -p d/bin; touch d/pyvenv.cfg":                        false,
		"mkdir -p d/conda-meta":                                     false,
		"mkdir d; echo other > d/" + cacheTag:                       true,
		"mkdir d; touch d/pyvenv.cfg d/main.py":                     true,
		"mkdir d; " + cacheMarker + "d/" + cacheTag + "; git add d": true,
		"mkdir d; " + cacheMarker + cacheTag + "; touch pyvenv.cfg": true,
	} {
		t.Run(setup, func(t *testing.T) {
			t.Parallel()
			w := newRepo(t)
			w.sh(setup + "; mkdir d/lib; echo 0 > d/lib/f")
			w.equal("covered", len(w.request("echo 1 > d/lib/f")) > 0, covered)
		})
	}
}

func TestAMarkerDoesNotUncoverAFolder(t *testing.T) {
	w := newWorld(t, project)
	w.request(cacheMarker + "src/" + cacheTag)
	w.roundTrip(func() { w.request("rm -r src/deep") })
}

func TestRebuildableFolders(t *testing.T) {
	w := newWorld(t, "mkdir node_modules; echo 0 > node_modules/out; echo 0 > node_modules/tool")
	step := w.Begin("", "")
	w.write(step, "node_modules/tool", "1")
	w.list("unsaved", w.run(step, "rm -r node_modules; mkdir -p new/__pycache__; touch new/f new/__pycache__/f"))
	w.list("lasting", w.outcome(step).Lasting, "node_modules")
	report := w.undo()
	w.equal("report", report, Report{
		Entry: report.Entry, Restored: []string{"new/f", "node_modules", "node_modules/tool"}, Removed: []string{"new/f"}, Unsaved: []string{"node_modules"},
	})
	w.equal("file", w.content("node_modules/tool"), "0\n")
	w.list("changed by a new one", w.request("mkdir __pycache__; touch __pycache__/x"))
}

func TestFilesMovedOutOfARebuildableFolderStay(t *testing.T) {
	w := newWorld(t, project+"mkdir -p .tox/data; echo precious > .tox/data/f; echo precious > .tox/g")
	step := w.Begin("", "")
	step.entry.Time = time.Now().Add(time.Hour) // long after the files were made
	if !bornBefore(w.file(".tox/g"), step.entry.Time) {
		t.Skip("this file system keeps no birth times")
	}
	w.run(step, "mv .tox/data .tox/g .; mv run.sh moved; ln .env hard")
	w.run(step, "mv g h; echo more >> data/f")
	w.end(step)
	report := w.undo()
	w.list("restored", report.Restored, "hard", "moved", "run.sh")
	w.list("unsaved", report.Unsaved, "data/f", "h")
	w.list("kept", report.Kept)
	w.equal("content", w.content("h"), "precious\n")
}

func TestAMovedGitFileIsNotTakenForAStranger(t *testing.T) {
	w := newRepo(t)
	w.roundTrip(func() {
		step := w.Begin("", "")
		step.entry.Time = time.Now().Add(time.Hour)               // long after the files were made
		w.run(step, "mv .git/config moved; cp moved .git/config") // as when the sandbox puts it back
		w.end(step)
	})
}

func TestSkippedPathsNeverReachTheStore(t *testing.T) {
	w := newWorld(t, "mkdir .ssh; echo SECRET > .ssh/key; echo SECRET > token; ln -s ws ../alias; ln -s .ssh/key link; mkfifo pipe; echo PLAIN > f")
	w.opts.Dir, w.opts.Skip = w.file("state"), []string{filepath.Join(w.base, "alias/.ssh"), w.file("token")}
	w.restart()
	step := w.Begin("", "")
	w.write(step, "link", "SECRET 2")
	w.run(step, "echo SECRET 3 > token; rm f")
	w.list("changed", w.end(step), "f")
	w.equal("stored", w.sh("grep -rahoE 'SECRET|PLAIN' state; find state -perm -004 -o -perm -040"), "PLAIN\n")
}

func TestDiff(t *testing.T) {
	w := newWorld(t, project)
	w.request(`printf 'one\n2\n' > src/a.txt; printf '\0' > src/deep/bin; chmod 755 run.sh; rm .env; mkdir d; echo hi > d/new; yes | head -c 2000000 > huge`)
	w.sh("echo later > src/a.txt")
	var diff strings.Builder
	w.must(w.Diff(&diff))
	w.equal("diff", diff.String(), `--- a/.env
+++ /dev/null
@@ -1 +0,0 @@
-KEY=1
d: nothing -> folder, mode 755
--- /dev/null
+++ b/d/new
@@ -0,0 +1 @@
+hi
huge: nothing -> 2000000 bytes, mode 644
run.sh: 10 bytes, mode 750 -> 10 bytes, mode 755
--- a/src/a.txt
+++ b/src/a.txt
@@ -1,2 +1,2 @@
 one
-two
+2
src/deep/bin: 2 bytes, mode 644 -> 1 bytes, mode 644
`)
}

func TestTrackedFilesInRebuildableFolders(t *testing.T) {
	const setUp = `mkdir -p .tox/kept/deep .tox/made; echo 1 >.tox/kept/deep/f; echo 1 >.tox/made/f
		git add -f .tox/kept; git commit -qm forced`
	for name, commands := range map[string][]string{
		"edited":          {"echo 2 >.tox/kept/deep/f"},
		"removed":         {"rm -r .tox/kept"},
		"reset":           {"git reset -q --hard HEAD~1"},
		"untracked first": {"git rm -qr --cached .tox", "rm -r .tox/kept"},
		"index removed":   {"rm -rf .git", "echo 2 >.tox/kept/deep/f"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRepo(t)
			w.sh(setUp)
			w.roundTrip(func() { w.request(commands...) })
		})
	}
	w := newRepo(t)
	w.sh(setUp + "; git checkout -qf old; rm -r .tox")
	w.roundTrip(func() { w.request("git checkout -q main") })
}
