package undo

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// scratch is the name under which a file is written before it takes its place.
const scratch = ".mini-agentic-undo.tmp"

// writer makes the changes of a restore, never through a link, and keeps
// folders open for writing until it is done.
type writer struct {
	journal string
	resumed bool // an earlier attempt did not finish
	entered map[string]bool
	owed    map[string]mark // folders, and the modes that they must end with
}

func newWriter(journal string, owed []mark, resumed bool) *writer {
	w := &writer{journal, resumed, map[string]bool{}, map[string]mark{}}
	for _, m := range owed {
		w.owed[string(m.Path)] = m
	}
	return w
}

// inside calls do with a handle that cannot leave root, and path relative to it.
func inside(root, path string, do func(*os.Root, string) error) error {
	rel, err := filepath.Rel(root, path)
	if err != nil {
		return err
	}
	in, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer in.Close()
	return do(in, rel)
}

// enter reports whether dir and its parents are real folders, and makes them writable.
func (w *writer) enter(root, dir string) bool {
	if w.entered[dir] {
		return true
	}
	if dir == root && !look(root).isDir() || dir != root && !w.enter(root, filepath.Dir(dir)) {
		return false
	}
	found, _, err := lstat(nil, dir)
	if err != nil || !found.Mode.IsDir() {
		return false
	}
	// If the folder stays shut, the write that needs it reports the error.
	if _, opened := w.owed[dir]; found.Mode&0o700 != 0o700 && (opened || w.owe(root, dir, found.Mode) == nil) {
		_ = chmodIn(root, dir, found.Mode|0o700)
	}
	if w.resumed {
		_ = inside(root, filepath.Join(dir, scratch), (*os.Root).Remove) // there is rarely one
	}
	w.entered[dir] = true
	return true
}

func (w *writer) owe(root, dir string, mode fs.FileMode) error {
	owed := mark{text(root), text(dir), &node{Mode: mode}}
	w.owed[dir] = owed
	return appendLine(w.journal, record{Owed: &owed})
}

// payOwed gives folders their modes, from the deepest up.
func (w *writer) payOwed() (err error) {
	if len(w.owed) == 0 {
		return nil
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(w.owed))) {
		if owed, now := w.owed[dir], look(dir); now.isDir() && now.Mode != owed.Node.Mode {
			err = errors.Join(err, chmodIn(string(owed.Root), dir, owed.Node.Mode))
		}
	}
	clear(w.owed)
	clear(w.entered)
	return errors.Join(err, appendLine(w.journal, record{Paid: true}))
}

func chmodIn(root, path string, mode fs.FileMode) error {
	if path == root { // which cannot be opened until it has its mode
		return os.Chmod(path, mode)
	}
	return inside(root, path, func(in *os.Root, rel string) error { return in.Chmod(rel, mode) })
}

func (w *writer) remove(c change) error {
	delete(w.entered, c.path)
	if c.role() == objectStore { // with the objects of commits that were undone
		return inside(c.root, c.path, (*os.Root).RemoveAll)
	}
	if c.path == c.root {
		return os.Remove(c.path)
	}
	return inside(c.root, c.path, (*os.Root).Remove)
}

func (w *writer) makeFolder(c change, exists bool) error {
	if err := w.owe(c.root, c.path, c.to.Mode); err != nil || exists {
		return err
	}
	if c.path == c.root {
		if realPath(c.path) != c.path {
			return errors.New("a link has taken the place of a folder above it")
		}
		return os.MkdirAll(c.path, 0o700)
	}
	return inside(c.root, c.path, func(in *os.Root, rel string) error {
		err := in.Mkdir(rel, 0o700)
		giveBack(in, rel, c.to)
		return err
	})
}

// writeFile replaces a file or link in one move.
func writeFile(c change, p *pack) error {
	content, err := p.open(c.to)
	if err != nil {
		return err
	}
	defer content.Close()
	return inside(c.root, c.path, func(in *os.Root, rel string) error {
		temp := filepath.Join(filepath.Dir(rel), scratch)
		err := create(in, temp, c.to, content)
		// Files get a new time, so that builds notice. A build's old output, though,
		// must not look up to date, and git judges by the index's own time whether
		// it can trust the times in it.
		if err == nil && (c.output || c.role() == index) && c.to.isFile() {
			err = in.Chtimes(temp, time.Time{}, time.Unix(0, c.to.Stamp.Modified))
		}
		if err == nil {
			err = in.Rename(temp, rel)
		}
		if err != nil {
			_ = in.Remove(temp) // it may not have got that far
		}
		return err
	})
}

func create(in *os.Root, name string, n *node, content io.Reader) error {
	if !n.isFile() {
		target, err := io.ReadAll(content)
		if err == nil {
			err = in.Symlink(string(target), name)
			giveBack(in, name, n)
		}
		return err
	}
	file, err := in.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if n.hasOwnFile() && n.Blob.Offset != cloned {
		_, err = copyWithHoles(context.Background(), file, content)
	} else {
		_, err = io.Copy(file, content) // which clones again, where it can
	}
	giveBack(in, name, n)
	return errors.Join(err, file.Chmod(n.Mode), file.Close())
}

// giveBack restores the owner and group, as far as this user may.
func giveBack(in *os.Root, name string, n *node) {
	if int(n.UID) != os.Getuid() || int(n.GID) != os.Getgid() {
		_ = in.Lchown(name, int(n.UID), int(n.GID))
	}
}
