package sandbox

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"miniagentic/internal/termtext"
)

// Each locked path is a mount. Past maxLocks their folders are locked instead,
// but the workspace itself only past maxLocksAtTop.
const (
	maxLocks      = 100
	maxLocksAtTop = 1000
)

// HowToUnlock tells the user how to lift a lock.
const HowToUnlock = "type /unlock PATH, or add the full path to sandbox.writable"

// locks are the paths in the workspace that commands may not change for now.
type locks struct {
	readOptions      sync.Once
	mu               sync.Mutex
	locked, unlocked []string
}

// CanLock reports whether a backend enforces [Session.Lock]. Landlock could do
// so only by closing the folders above a path to new files.
func CanLock(backend string) bool { return backend != "landlock" && backend != "none" }

// Lock makes some absolute paths read-only for the commands that start from now
// on, in place of those that it was given before. The backend must be able to.
func (s *Session) Lock(paths []string) {
	paths = coarsen(paths, s.options.Workspace)
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	s.locks.locked = paths
}

// Unlock records that the user lets commands change a path, whatever Lock says of a folder above it.
func (s *Session) Unlock(path string) {
	s.locks.mu.Lock()
	defer s.locks.mu.Unlock()
	s.locks.unlocked = append(s.locks.unlocked, from(s.options.Workspace, path))
}

// IsUnlocked reports whether the user has named a path, or a folder of the
// workspace above it, to Unlock or in Writable.
func (s *Session) IsUnlocked(path string) bool {
	s.locks.readOptions.Do(func() {
		for _, named := range s.options.expand(s.options.Writable) {
			if named, err := filepath.EvalSymlinks(named); err == nil && within(named, s.options.Workspace) {
				s.Unlock(named)
			}
		}
	})
	_, unlocked := s.locks.now()
	return withinAny(path, unlocked)
}

func (l *locks) now() (locked, unlocked []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.locked, slices.Clip(l.unlocked)
}

// coarsen replaces the deepest paths with their folders until there are few enough.
func coarsen(paths []string, workspace string) []string {
	depth := func(path string) int { return strings.Count(path, string(filepath.Separator)) }
	for len(paths) > maxLocks {
		deepest := depth(slices.MaxFunc(paths, func(a, b string) int { return depth(a) - depth(b) }))
		if deepest <= depth(workspace)+1 {
			if len(paths) > maxLocksAtTop {
				return []string{workspace}
			}
			break
		}
		paths = slices.Clone(paths)
		for i, path := range paths {
			if depth(path) == deepest {
				paths[i] = filepath.Dir(path)
			}
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
	}
	return paths
}

// complaints notices in a command's output that a read-only mount has stopped it.
// Programs write such a line in one piece.
type complaints struct{ ofGitConfig, ofLock bool }

func (c *complaints) Write(output []byte) (int, error) {
	says := func(text string) bool { return bytes.Contains(output, []byte(text)) }
	c.ofGitConfig = c.ofGitConfig || says("error: could not write config file ")
	c.ofLock = c.ofLock || says("ead-only file system") || says("esource busy") || says("peration not permitted") || says("readonly database")
	return len(output), nil
}

// lockNote explains a lock, if one may have stopped a command.
func (s *Session) lockNote(locked []string, line string, failed, complained bool) string {
	var names []string
	for _, path := range locked {
		name, _ := filepath.Rel(s.options.Workspace, path) // both are absolute
		top, _, _ := strings.Cut(name, string(filepath.Separator))
		names, complained = append(names, termtext.Name(name)), complained || failed && strings.Contains(line, top)
	}
	if len(names) == 0 || !complained {
		return ""
	}
	return fmt.Sprintf("The sandbox keeps %s read-only, because undo has no copy. To allow changes, the user can %s.", termtext.List(names, 3), HowToUnlock)
}
