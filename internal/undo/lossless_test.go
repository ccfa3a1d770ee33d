//go:build unix

package undo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"miniagentic/internal/testenv"
)

// story plays commands, jobs and a user against one workspace. Each content
// that is written is unique, so it can be looked for anywhere afterwards.
type story struct {
	*world
	t       *rapid.T
	written int
	// owed holds the contents that have existed, and that the user has not destroyed.
	owed   map[string]bool
	locked map[string]bool
	sequel *Step
}

var somePlace = rapid.SampledFrom([]string{"f", "g", "d", "d/f", "d/e/f", "data", "data/f", "data/g", "data/e/f", "db", "db-wal"})

// contents returns the content of each file, by path.
func (s *story) contents() map[string]string {
	all := map[string]string{}
	s.must(filepath.WalkDir(s.opts.Workspace, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			all[path] = string(data)
		}
		return err
	}))
	return all
}

// note is called at each capture: what exists then must never be lost.
func (s *story) note() {
	for _, content := range s.contents() {
		s.owed[content] = true
	}
}

func (s *story) fresh() []byte {
	s.written++
	return []byte(fmt.Sprint(s.written, strings.Repeat(".", rapid.SampledFrom([]int{1, 40, 150}).Draw(s.t, "size"))))
}

// act makes one change, unless the tree or a lock forbids it.
func (s *story) act(locked map[string]bool) {
	path, other := s.file(somePlace.Draw(s.t, "path")), s.file(somePlace.Draw(s.t, "other"))
	for lock := range locked {
		if within(path, lock) || within(other, lock) || lock == path+".tgz" {
			return
		}
	}
	switch rapid.SampledFrom([]string{"write", "write", "remove", "move", "archive"}).Draw(s.t, "action") {
	case "write":
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, s.fresh(), 0o644)
	case "remove":
		_ = os.RemoveAll(path)
	case "move":
		_ = os.Rename(path, other)
	case "archive":
		if os.WriteFile(path+".tgz", s.fresh(), 0o644) == nil {
			_ = os.RemoveAll(path)
		}
	}
}

// user makes a change, and answers for what that destroys.
func (s *story) user() {
	before := s.contents()
	s.act(nil)
	for _, content := range before {
		delete(s.owed, content)
	}
	s.note()
}

// capture saves the workspace as before a command, and locks what is unsaved.
func (s *story) capture(step *Step) {
	unsaved, err := step.BeforeCommand(s.t.Context())
	s.must(err)
	s.note()
	s.locked = map[string]bool{}
	for _, item := range unsaved {
		s.locked[item.Path] = true
	}
}

// job lets a running job act. It cannot be kept from what became unsaved after
// its start, or from a version that no capture has seen.
func (s *story) job() {
	if !s.jobRuns || !rapid.Bool().Draw(s.t, "the job acts") {
		return
	}
	locked := map[string]bool{}
	for path, content := range s.contents() {
		if !s.isSaved(path) || !s.owed[content] {
			locked[path] = true
		}
	}
	s.act(locked)
}

func (s *story) isSaved(path string) (saved bool) {
	s.must(s.Store.locked(s.t.Context(), func(sh *shelf) error {
		for _, step := range s.live {
			p, err := sh.packOf(step.item)
			s.must(err)
			n, err := p.lookup(step.journal.pending[""][0].Node, strings.Split(s.relative(path), "/")...)
			saved = err == nil && n.hasContent() && p.holdsAt(n, path)
		}
		return nil
	}))
	return saved
}

func (s *story) endSequel() {
	if s.sequel != nil {
		if rapid.Bool().Draw(s.t, "the job has ended") {
			s.sequel.BlameJob()
		}
		s.end(s.sequel)
		s.sequel, s.jobRuns = nil, false
	}
}

func (s *story) request() {
	s.endSequel()
	step := s.Begin("", "")
	for range rapid.IntRange(1, 3).Draw(s.t, "commands") {
		s.capture(step)
		s.must(os.WriteFile(s.file(fmt.Sprint("log", s.written)), nil, 0o644)) // so that there is a step
		s.written++
		for range rapid.IntRange(0, 3).Draw(s.t, "changes") {
			s.act(s.locked)
		}
		if rapid.Bool().Draw(s.t, "the user works during the command") {
			s.act(s.locked)
		}
		s.jobRuns = s.jobRuns || rapid.IntRange(0, 3).Draw(s.t, "starts a job") == 0
		s.must(step.AfterCommand())
		s.note()
		if s.job(); rapid.Bool().Draw(s.t, "the user works between commands") {
			s.user()
		}
	}
	if s.jobRuns {
		s.sequel = step.Sequel()
	}
	_, err := step.HandOver(s.sequel)
	s.must(err)
	s.job()
}

func (s *story) revert(move func() (Report, error)) (moved bool) {
	s.endSequel()
	s.note()
	_, err := move()
	if !errors.Is(err, ErrNothing) {
		s.must(err)
	}
	return err == nil
}

func TestNoContentIsEverUnrecoverable(t *testing.T) {
	base := t.TempDir()
	testenv.Property(t, func(t *rapid.T) {
		s := &story{world: worldIn(t, base), t: t, owed: map[string]bool{}}
		defer s.discard()
		s.limits.large, s.limits.capture = 100, rapid.SampledFrom([]int64{300, 1 << 20}).Draw(t, "room")
		s.must(os.WriteFile(s.file(".gitignore"), []byte("data/\n"), 0o644))
		for range 6 {
			s.user()
		}
		for range rapid.IntRange(2, 7).Draw(t, "events") {
			switch rapid.SampledFrom([]string{"request", "request", "undo", "undo", "redo", "user"}).Draw(t, "event") {
			case "request":
				s.request()
			case "undo":
				s.revert(s.Undo)
			case "redo":
				s.revert(s.Redo)
			case "user":
				s.user()
			}
		}

		for more := true; more; {
			more = s.revert(s.Undo)
		}
		for err := error(nil); err == nil; {
			_, err = s.Recover(".")
		}
		for _, content := range s.contents() {
			delete(s.owed, content)
		}
		delete(s.owed, "")
		s.equal("lost", s.owed, map[string]bool{})
	})
}
