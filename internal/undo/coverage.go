package undo

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"miniagentic/internal/termtext"
)

const separator = string(filepath.Separator)

// limits bound the time and space that undo takes.
type limits struct {
	steps    int
	store    int64 // bytes in all
	capture  int64 // bytes of one capture
	fileSize int64
	files    int           // in the workspace, and again in its git folders
	time     time.Duration // spent by one capture on files that are new to it
}

var defaultLimits = limits{steps: 100, store: 4 << 30, capture: 1 << 30, fileSize: 64 << 20, files: 100_000, time: 5 * time.Second}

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

func (s *Store) reason(why gap) string {
	switch why {
	case ignored:
		return "ignored by git"
	case tooLarge:
		return fmt.Sprintf("larger than %d MB", s.limits.fileSize>>20)
	case unreadable:
		return "not readable"
	case private:
		return "private"
	}
	return fmt.Sprintf("past the limit of %d files, %d MB or %v of saving", s.limits.files, s.limits.capture>>20, s.limits.time)
}

// describe words the gaps of a capture that have not been told yet.
func (s *Store) describe(gaps map[gap][]string) (sentences []string) {
	const named = 3
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, why := range slices.Sorted(maps.Keys(gaps)) {
		// Ignored folders and the limits are general rules; each other path is news.
		general := why == ignored || why == overLimit
		paths := slices.DeleteFunc(gaps[why], func(path string) bool { return s.told[path] })
		if len(paths) == 0 || s.told[s.reason(why)] {
			continue
		}
		s.told[s.reason(why)] = general
		for _, path := range paths {
			s.told[path] = true
		}
		slices.Sort(paths)
		var names []string
		for _, path := range paths {
			names = append(names, quoted(s.relative(path)))
		}
		sentences = append(sentences, fmt.Sprintf("Undo does not cover what commands do to %s (%s).", termtext.List(names, named), s.reason(why)))
	}
	return sentences
}
