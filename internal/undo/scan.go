package undo

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"miniagentic/internal/crash"
	"miniagentic/internal/ignore"
)

// scan is one capture. It goes level by level, and to ignored folders last, so
// that when a limit is reached it is these and the deepest that are left out.
type scan struct {
	ctx     context.Context
	store   *Store
	pack    *pack
	rules   *ignoreRules
	tracked *trackedFolders
	gitDir  string // may have another name than .git
	// after is set for the capture that follows a command. It covers the same
	// folders as the one before, whatever the limits, and then the new ones.
	after bool
	began time.Time // the step

	start time.Time
	room  int64 // bytes that the capture may still hold
	// These are counted apart, so that none crowds out another.
	files, ignoredFiles, gitFiles atomic.Int64
	measureDisk                   sync.Once
	spare                         atomic.Int64  // bytes of the disk
	copied                        *atomic.Int64 // bytes of large and ignored files, by the whole step

	mu      sync.Mutex
	leftOut []Unsaved
	shut    []mark // what unlock has opened
}

// visit is a folder to list, and the same folder in the previous capture.
type visit struct {
	now, old  *node
	root      string
	path      string
	rel       string        // to the workspace, with slashes
	rules     *ignore.Rules // of its parent
	repo      string        // the git folder that it lies in
	group     string        // the outermost ignored folder that it lies in, or else the top one
	ignored   bool
	hasUnread bool
}

// tree captures all that lies in root. Only what differs from old is read.
func (s *scan) tree(root string, old *node) (*node, error) {
	found, _, err := lstat(nil, root)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !found.Mode.IsDir() {
		return nil, nil
	} else if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: root, Err: err}
	}
	top := &visit{now: &node{state: found}, old: old, root: root, path: root, rel: "."}
	if root == s.gitDir {
		top.now.Git, top.repo = true, root
	}
	defer s.relock()
	levels, ignoredFolders := s.descend([]*visit{top})
	ignoredLevels, _ := s.descend(ignoredFolders)
	failed := s.ctx.Err()
	for _, level := range slices.Backward(append(levels, ignoredLevels...)) {
		errs := make([]error, len(level))
		inParallel(len(level), func(i int) { errs[i] = s.seal(level[i]) })
		failed = errors.Join(failed, errors.Join(errs...))
	}
	if top.now.gone {
		return nil, failed
	}
	return top.now, failed
}

// descend captures some folders and all below them, but for the ignored folders
// that it comes upon. It returns the levels that it has been through, and those folders.
func (s *scan) descend(level []*visit) (levels [][]*visit, ignoredFolders []*visit) {
	for len(level) > 0 {
		below := make([][]*visit, len(level))
		inParallel(len(level), func(i int) { below[i] = s.list(level[i]) })
		var next []*visit
		for _, v := range slices.Concat(below...) {
			if v.ignored && !level[0].ignored {
				ignoredFolders = append(ignoredFolders, v)
			} else {
				next = append(next, v)
			}
		}
		levels, level = append(levels, level), next
	}
	s.saveFiles(slices.Concat(levels...))
	return levels, ignoredFolders
}

func inParallel(count int, do func(int)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
			do(int(i))
		}
	}
	var workers sync.WaitGroup
	for range min(count/4, runtime.GOMAXPROCS(0)-1) {
		workers.Go(crash.Guard(work))
	}
	work()
	workers.Wait()
}

// seal stores a folder's list, unless the previous capture has the same one.
func (s *scan) seal(v *visit) error {
	if v.now.kids = slices.DeleteFunc(v.now.kids, func(n node) bool { return n.gone }); len(v.now.kids) == 0 {
		return nil
	}
	for i := range v.now.kids {
		v.now.Bytes += v.now.kids[i].Bytes
	}
	if v.old != nil && slices.EqualFunc(v.now.kids, v.old.kids, func(a, b node) bool { return a.state == b.state && a.name == b.name }) {
		v.now.Blob = v.old.Blob
		return nil
	}
	data, err := encodeList(v.now.kids)
	v.now.Blob = s.pack.add(data)
	return err
}

// list captures the names and stamps in a folder, and returns its folders.
func (s *scan) list(v *visit) (below []*visit) {
	dir, names, err := s.names(v)
	if err != nil {
		s.leaveOut(v.now, v.path, err)
		return nil
	}
	defer dir.Close()
	if looksRebuildable(dir, names) && s.mayExempt(v) {
		v.now.Gap = rebuildable
		return nil
	}
	old, _ := s.pack.children(v.old) // a damaged list only means reading the files again
	kids := make([]node, 0, len(names))
	for _, name := range names {
		found, _, err := lstat(dir, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.leaveOut(v.now, v.path, err)
			return nil
		}
		// Restoring one of git's lock files would block git for good.
		if err == nil && found.Mode&fs.ModeIrregular == 0 && !s.store.skipped(v.path, name) && (v.repo == "" || !strings.HasSuffix(name, ".lock")) {
			found.Fresh = s.fresh(found.Stamp)
			kids = append(kids, node{state: found, name: name})
		}
	}
	v.now.kids = kids
	if v.repo == "" && !v.ignored && slices.ContainsFunc(kids, func(n node) bool { return n.Mode.IsDir() }) {
		v.rules = s.rules.in(v, dir)
	}
	for i := range kids {
		kid, was := &kids[i], find(old, kids[i].name)
		if kid.isDir() {
			if next := s.folder(v, kid, was); next != nil {
				below = append(below, next)
			}
			continue
		}
		if s.after && !s.unchanged(kid, was) {
			file := filepath.Join(v.path, kid.name)
			arrived := was == nil || was.Stamp.Inode != kid.Stamp.Inode
			kid.Older = arrived && v.repo == "" && bornBefore(file, s.began.Add(-tick))
			s.unlock(&visit{now: kid, old: was, root: v.root, path: file}, 0o400)
		}
		s.recognise(v, kid, was)
	}
	return below
}

// names opens a folder and lists it, unless it has to be left out.
func (s *scan) names(v *visit) (dir *os.File, names []string, err error) {
	known, limit := v.old.isDir() && !v.old.unsaved(), int64(s.store.limits.files)
	count := &s.files
	if v.repo != "" {
		count = &s.gitFiles
	} else if v.ignored {
		count = &s.ignoredFiles
	}
	counted := !s.after || !known
	if s.ctx.Err() != nil || !known && s.late() || counted && count.Load() > limit {
		return nil, nil, errOverLimit
	}
	s.unlock(v, 0o500)
	if dir, err = v.open(); err != nil {
		return nil, nil, err
	}
	if names, err = dir.Readdirnames(int(limit) + 1); errors.Is(err, io.EOF) {
		err = nil
	}
	if size := int64(len(names)); size > limit || counted && count.Add(size) > limit {
		err = errOverLimit
	}
	if err != nil {
		dir.Close()
		return nil, nil, err
	}
	slices.Sort(names)
	return dir, names, nil
}

// open opens the very folder that was seen. A running job may just have swapped
// a parent for a link that leads elsewhere.
func (v *visit) open() (*os.File, error) {
	dir, err := openAt(nil, v.path)
	if err != nil {
		return nil, err
	}
	opened, _, err := lstat(dir, ".")
	if err == nil && opened.Stamp.Inode != v.now.Stamp.Inode {
		err = fs.ErrNotExist
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// folder returns the visit to a folder, or nil if it need not be listed.
func (s *scan) folder(parent *visit, now, old *node) *visit {
	v := &visit{
		now: now, old: old, root: parent.root, path: filepath.Join(parent.path, now.name), rel: path.Join(parent.rel, now.name),
		rules: parent.rules, repo: parent.repo, ignored: parent.ignored,
	}
	v.group = cmp.Or(parent.group, v.path)
	switch {
	case s.after && old.isDir() && old.unsaved():
		now.Gap = old.Gap
		return nil
	case v.repo != "":
		// Loose objects only come and go, which the folder's own stamp shows.
		if len(now.name) == 2 && filepath.Base(parent.path) == "objects" && roleOf(v.repo, v.path) == object && s.unchanged(now, old) && !old.unsaved() {
			now.Blob, now.Bytes, now.kids = old.Blob, old.Bytes, old.kids
			return nil
		}
	case now.name == ".git" || v.path == s.gitDir:
		now.Git, v.repo = true, v.path
	case slices.Contains(toolFolders, now.name) && s.mayExempt(v):
		now.Gap = rebuildable
		return nil
	case !v.ignored && v.rules.Ignored(v.rel, true) && !s.tracked.has(v.path):
		v.ignored, v.group = true, v.path
		s.rules.noteIgnored(v.path)
	}
	return v
}

func (s *scan) unchanged(now, old *node) bool {
	return old != nil && !old.Fresh && old.Stamp == now.Stamp && old.Mode == now.Mode
}

// tick is more than the time between two readings of a file system's clock.
const tick = 50 * time.Millisecond

// fresh reports whether the file system's clock may still show a stamp's time.
func (s *scan) fresh(st stamp) bool {
	margin := tick
	if st.Changed%int64(10*time.Millisecond) == 0 {
		margin = 2 * time.Second // as on FAT
	}
	return st.Changed > s.start.Add(-margin).UnixNano()
}

func (s *scan) late() bool { return time.Since(s.start) > s.store.limits.time }

// leaveOut notes why a file or folder could not be captured.
func (s *scan) leaveOut(n *node, path string, cause error) {
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		n.gone = true
		return
	case errors.Is(cause, errOverLimit):
		n.Gap = overLimit
	default:
		n.Gap = unreadable
	}
	left := Unsaved{Path: path, Reason: n.Gap.reason()}
	if n.isFile() {
		left.inode = n.Stamp.Inode
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leftOut = append(s.leftOut, left)
}

// unlock lets the capture read what the command has just shut, until relock.
func (s *scan) unlock(v *visit, need fs.FileMode) {
	if !s.after || v.now.Mode&need == need || v.now.Mode&fs.ModeSymlink != 0 || v.old.unsaved() || os.Geteuid() == 0 {
		return
	}
	if chmodIn(v.root, v.path, v.now.Mode|need) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shut = append(s.shut, mark{text(v.root), text(v.path), &node{state: v.now.state}})
	}
}

func (s *scan) relock() {
	for _, m := range slices.Backward(s.shut) {
		_ = chmodIn(string(m.Root), string(m.Path), m.Node.Mode) // it has just worked, so the path is gone
	}
	s.shut = nil
}
