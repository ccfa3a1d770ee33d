//go:build unix

package undo

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"miniagentic/internal/testenv"
)

// reporter is what *testing.T and *rapid.T share.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a workspace and its store, side by side in a temporary folder.
type world struct {
	t reporter
	*Store
	base    string
	opts    Options
	jobRuns bool
}

func newWorld(t testing.TB, script string) *world {
	t.Helper()
	w := worldIn(t, t.TempDir())
	t.Cleanup(w.discard)
	w.sh(script)
	return w
}

func worldIn(t reporter, base string) *world {
	base = realPath(base)
	w := &world{t: t, base: base, opts: Options{Dir: filepath.Join(base, "store"), Workspace: filepath.Join(base, "ws")}}
	w.opts.JobsRunning = func() bool { return w.jobRuns }
	w.must(os.MkdirAll(w.opts.Workspace, 0o755))
	w.Store = Open(w.opts)
	w.limits.leaveFree = 0
	return w
}

func (w *world) discard() {
	w.must(w.Close())
	_ = filepath.WalkDir(w.base, func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.IsDir() {
			err = os.Chmod(path, 0o700)
		}
		return err
	})
	w.must(os.RemoveAll(w.base))
}

const project = `
mkdir -p src/deep empty locked
printf 'one\ntwo\n' > src/a.txt; printf '\0\1' > src/deep/bin; echo x > "$(printf 'caf\303\251 x')"
printf '#!/bin/sh\n' > run.sh; chmod 750 run.sh; ln -s src/a.txt link; ln -s nowhere dangling
echo ro > locked/file; chmod 400 locked/file; chmod 555 locked
printf '.env\n*.log\nbuild/\n' > .gitignore; echo KEY=1 > .env
`

// newRepo has two commits, a branch, a stash, a hook, and work not yet committed.
func newRepo(t testing.TB) *world {
	t.Helper()
	testenv.Program(t, "git")
	return newWorld(t, project+`
git init -q -b main; git add .; git commit -qm first; git branch old
echo three >> src/a.txt; head -c 200000 /dev/urandom > src/large; git add .; git commit -qm second
echo stashed >> run.sh; git stash -q; git config our.key value; echo true > .git/hooks/post-merge
echo staged > staged; git add staged; echo unstaged >> src/a.txt; echo new > untracked`)
}

// restart stands for a later process.
func (w *world) restart() {
	w.must(w.Close())
	limits := w.limits
	w.Store = Open(w.opts)
	w.limits = limits
}

func (w *world) moveTo(workspace string) {
	w.opts.Workspace = filepath.Join(w.base, workspace)
	w.restart()
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) list(what string, got []string, want ...string) {
	w.t.Helper()
	w.equal(what, got, want)
}

func (w *world) file(name string) string { return filepath.Join(w.opts.Workspace, name) }

func (w *world) shell(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = w.opts.Workspace
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.base, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	return cmd
}

// sh runs a script as the user would, unrecorded.
func (w *world) sh(script string) string {
	w.t.Helper()
	out, err := w.shell(script).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// around records a command as one that no sandbox holds, and names what is unsaved.
func (w *world) around(step *Step, command func()) (names []string) {
	w.t.Helper()
	unsaved, err := step.BeforeCommand(context.Background())
	w.must(err)
	w.must(step.Link(unsaved))
	command()
	w.must(step.AfterCommand())
	for _, item := range unsaved {
		names = append(names, w.relative(item.Path))
	}
	return names
}

func (w *world) run(step *Step, script string) (unsaved []string) {
	w.t.Helper()
	return w.around(step, func() { w.sh(script) })
}

func (w *world) write(step *Step, name, content string) {
	w.t.Helper()
	w.must(step.BeforeWrite(name))
	w.must(os.MkdirAll(filepath.Dir(w.file(name)), 0o755))
	w.must(os.WriteFile(w.file(name), []byte(content), 0o644))
	step.AfterWrite(name)
}

func (w *world) end(step *Step) (changed []string) {
	w.t.Helper()
	return w.outcome(step).Changed
}

func (w *world) outcome(step *Step) Outcome {
	w.t.Helper()
	outcome, err := step.End()
	w.must(err)
	return outcome
}

// recover returns the names under which copies came back.
func (w *world) recover(path string) (names []string) {
	w.t.Helper()
	recovered, err := w.Recover(path)
	w.must(err)
	for _, file := range recovered {
		names = append(names, file.As)
	}
	return names
}

// request records a step of some commands.
func (w *world) request(scripts ...string) (changed []string) {
	w.t.Helper()
	step := w.Begin(scripts[0], "")
	for _, script := range scripts {
		w.run(step, script)
	}
	return w.end(step)
}

func (w *world) undo() Report {
	w.t.Helper()
	report, err := w.Undo()
	w.must(err)
	return report
}

func (w *world) redo() Report {
	w.t.Helper()
	report, err := w.Redo()
	w.must(err)
	return report
}

// picture describes everything in the workspace but git's objects and index,
// which are compared by what git makes of them.
func (w *world) picture() map[string]string {
	w.t.Helper()
	all := map[string]string{}
	w.must(filepath.WalkDir(w.opts.Workspace, func(path string, file fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(w.opts.Workspace, path)
		info, err := file.Info()
		if err != nil {
			return err
		}
		var content []byte
		switch inGit := slices.Contains(strings.Split(name, "/"), ".git"); {
		case inGit && file.Name() == "objects":
			all[name] = w.history(filepath.Dir(path))
			return fs.SkipDir
		case inGit && file.Name() == "index":
		case file.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(path)
			content = []byte(target)
		case file.Type().IsRegular():
			content, err = os.ReadFile(path)
		}
		all[name] = fmt.Sprintf("%v %.40q %x", info.Mode(), content, sumOf(content))
		return err
	}))
	return all
}

func (w *world) history(gitDir string) string {
	w.t.Helper()
	return w.sh(`export GIT_DIR='` + gitDir + `'
git fsck --no-dangling; git for-each-ref; git ls-files --stage; git log --all --reflog --format=%H`)
}

// roundTrip checks that undo, redo and undo again each give exactly the tree of that time.
func (w *world) roundTrip(request func()) (first Report) {
	w.t.Helper()
	before := w.picture()
	request()
	after := w.picture()
	if cmp.Equal(before, after) {
		w.t.Fatalf("the request changed nothing")
	}
	w.restart()
	first = w.undo()
	w.equal("after undo", w.picture(), before)
	w.list("kept by undo", first.Kept)
	w.list("kept by redo", w.redo().Kept)
	w.equal("after redo", w.picture(), after)
	w.undo()
	w.equal("after the second undo", w.picture(), before)
	return first
}

func (w *world) content(name string) string {
	data, err := os.ReadFile(w.file(name))
	if err != nil {
		return "(none)"
	}
	return string(data)
}
