// Package workspace reads and writes the files of one folder, and no others.
//
// A path is relative to the folder, or absolute. Symbolic links work as long as
// they end somewhere allowed. Every error about a path is an *fs.PathError that
// carries the path as [Workspace.Resolve] reports it.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"miniagentic/internal/home"
)

// Reasons for which a path is refused.
var (
	ErrOutside   = errors.New("outside the workspace")
	ErrProtected = errors.New("protected")
	ErrFolder    = errors.New("is a folder, not a file")
	ErrTooLarge  = errors.New("too large")
)

// Options widens or narrows what a workspace may touch. Its paths are absolute.
type Options struct {
	// Hidden files and folders are never read or written.
	Hidden []string
	// ReadOnly files and folders are never written.
	ReadOnly []string
	// Readable folders may be read, though they lie outside or in a hidden folder.
	Readable []string
	// Uncaged allows every outside path that the lists above do not protect.
	Uncaged bool
}

// Workspace is an open folder. It is safe for concurrent use.
type Workspace struct {
	dir     string
	root    *os.Root
	uncaged bool

	// The lists hold each path both as given and with its links resolved.
	hidden, readOnly func() []string

	mu       sync.RWMutex
	readable []string
}

// Open opens the folder dir, in which a leading ~ stands for the home folder.
func Open(dir string, opts Options) (*Workspace, error) {
	resolved, root, err := openRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as the workspace: %w; choose another folder", dir, cause(err))
	}
	w := &Workspace{
		dir:      resolved,
		root:     root,
		uncaged:  opts.Uncaged,
		hidden:   withTargets(opts.Hidden...),
		readOnly: withTargets(append(slices.Clone(opts.ReadOnly), filepath.Join(resolved, ".git"))...),
	}
	for _, folder := range opts.Readable {
		w.AllowRead(folder)
	}
	return w, nil
}

func openRoot(dir string) (resolved string, root *os.Root, err error) {
	if resolved, err = filepath.Abs(home.Expand(dir)); err != nil {
		return "", nil, err
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return "", nil, err
	}
	if !info.IsDir() {
		return "", nil, errors.New("not a folder")
	}
	if resolved, err = filepath.EvalSymlinks(resolved); err != nil {
		return "", nil, err
	}
	root, err = os.OpenRoot(resolved)
	return resolved, root, err
}

// withTargets returns paths and the places that they lead to, worked out at first use.
func withTargets(paths ...string) func() []string {
	paths = slices.Clone(paths)
	return sync.OnceValue(func() []string {
		var all []string
		known := targets{}
		for _, path := range paths {
			path = filepath.Clean(path)
			all = append(all, path)
			if target, err := known.follow(path); err == nil && target != path {
				all = append(all, target)
			}
		}
		return all
	})
}

// Dir returns the folder's absolute path, with links resolved.
func (w *Workspace) Dir() string { return w.dir }

// Close releases the folder.
func (w *Workspace) Close() error { return w.root.Close() }

// Readable returns the folders that may be read besides the workspace.
func (w *Workspace) Readable() []string {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Clone(w.readable)
}

// AllowRead adds an absolute folder to [Options.Readable].
func (w *Workspace) AllowRead(dir string) {
	dir = filepath.Clean(dir)
	// A link that came with the workspace must not widen it.
	if target, err := followLinks(dir); err == nil && !contains(w.dir, dir) {
		dir = target
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.readable, dir) {
		w.readable = append(w.readable, dir)
	}
}

// cause strips an error of the system call and the path that it names.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return cause(pathError.Err)
	}
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}
