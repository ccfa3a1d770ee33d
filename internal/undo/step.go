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
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"miniagentic/internal/termtext"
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
	rules   *ignoreRules
	tracked trackedFolders
	written map[string]bool // by file tools, parents included
	linked  map[uint64]bool // by inode
	copied  atomic.Int64
	stop    func() // ends the pulse
	failed  error  // of an AfterWrite

	ranCommand bool
	following  bool // a job runs, so a span is open between commands too
	unattended bool // it is a sequel
	sequel     *Step
}

// Outcome is what a step did. Paths are as in a [Report].
type Outcome struct {
	Changed []string
	// Lasting lists those that undo would not take back as things stand.
	Lasting []string
}

// DescribeLasting words an outcome's Lasting for people, and is empty if that is.
func DescribeLasting(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return "Undo cannot take back the change to " + termtext.Paths(paths) + "."
}

// Begin starts a step, and does no I/O. The label is for people; the note is
// the caller's own.
func (s *Store) Begin(label, note string) *Step {
	return &Step{store: s, entry: Entry{label, note, time.Now()}, written: map[string]bool{}, stop: func() {}, rules: newIgnoreRules()}
}

// BeforeWrite saves a path, relative to the workspace, that a file tool is
// about to write or create. After an error the write could not be undone.
func (st *Step) BeforeWrite(path string) error {
	return st.before(context.Background(), st.keyOf(path), func(s *scan) (marks []mark, err error) {
		root := st.store.workspace
		target := realPath(filepath.Join(root, path))
		for at := target; !st.store.secret(target) && at != root && within(root, at); at = filepath.Dir(at) {
			n := s.single(at)
			if n.unsaved() {
				return nil, fmt.Errorf("%s is %s", path, n.Gap.reason())
			}
			marks, st.written[at] = append(marks, mark{text(root), text(at), n}), true
		}
		if st.following {
			return st.captureAll(s)
		}
		return marks, nil
	})
}

// AfterWrite records what the file tool left. End reports a failure.
func (st *Step) AfterWrite(path string) {
	st.failed = cmp.Or(st.failed, st.after(st.keyOf(path)))
}

// keyOf names the span of a write. Beside a job, a write is captured as a command is.
func (st *Step) keyOf(path string) text {
	if st.following {
		return ""
	}
	return text(filepath.Clean(path))
}

// BeforeCommand saves the workspace and its repository's history, and returns
// what it could not save. After an error, such as a full disk, the command
// could not be undone.
func (st *Step) BeforeCommand(ctx context.Context) (unsaved []Unsaved, err error) {
	st.ranCommand = true
	err = st.before(ctx, "", func(s *scan) ([]mark, error) {
		marks, err := st.captureAll(s)
		unsaved = s.unsaved()
		return marks, err
	})
	return unsaved, err
}

// Foresee returns what BeforeCommand could not save, without starting a
// command. What it does save need not be read again.
func (st *Step) Foresee(ctx context.Context) (unsaved []Unsaved, err error) {
	err = st.store.locked(ctx, func(sh *shelf) error {
		if err := st.open(sh); err != nil {
			return err
		}
		s, err := st.newScan(ctx, sh)
		if err != nil {
			return err
		}
		marks, err := st.captureAll(s)
		if err = cmp.Or(err, s.pack.commit()); err == nil {
			st.store.latestIn(s.pack).update(marks)
			unsaved = s.unsaved()
		}
		return err
	})
	return unsaved, st.store.explain(err)
}

func (st *Step) captureAll(s *scan) (marks []mark, err error) {
	root, latest := st.store.workspace, st.store.latestIn(s.pack)
	if st.store.secret(root) {
		s.leftOut = []Unsaved{{Path: root, Reason: private.reason()}}
		return nil, nil
	}
	s.gitDir = gitFolder(root)
	roots := []string{root}
	if s.gitDir != "" && !within(root, s.gitDir) && !within(s.gitDir, root) && !st.store.secret(s.gitDir) {
		roots = append(roots, s.gitDir)
	}
	for _, root := range roots {
		tree, err := s.tree(root, latest.Roots[text(root)])
		if err != nil {
			return nil, err
		}
		marks = append(marks, mark{text(root), text(root), tree})
	}
	// Where a file tool wrote in a place that is left out, commands are followed too.
	for path := range st.written {
		names := strings.Split(st.store.relative(path), "/")
		parent, _ := s.pack.lookup(marks[0].Node, names[:len(names)-1]...)
		if n, _ := s.pack.lookup(parent, names[len(names)-1]); parent.unsaved() || n.isFile() && n.unsaved() {
			marks = append(marks, mark{text(root), text(path), s.single(path)})
		}
	}
	return marks, nil
}

// AfterCommand records what the command changed. If it fails, End tries again.
func (st *Step) AfterCommand() error { return st.after("") }

// End closes the step. One that changed nothing is not kept.
func (st *Step) End() (outcome Outcome, err error) {
	if st.journal == nil {
		return Outcome{}, nil
	}
	err = st.store.locked(context.Background(), func(sh *shelf) (err error) {
		outcome, err = st.end(sh)
		return err
	})
	st.store.mu.Lock()
	defer st.store.mu.Unlock()
	st.release()
	return outcome, st.store.explain(cmp.Or(err, st.failed))
}

func (st *Step) before(ctx context.Context, key text, capture func(*scan) ([]mark, error)) error {
	return st.store.explain(st.store.locked(ctx, func(sh *shelf) error {
		if err := st.open(sh); err != nil {
			return err
		}
		if !st.following {
			if err := st.endSpan(sh, key, true, nil); err != nil {
				return err
			}
		}
		s, err := st.newScan(ctx, sh)
		if err != nil {
			return err
		}
		marks, err := capture(s)
		if err != nil || marks == nil {
			return err
		}
		if err := st.endSpan(sh, key, false, marks); err != nil {
			return err
		}
		return st.startSpan(sh, s.pack, key, marks)
	}))
}

func (st *Step) after(key text) error {
	if st.journal == nil || st.journal.pending[key] == nil {
		return nil
	}
	// Asked first, since a job that ends during the capture may change what that has passed.
	following := key == "" && st.store.jobsRunning()
	return st.store.explain(st.store.locked(context.Background(), func(sh *shelf) error {
		st.following = false
		p, err := sh.packOf(st.item)
		if err == nil {
			err = st.endSpan(sh, key, false, nil)
		}
		if err != nil || !following {
			return err
		}
		st.following = true
		return st.startSpan(sh, p, key, st.journal.spans[len(st.journal.spans)-1].after)
	}))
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
	st.item, st.linked = sh.add(recording), map[uint64]bool{}
	st.hold, st.journal = flock.New(sh.path(st.item)+".lock"), newJournal()
	st.store.live[st.item.id] = st
	if err := st.hold.Lock(); err != nil {
		return err
	}
	first := record{Label: text(st.entry.Label), Note: text(st.entry.Note), Time: st.entry.Time, Unattended: st.unattended}
	st.journal.add(first)
	return appendLine(sh.path(st.item), first)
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
	return &scan{
		ctx: ctx, store: st.store, pack: p, rules: st.rules, tracked: &st.tracked,
		began: st.journal.entry.Time, start: time.Now(), room: sh.limits.capture, copied: &st.copied,
	}, nil
}

// write puts a capture on disk: the content first, and then the line that refers to it.
func (st *Step) write(sh *shelf, p *pack, r record) error {
	if err := p.commit(); err != nil {
		return err
	}
	for folder := range st.rules.ignored {
		if !st.journal.ignored[folder] {
			r.Ignored = append(r.Ignored, text(folder))
		}
	}
	if err := appendLine(sh.path(st.item), r); err != nil {
		return err
	}
	st.journal.add(r)
	if r.Key == "" {
		st.store.latestIn(p).update(slices.Concat(r.Before, r.After))
	}
	return nil
}

func (st *Step) startSpan(sh *shelf, p *pack, key text, marks []mark) error {
	err := st.write(sh, p, record{Key: key, Before: marks})
	if err == nil && key == "" {
		st.stop = keepTouching(sh.path(st.item))
	}
	return err
}

// endSpan ends the span with that key, if one is open, by capturing its paths
// again; those in fresh have just been captured. If that is overdue, the
// journal's time tells when the step was last at work.
func (st *Step) endSpan(sh *shelf, key text, overdue bool, fresh []mark) error {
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
	r := record{Key: key, After: slices.Clone(before), Unattended: st.journal.unattended}
	if info, err := os.Stat(sh.path(st.item)); err == nil && overdue {
		r.Until = info.ModTime().Add(grace)
	}
	for i, m := range before {
		if known := slices.IndexFunc(fresh, func(f mark) bool { return f.Path == m.Path }); known >= 0 {
			r.After[i] = fresh[known]
		} else if r.After[i].Node, err = s.again(m); err != nil {
			return err
		}
	}
	if err := st.write(sh, s.pack, r); err != nil {
		return err
	}
	if !r.Unattended && !sh.hasLinks(st.item) {
		return nil
	}
	changes, err := st.journal.spans[len(st.journal.spans)-1].changes(s.pack)
	if err == nil {
		err = sh.rescue(st.item, changes)
	}
	if err == nil && r.Unattended {
		err = sh.keepDoubtful(changes)
	}
	return err
}

// again captures what a mark holds, as it is now.
func (s *scan) again(m mark) (*node, error) {
	if m.Path != m.Root {
		return s.single(string(m.Path)), nil
	}
	if s.gitDir = string(m.Root); m.Node == nil || !m.Node.Git {
		s.gitDir = gitFolder(string(m.Root))
	}
	return s.tree(string(m.Root), m.Node)
}

func (st *Step) end(sh *shelf) (outcome Outcome, err error) {
	if !slices.Contains(sh.items, st.item) {
		return outcome, errors.New("the store was deleted during the request")
	}
	for _, key := range slices.Sorted(maps.Keys(st.journal.pending)) {
		if err := st.endSpan(sh, key, !st.following, nil); err != nil {
			return outcome, err
		}
	}
	p, err := sh.packOf(st.item)
	if err != nil {
		return outcome, err
	}
	changes, err := st.journal.changes(p)
	if err != nil {
		return outcome, err
	}
	if st.sequel != nil {
		err = st.startSequel(sh, p)
	}
	outcome = st.outcomeOf(changes.worthUndoing())
	return outcome, errors.Join(err, st.file(sh, p, len(outcome.Changed) > 0), st.store.latestIn(p).save(), sh.prune(p))
}

func (st *Step) outcomeOf(changes []change) Outcome {
	folders, open := databaseFolders{}, map[string]bool{}
	if st.ranCommand { // looking takes longer than a whole write
		open = folders.inUseAmong(changes)
	}
	changed := st.store.names(changes)
	lasting := slices.DeleteFunc(changes, func(c change) bool { return !c.lost() && !c.isOfUnsavedFolder() && !open[folders.databaseOf(c)] })
	return Outcome{changed, st.store.names(lasting)}
}

// file puts a step that has ended among those that can be undone, or drops it.
func (st *Step) file(sh *shelf, p *pack, changed bool) (err error) {
	if !changed {
		return sh.remove(st.item)
	}
	if earlier, ok := st.prequel(sh, p); ok {
		records, err := os.ReadFile(sh.path(st.item))
		if err = cmp.Or(err, appendBytes(sh.path(earlier), records)); err != nil {
			return err
		}
		return sh.remove(st.item)
	}
	for _, it := range sh.all(undone) {
		err = errors.Join(err, sh.remove(it))
	}
	_, moveErr := sh.move(st.item, done)
	return errors.Join(err, moveErr, os.RemoveAll(sh.linksOf(st.item)))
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
