package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"miniagentic/internal/ignore"
)

// While a command runs, the journal's time is renewed every pulse. After a
// kill, what changed more than grace past that time is taken for the user's.
const (
	pulse = 500 * time.Millisecond
	grace = 2 * time.Second
)

// Step records one request or shell line, from one goroutine at a time. Only
// what changes between a Before and its After belongs to it.
type Step struct {
	store   *Store
	entry   Entry
	item    item // zero until there is something to record
	journal *journal
	hold    *flock.Flock // tells other processes that this one lives
	rules   frozenRules
	tracked trackedFolders
	written map[string]bool // by file tools, parents included
	stop    func()          // ends the pulse
	failed  error           // of an AfterWrite
}

// Begin starts a step, and does no I/O. The label is for people; the note is
// the caller's own.
func (s *Store) Begin(label, note string) *Step {
	return &Step{
		store: s, entry: Entry{label, note, time.Now()}, written: map[string]bool{}, stop: func() {},
		rules: frozenRules{byFolder: map[string]*ignore.Rules{}, replaced: map[string][]byte{}},
	}
}

// BeforeWrite saves a path, relative to the workspace, that a file tool is
// about to write or create. After an error the write could not be undone.
func (st *Step) BeforeWrite(path string) error {
	return st.before(context.Background(), text(filepath.Clean(path)), func(s *scan) (marks []mark, err error) {
		root := st.store.workspace
		target := realPath(filepath.Join(root, path))
		if st.store.secret(target) {
			return nil, nil
		}
		for at := target; at != root && within(root, at); at = filepath.Dir(at) {
			n := s.single(at)
			if n.unsaved() {
				return nil, fmt.Errorf("%s is %s", path, st.store.reason(n.Gap))
			}
			marks, st.written[at] = append(marks, mark{text(root), text(at), n}), true
		}
		if _, seen := st.rules.replaced[filepath.Dir(target)]; !seen && filepath.Base(target) == ignore.File {
			var old []byte
			if n := look(target); n.isFile() {
				old, err = readContent(nil, filepath.Dir(target), n)
			}
			st.rules.replaced[filepath.Dir(target)] = old
		}
		return marks, err
	})
}

// AfterWrite records what the file tool left. End reports a failure.
func (st *Step) AfterWrite(path string) {
	st.failed = cmp.Or(st.failed, st.after(text(filepath.Clean(path))))
}

// BeforeCommand saves the workspace and its repository's history. It returns
// sentences on what it could not save, each once in the life of the Store.
// After an error, such as a full disk, the command could not be undone.
func (st *Step) BeforeCommand(ctx context.Context) (uncovered []string, err error) {
	var gaps map[gap][]string
	err = st.before(ctx, "", func(s *scan) (marks []mark, err error) {
		root, latest := st.store.workspace, st.store.latestIn(s.pack)
		gaps, s.gitDir = s.gaps, gitFolder(root)
		if st.store.secret(root) {
			gaps[private] = []string{root}
			return nil, nil
		}
		roots := []string{root}
		if s.gitDir != "" && !within(root, s.gitDir) && !within(s.gitDir, root) && !st.store.secret(s.gitDir) {
			roots = append(roots, s.gitDir)
		}
		s.room.Add(-latest.bytes())
		for _, root := range roots {
			tree, err := s.tree(root, latest.Roots[text(root)])
			if err != nil {
				return nil, err
			}
			marks = append(marks, mark{text(root), text(root), tree})
		}
		// Where a file tool wrote in a folder that is left out, commands are followed too.
		for path := range st.written {
			parents := strings.Split(st.store.relative(path), "/")
			if parent, _ := s.pack.lookup(marks[0].Node, parents[:len(parents)-1]...); parent.unsaved() {
				marks = append(marks, mark{text(root), text(path), s.single(path)})
			}
		}
		return marks, nil
	})
	if err != nil {
		return nil, err
	}
	return st.store.describe(gaps), nil
}

// AfterCommand records what the command changed. If it fails, End tries again.
func (st *Step) AfterCommand() error { return st.after("") }

// End closes the step, and lists the paths that it changed; a git folder
// stands for all that is in it. A step that changed nothing is not kept.
func (st *Step) End() (changed []string, err error) {
	if st.journal == nil {
		return nil, nil
	}
	err = st.store.locked(context.Background(), func(sh *shelf) (err error) {
		changed, err = st.end(sh)
		return err
	})
	st.store.mu.Lock()
	defer st.store.mu.Unlock()
	st.release()
	return changed, st.store.explain(cmp.Or(err, st.failed))
}

func (st *Step) before(ctx context.Context, key text, capture func(*scan) ([]mark, error)) error {
	return st.store.explain(st.store.locked(ctx, func(sh *shelf) error {
		if err := st.open(sh); err != nil {
			return err
		}
		if err := st.settle(sh, key, true); err != nil {
			return err
		}
		s, err := st.newScan(ctx, sh)
		if err != nil {
			return err
		}
		marks, err := capture(s)
		if err != nil || marks == nil {
			return err
		}
		if err = st.write(sh, s, record{Key: key, Before: marks}); err == nil && key == "" {
			st.stop = keepTouching(sh.path(st.item))
		}
		return err
	}))
}

func (st *Step) after(key text) error {
	if st.journal == nil || st.journal.pending[key] == nil {
		return nil
	}
	return st.store.explain(st.store.locked(context.Background(), func(sh *shelf) error { return st.settle(sh, key, false) }))
}

// open starts the journal, or another if the store was deleted meanwhile.
func (st *Step) open(sh *shelf) error {
	if slices.Contains(sh.items, st.item) {
		return nil
	}
	st.release()
	if len(sh.all(packed)) == 0 {
		if err := sh.addPack(); err != nil {
			return err
		}
	}
	st.item = sh.add(recording)
	st.hold, st.journal = flock.New(sh.path(st.item)+".lock"), &journal{entry: st.entry, pending: map[text][]mark{}}
	st.store.live[st.item.id] = st
	if err := st.hold.Lock(); err != nil {
		return err
	}
	return appendRecord(sh.path(st.item), record{Label: text(st.entry.Label), Note: text(st.entry.Note), Time: st.entry.Time})
}

// release lets go of the step. Unless it has ended, the next user of the store ends it.
func (st *Step) release() {
	st.stop()
	if st.hold != nil {
		st.hold.Close()
		os.Remove(st.hold.Path())
	}
	delete(st.store.live, st.item.id)
	st.item, st.hold, st.journal = item{}, nil, nil
}

func (st *Step) newScan(ctx context.Context, sh *shelf) (*scan, error) {
	p, err := sh.packOf(st.item)
	if err != nil {
		return nil, err
	}
	s := &scan{ctx: ctx, store: st.store, pack: p, rules: &st.rules, tracked: &st.tracked, began: st.journal.entry.Time, start: time.Now(), gaps: map[gap][]string{}}
	s.room.Store(sh.limits.capture)
	return s, nil
}

// write puts a capture on disk: the content first, and then the line that refers to it.
func (st *Step) write(sh *shelf, s *scan, r record) error {
	if err := s.pack.commit(); err != nil {
		return err
	}
	if err := appendRecord(sh.path(st.item), r); err != nil {
		return err
	}
	st.journal.add(r)
	if r.Key == "" {
		st.store.latestIn(s.pack).update(slices.Concat(r.Before, r.After))
	}
	return nil
}

// settle captures again what was captured under key, if anything was. If that
// is overdue, the journal's time tells when the step was last at work.
func (st *Step) settle(sh *shelf, key text, overdue bool) error {
	if key == "" {
		defer st.stop()
	}
	before := st.journal.pending[key]
	if before == nil {
		return nil
	}
	s, err := st.newScan(context.Background(), sh)
	if err != nil {
		return err
	}
	s.after = true
	r := record{Key: key, After: slices.Clone(before)}
	if info, err := os.Stat(sh.path(st.item)); err == nil && overdue {
		r.Until = info.ModTime().Add(grace)
	}
	for i, m := range before {
		if m.Path != m.Root {
			r.After[i].Node = s.single(string(m.Path))
			continue
		}
		if s.gitDir = string(m.Root); m.Node == nil || !m.Node.Git {
			s.gitDir = gitFolder(string(m.Root))
		}
		if r.After[i].Node, err = s.tree(string(m.Root), m.Node); err != nil {
			return err
		}
	}
	return st.write(sh, s, r)
}

func (st *Step) end(sh *shelf) (changed []string, err error) {
	if !slices.Contains(sh.items, st.item) {
		return nil, errors.New("the store was deleted during the request")
	}
	for _, key := range slices.Sorted(maps.Keys(st.journal.pending)) {
		if err := st.settle(sh, key, true); err != nil {
			return nil, err
		}
	}
	p, err := sh.packOf(st.item)
	if err != nil {
		return nil, err
	}
	changes, err := st.journal.changes(p)
	if err != nil {
		return nil, err
	}
	if changed = st.store.names(changes.worthUndoing()); len(changed) == 0 {
		err = sh.remove(st.item)
	} else {
		for _, it := range sh.all(undone) {
			err = errors.Join(err, sh.remove(it))
		}
		_, moveErr := sh.move(st.item, done)
		err = errors.Join(err, moveErr)
	}
	return changed, errors.Join(err, st.store.latestIn(p).save(), sh.prune(p))
}

func keepTouching(path string) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(pulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				_ = os.Chtimes(path, time.Time{}, time.Now()) // without it, more is left alone after a kill
			}
		}
	}()
	return stop
}
