package undo

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const separator = string(filepath.Separator)

// limits bound the time and space that undo takes.
type limits struct {
	steps     int
	store     int64         // bytes in all
	capture   int64         // bytes of one capture
	large     int64         // the size above which a file gets a copy of its own
	leaveFree int64         // bytes of the disk that large and ignored files never take
	files     int           // in the workspace, again in its ignored folders, and again in its git folders
	time      time.Duration // spent by one capture on files that are new to it
}

var defaultLimits = limits{steps: 100, store: 8 << 30, capture: 2 << 30, large: 64 << 20, leaveFree: 512 << 20, files: 200_000, time: 5 * time.Second}

// Unsaved is a file or folder of which there is no copy, and which is not rebuildable.
type Unsaved struct {
	Path   string // absolute
	Reason string // for people, such as "not readable"
	inode  uint64 // of a file, where that is known
}

// resolve follows the links in the options' paths, on first use.
func (s *Store) resolve() {
	if s.skip != nil {
		return
	}
	s.workspace, s.skip = realPath(s.workspace), map[[2]string]bool{}
	for _, path := range append(s.skipPaths, s.dir) {
		path = realPath(filepath.Clean(path))
		s.skip[[2]string{filepath.Dir(path), filepath.Base(path)}] = true
	}
}

func (s *Store) skipped(dir, name string) bool { return s.skip[[2]string{dir, name}] }

// secret reports whether path or one of its parents is never captured.
func (s *Store) secret(path string) bool {
	dir := filepath.Dir(path)
	return dir != path && (s.skipped(dir, filepath.Base(path)) || s.secret(dir))
}

func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

func (s *Store) relative(path string) string {
	if rel, err := filepath.Rel(s.workspace, path); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

func (why gap) reason() string {
	switch why {
	case unreadable:
		return "not readable"
	case private:
		return "private"
	}
	return "too much to save"
}

// unsaved lists what a capture has left out, by path.
func (s *scan) unsaved() []Unsaved {
	slices.SortFunc(s.leftOut, func(a, b Unsaved) int { return strings.Compare(a.Path, b.Path) })
	return s.leftOut
}
