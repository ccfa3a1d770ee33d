package undo

import (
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

	"miniagentic/internal/ignore"
)

// scan is one capture. It goes level by level, so that when a limit is reached
// it is the deepest folders that are left out.
type scan struct {
	ctx     context.Context
	store   *Store
	pack    *pack
	rules   *frozenRules
	tracked *trackedFolders
	gitDir  string // may have another name than .git
	// after is set for the capture that follows a command. It covers the same
	// folders as the one before, whatever the limits, and then the new ones.
	after bool
	began time.Time // the step

	start          time.Time
	room           atomic.Int64 // bytes that may still be saved
	files, objects atomic.Int64

	mu   sync.Mutex
	gaps map[gap][]string
	shut []visit // what unlock has opened
}

// visit is a folder to list, and the same folder in the previous capture.
type visit struct {
	now, old *node
	root     string
	path     string
	rel      string        // to the workspace, with slashes
	rules    *ignore.Rules // of its parent
	repo     string        // the git folder that it lies in
	ignored  bool          // but listed, for the sake of tracked files
}

// tree captures all that lies in root. Only what differs from old is read.
func (s *scan) tree(root string, old *node) (*node, error) {
	found, _, err := lstat(nil, root)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !found.Mode.IsDir() {
		return nil, nil
	} else if err != nil {
		return nil, &fs.PathError{Op: "stat", Path: root, Err: err}
	}
	top := visit{now: &node{state: found}, old: old, root: root, path: root, rel: "."}
	if root == s.gitDir {
		top.now.Git, top.repo = true, root
	}
	defer s.relock()
	var levels [][]visit
	for level := []visit{top}; len(level) > 0; {
		below := make([][]visit, len(level))
		inParallel(len(level), func(i int) { below[i] = s.list(level[i]) })
		levels, level = append(levels, level), slices.Concat(below...)
	}
	failed := s.ctx.Err()
	for _, level := range slices.Backward(levels) {
		errs := make([]error, len(level))
		inParallel(len(level), func(i int) { errs[i] = s.seal(level[i]) })
		failed = errors.Join(failed, errors.Join(errs...))
	}
	return top.now, failed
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
		workers.Go(work)
	}
	work()
	workers.Wait()
}

// seal stores a folder's list, unless the previous capture has the same one.
func (s *scan) seal(v visit) error {
	if len(v.now.kids) == 0 {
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

// list captures a folder's files, and returns its folders.
func (s *scan) list(v visit) (below []visit) {
	dir, names, why := s.names(v)
	if why != 0 {
		s.leaveOut(v.now, v.path, why)
		return nil
	}
	defer dir.Close()
	old, _ := s.pack.children(v.old) // a damaged list only means reading the files again
	kids := make([]node, 0, len(names))
	for _, name := range names {
		found, _, err := lstat(dir, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.leaveOut(v.now, v.path, unreadable)
			return nil
		}
		// Restoring one of git's lock files would block git for good.
		if err == nil && found.Mode&fs.ModeIrregular == 0 && !s.store.skipped(v.path, name) && (v.repo == "" || !strings.HasSuffix(name, ".lock")) {
			found.Fresh = s.fresh(found.Stamp)
			kids = append(kids, node{state: found, name: name})
		}
	}
	v.now.kids = kids
	if v.repo == "" && slices.ContainsFunc(kids, func(n node) bool { return n.Mode.IsDir() }) {
		outer, own := v.rules, path.Join(v.rel, ignore.File)
		v.rules = s.rules.in(v, dir)
		// A new folder that ignores itself, as tools' caches do, stays whole.
		// Without its ignore file, git would list all the rest.
		if s.after && v.old == nil && v.rel != "." && v.rules.Ignored(own, false) && !outer.Ignored(own, false) && !s.tracked.has(v.path) {
			v.now.kids = nil
			s.leaveOut(v.now, v.path, ignored)
			return nil
		}
	}
	for i := range kids {
		kid, was := &kids[i], find(old, kids[i].name)
		if kid.isDir() {
			if next, ok := s.folder(v, kid, was); ok {
				below = append(below, next)
			}
			continue
		}
		if s.after && !s.unchanged(kid, was) {
			file := filepath.Join(v.path, kid.name)
			arrived := was == nil || was.Stamp.Inode != kid.Stamp.Inode
			kid.Older = arrived && v.repo == "" && bornBefore(file, s.began.Add(-tick))
			s.unlock(visit{now: kid, old: was, root: v.root, path: file}, 0o400)
		}
		s.file(dir, v.path, v.repo, kid, was)
	}
	return below
}

// names opens a folder and lists it, unless it has to be left out.
func (s *scan) names(v visit) (dir *os.File, names []string, why gap) {
	known, limit := v.old.isDir() && !v.old.unsaved(), int64(s.store.limits.files)
	count := &s.files
	if v.repo != "" {
		count = &s.objects // apart, so that neither crowds out the other
	}
	counted := !s.after || !known
	if s.ctx.Err() != nil || !known && s.late() || counted && count.Load() > limit {
		return nil, nil, overLimit
	}
	s.unlock(v, 0o500)
	dir, err := openAt(nil, v.path)
	if err != nil {
		return nil, nil, unreadable
	}
	// A running job may just have swapped a parent for a link that leads elsewhere.
	if opened, _, err := lstat(dir, "."); err != nil || opened.Stamp.Inode != v.now.Stamp.Inode {
		why = unreadable
	} else if names, err = dir.Readdirnames(int(limit) + 1); err != nil && !errors.Is(err, io.EOF) {
		why = unreadable
	} else if size := int64(len(names)); size > limit || counted && count.Add(size) > limit {
		why = overLimit
	}
	if why != 0 {
		dir.Close()
	}
	slices.Sort(names)
	return dir, names, why
}

// folder decides whether a folder has to be listed.
func (s *scan) folder(parent visit, now, old *node) (v visit, ok bool) {
	v = visit{now, old, parent.root, filepath.Join(parent.path, now.name), path.Join(parent.rel, now.name), parent.rules, parent.repo, false}
	switch {
	case s.after && old.isDir() && old.unsaved():
		now.Gap = old.Gap
		return v, false
	case v.repo != "":
		// Loose objects only come and go, which the folder's own stamp shows.
		if len(now.name) == 2 && filepath.Base(parent.path) == "objects" && roleOf(v.repo, v.path) == object && s.unchanged(now, old) && !old.unsaved() {
			now.Blob, now.Bytes, now.kids = old.Blob, old.Bytes, old.kids
			return v, false
		}
	case now.name == ".git" || v.path == s.gitDir:
		now.Git, v.repo = true, v.path
	case parent.ignored || v.rules.Ignored(v.rel, true):
		if v.ignored = true; (!s.after || !old.isDir()) && !s.tracked.has(v.path) {
			s.leaveOut(now, v.path, ignored)
			return v, false
		}
	}
	return v, true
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

func (s *scan) leaveOut(n *node, path string, why gap) {
	n.Gap = why
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gaps[why] = append(s.gaps[why], path)
}

// unlock lets the capture read what the command has just shut, until relock.
func (s *scan) unlock(v visit, need fs.FileMode) {
	if !s.after || v.now.Mode&need == need || v.now.Mode&fs.ModeSymlink != 0 || v.old.unsaved() || os.Geteuid() == 0 {
		return
	}
	if chmodIn(v.root, v.path, v.now.Mode|need) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.shut = append(s.shut, v)
	}
}

func (s *scan) relock() {
	for _, v := range slices.Backward(s.shut) {
		_ = chmodIn(v.root, v.path, v.now.Mode) // it has just worked, so the path is gone
	}
	s.shut = nil
}
