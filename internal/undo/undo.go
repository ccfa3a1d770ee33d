// Package undo records what a request changes in a workspace, by file tools
// and by commands, and puts it back.
//
// A Step captures the workspace before and after each command, and single paths
// around each write. The differences are the step's changes. Undo reverses those
// whose path still holds what the step left, and no others.
//
// Two rules keep content from being lost. Before a command, each path is saved,
// or is rebuildable, or is reported as [Unsaved] for the caller to protect. And
// each version that undo displaces or cannot put back is kept for [Store.Recover].
package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

// ErrNothing means that there is no step to undo, redo or show.
var ErrNothing = errors.New("no recorded change")

// Options says what a Store covers and where it is kept. Paths are absolute.
type Options struct {
	Dir       string // this workspace's store, private to the user
	Workspace string
	Skip      []string // never captured, nor anything below them
	// JobsRunning, if set, reports whether a background job may be changing the workspace.
	JobsRunning func() bool
}

// Entry describes a step.
type Entry struct {
	Label string // for people
	Note  string // opaque, for the caller
	Time  time.Time
}

// Report says what Undo or Redo did. Paths are sorted, relative to the
// workspace, and use slashes; a git folder stands for all that is in it.
type Report struct {
	Entry
	Restored []string // as they were again, without git folders
	Removed  []string // those of Restored that did not exist then
	History  bool     // git history was restored

	// These were left alone.
	Kept    []string // the user has changed them since
	Unsaved []string // there is no copy of their content
	Open    []string // a process holds them open
	Spared  []string // they may hold the only trace of what is unsaved
}

// Store holds the steps of one workspace. Goroutines may share a Store, and
// processes its folder.
type Store struct {
	dir         string
	skipPaths   []string
	limits      limits
	jobsRunning func() bool

	mu        sync.Mutex
	workspace string
	skip      map[[2]string]bool // by folder and name
	latest    *latest
	live      map[int64]*Step
}

// Open returns the store. It does no I/O.
func Open(opts Options) *Store {
	if opts.JobsRunning == nil {
		opts.JobsRunning = func() bool { return false }
	}
	return &Store{
		dir: opts.Dir, workspace: opts.Workspace, skipPaths: slices.Clone(opts.Skip), limits: defaultLimits,
		jobsRunning: opts.JobsRunning, live: map[int64]*Step{},
	}
}

// Close lets go of steps that have not ended. They can still be undone.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, step := range s.live {
		step.release()
	}
	s.latest = nil
	return nil
}

// Last describes the step that Undo would take, if there is one.
func (s *Store) Last() (entry Entry, ok bool, err error) { return s.entry(lastStep) }

// Next describes the step that Redo would take, if there is one.
func (s *Store) Next() (entry Entry, ok bool, err error) { return s.entry(nextStep) }

func (s *Store) entry(choose func([]item) int) (entry Entry, ok bool, err error) {
	err = s.withStep(choose, func(sh *shelf, it item) error {
		j, err := readJournal(sh.path(it))
		entry = j.entry
		return err
	})
	if errors.Is(err, ErrNothing) {
		return Entry{}, false, nil
	}
	return entry, err == nil, err
}

// Undo takes back the last step. After an error or a kill, calling it again
// does the rest.
func (s *Store) Undo() (Report, error) { return s.restore(lastStep, undone) }

// Redo reverses the last Undo, unless another step has changed something since.
func (s *Store) Redo() (Report, error) { return s.restore(nextStep, done) }

// A step that is half restored can go either way.
func lastStep(steps []item) int {
	for i, it := range slices.Backward(steps) {
		if it.kind != undone {
			return i
		}
	}
	return -1
}

func nextStep(steps []item) int {
	if last := lastStep(steps); last >= 0 && steps[last].kind == restoring {
		return last
	}
	return slices.IndexFunc(steps, func(it item) bool { return it.kind == undone })
}

// ifStored is like locked, but gives ErrNothing in place of making a store.
func (s *Store) ifStored(do func(*shelf) error) error {
	if _, err := os.Stat(s.dir); errors.Is(err, fs.ErrNotExist) {
		return ErrNothing
	}
	return s.locked(context.Background(), do)
}

func (s *Store) withStep(choose func([]item) int, do func(*shelf, item) error) error {
	err := s.ifStored(func(sh *shelf) error {
		steps := sh.all(done, restoring, undone)
		if i := choose(steps); i >= 0 {
			return do(sh, steps[i])
		}
		return ErrNothing
	})
	if errors.Is(err, errDamaged) {
		err = fmt.Errorf("%w; delete %s to start undo afresh", err, s.dir)
	}
	return err
}

func (sh *shelf) read(step item) (*journal, *changeSet, error) {
	j, err := readJournal(sh.path(step))
	if err != nil {
		return nil, nil, err
	}
	p, err := sh.packOf(step)
	if err != nil {
		return nil, nil, err
	}
	changes, err := j.changes(p)
	return j, changes, err
}

func (s *Store) restore(choose func([]item) int, outcome string) (report Report, err error) {
	err = s.withStep(choose, func(sh *shelf, it item) error {
		j, changes, err := sh.read(it)
		if err != nil {
			return err
		}
		var passing [][]change
		if outcome == undone {
			passing = changes.passing()
			changes.reverse()
		}
		resumed := it.kind == restoring
		if it, err = sh.move(it, restoring); err != nil {
			return err
		}
		r := &restorer{
			writer: newWriter(sh.path(it), j.owed, resumed), shelf: sh, changes: changes,
			held: map[string]bool{}, removed: map[string]bool{},
		}
		err = r.run(passing)
		report = r.report(j.entry)
		if err != nil {
			return fmt.Errorf("not everything was restored, so fix the cause and try again: %w", err)
		}
		_, err = sh.move(it, outcome)
		return err
	})
	return report, err
}

func (r *restorer) report(entry Entry) Report {
	names := r.shelf.names
	report := Report{Entry: entry, Kept: names(r.kept), Unsaved: names(r.unsaved), Open: names(r.open), Spared: names(r.spared)}
	report.History = slices.ContainsFunc(r.restored, func(c change) bool { return c.repo != "" && !r.held[c.repo] })
	files := slices.DeleteFunc(r.restored, func(c change) bool { return c.repo != "" })
	report.Restored = names(files)
	report.Removed = names(slices.DeleteFunc(files, func(c change) bool { return c.to != nil }))
	return report
}

func (s *Store) names(changes []change) (names []string) {
	for _, c := range changes {
		names = append(names, s.relative(cmp.Or(c.repo, c.path)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// explain words a failure to record.
func (s *Store) explain(err error) error {
	var failed *fs.PathError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &failed) && within(s.dir, failed.Path):
		return fmt.Errorf("cannot save for undo: %w; check that its disk has room and is writable", err)
	}
	return fmt.Errorf("cannot save for undo: %w", err)
}
