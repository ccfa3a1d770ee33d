package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"miniagentic/internal/home"
)

const (
	separator = string(filepath.Separator)
	maxPath   = 4096
	maxLinks  = 40
)

// place is a path that the cage allows.
type place struct {
	name   string // as reported
	target string // absolute, with links resolved
	base   string // the allowed folder that holds target
}

// fail makes err, if there is one, an error about the place.
func (p place) fail(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.name, Err: cause(err)}
}

// Resolve checks that path may be read, whether or not it exists, and returns
// it clean and slash-separated: relative if it lies in the workspace, else absolute.
func (w *Workspace) Resolve(path string) (string, error) {
	p, err := w.locate(path)
	if err != nil {
		return "", err
	}
	return p.name, nil
}

// Target is like Resolve, but names the place that path leads to through its links.
func (w *Workspace) Target(path string) (string, error) {
	p, err := w.locate(path)
	if err != nil {
		return "", err
	}
	return w.report(p.target), nil
}

// Abs returns the absolute form of a path. It checks nothing.
func (w *Workspace) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.dir, path)
}

// IsHidden reports whether a clean, absolute path may not be read. It follows
// no link and does not ask the disk, so a walker can call it for every entry.
func (w *Workspace) IsHidden(abs string) bool {
	for _, hidden := range w.hidden() {
		if covers(hidden, abs) && !covers(hidden, w.readableFolder(abs)) {
			return true
		}
	}
	return false
}

// readableFolder returns the innermost readable folder that holds abs, or "".
func (w *Workspace) readableFolder(abs string) (folder string) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, dir := range w.readable {
		if len(dir) > len(folder) && contains(dir, abs) {
			folder = dir
		}
	}
	return folder
}

// locate decides whether path may be read.
func (w *Workspace) locate(path string) (place, error) {
	if len(path) > maxPath {
		return place{}, place{name: path[:80] + "..."}.fail("open", errors.New("the path is too long"))
	}
	abs := w.Abs(home.Expand(path))
	target, err := followLinks(abs)
	p := place{name: w.report(abs), target: target}
	switch {
	case err != nil:
		return p, p.fail("open", err)
	case contains(w.dir, target):
		p.base = w.dir
		if !contains(w.dir, abs) {
			p.name = w.report(target)
		}
	case w.uncaged:
		p.base = existingParent(target)
	default:
		p.base = w.readableFolder(target)
	}
	if p.base == "" {
		return p, place{name: path}.fail("open", w.outside(path))
	}
	if w.IsHidden(abs) || w.IsHidden(target) {
		return p, p.fail("open", fmt.Errorf("%w: it may hold credentials, and cannot be read or written", ErrProtected))
	}
	return p, nil
}

// locateForWrite decides whether path may be written.
func (w *Workspace) locateForWrite(path string) (place, error) {
	p, err := w.locate(path)
	if err != nil {
		return p, err
	}
	if p.base != w.dir && !w.uncaged {
		return p, p.fail("write", ErrOutside)
	}
	for _, abs := range []string{w.Abs(p.name), p.target} {
		if insideGit(abs) {
			return p, p.fail("write", fmt.Errorf("%w: nothing in .git can be written; use git commands", ErrProtected))
		}
		protects := func(dir string) bool { return covers(dir, abs) }
		if slices.ContainsFunc(w.readOnly(), protects) || slices.ContainsFunc(w.hidden(), protects) {
			return p, p.fail("write", fmt.Errorf("%w: it can be read, but only the user can change it", ErrProtected))
		}
	}
	return p, nil
}

// outside refuses path. Where it looks like a relative path behind a made-up
// root, as /main.go and /app/main.go do, the error names that relative path.
func (w *Workspace) outside(path string) error {
	rest, rooted := strings.CutPrefix(filepath.ToSlash(filepath.Clean(path)), "/")
	if rooted && !strings.Contains(rest, "/") && !exists(path) || rooted && rest == "" {
		return fmt.Errorf("%w; use a relative path, such as %s", ErrOutside, filepath.Clean(rest))
	}
	for more := rooted && !exists(path); more; _, rest, more = strings.Cut(rest, "/") {
		if exists(w.Abs(rest)) {
			return fmt.Errorf("%w; use a relative path, such as %s", ErrOutside, rest)
		}
	}
	return ErrOutside
}

func (w *Workspace) report(abs string) string {
	if contains(w.dir, abs) {
		abs = relative(w.dir, abs)
	}
	if abs == "~" || strings.HasPrefix(abs, "~"+separator) {
		abs = "./" + abs // or it would come back as the home folder
	}
	return filepath.ToSlash(abs)
}

// followLinks is filepath.EvalSymlinks for a path that need not exist. What it
// cannot look at it leaves as it is, for opening to refuse.
func followLinks(abs string) (string, error) { return targets{}.follow(abs) }

// targets remembers where paths lead, so that a list of them costs one look at each folder.
type targets map[string]string

func (known targets) follow(abs string) (string, error) {
	links := 0
	var follow func(string) (string, error)
	follow = func(abs string) (string, error) {
		if target, ok := known[abs]; ok {
			return target, nil
		}
		// EvalSymlinks would look at every folder on the way to find that out.
		if _, err := os.Lstat(abs); !errors.Is(err, fs.ErrNotExist) {
			if target, err := filepath.EvalSymlinks(abs); err == nil {
				known[abs] = target
				return target, nil
			}
		}
		if filepath.Dir(abs) == abs {
			return abs, nil
		}
		parent, err := follow(filepath.Dir(abs))
		if err != nil {
			return "", err
		}
		abs = filepath.Join(parent, filepath.Base(abs))
		link, _ := os.Readlink(abs)
		if link == "" {
			return abs, nil
		}
		if links++; links > maxLinks {
			return "", errors.New("its symbolic links form a loop")
		}
		if !filepath.IsAbs(link) {
			link = filepath.Join(parent, link)
		}
		return follow(filepath.Clean(link))
	}
	return follow(abs)
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}

func existingParent(abs string) string {
	parent := filepath.Dir(abs)
	if parent == abs || exists(parent) {
		return parent
	}
	return existingParent(parent)
}

// insideGit goes by the most lenient file systems, which ignore case and trailing dots.
func insideGit(abs string) bool {
	for name := range strings.SplitSeq(abs, separator) {
		if strings.EqualFold(strings.TrimRight(name, ". "), ".git") {
			return true
		}
	}
	return false
}

// contains reports whether abs is dir or lies in it.
func contains(dir, abs string) bool {
	return covers(dir, abs) && strings.HasPrefix(abs, dir)
}

// covers is contains for protection: it ignores case, as a file system may.
func covers(dir, abs string) bool {
	dir = strings.TrimSuffix(dir, separator)
	return (len(abs) == len(dir) || len(abs) > len(dir) && abs[len(dir)] == filepath.Separator) &&
		strings.EqualFold(abs[:len(dir)], dir)
}

// relative returns abs as seen from dir, which contains it.
func relative(dir, abs string) string {
	return filepath.Join(".", abs[len(dir):])
}
