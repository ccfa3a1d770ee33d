package undo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
)

// restorer takes paths from one captured state to another. It passes over those
// that have arrived, so running it again finishes what a kill cut short.
type restorer struct {
	*writer
	shelf   *shelf
	changes *changeSet
	held    map[string]bool // git folders that are left as they are
	removed map[string]bool

	restored []change
	// These are left alone, for the reasons that Report gives.
	kept, unsaved, open, spared []change
	// exempt are the new rebuildable folders, which stay without a word.
	exempt []change
	failed error
}

// run makes the changes, once all that they displace is recoverable. So are the
// passing versions of files, and afterwards those that could not be put back.
func (r *restorer) run(passing [][]change) error {
	if err := r.payOwed(); err != nil {
		return err
	}
	changes, displaced, err := r.plan()
	if err == nil {
		err = r.shelf.keep(forFullTime, r.changes.pack, append(passing, r.whole(displaced))...)
	}
	if err != nil {
		return errors.Join(err, r.payOwed())
	}
	for _, c := range slices.Backward(changes) {
		r.try(c, r.clear)
	}
	for _, c := range changes {
		r.try(c, r.put)
	}
	// A folder that only stays for the sake of a path in it is not the user's doing.
	occupied := map[string]bool{}
	for _, c := range slices.Concat(r.unsaved, r.open, r.spared, r.exempt) {
		for dir := c.path; dir != c.root; occupied[dir] = true {
			dir = filepath.Dir(dir)
		}
	}
	r.kept = slices.DeleteFunc(r.kept, func(c change) bool { return c.to == nil && occupied[c.path] })
	return errors.Join(r.failed, r.keepUnrestored(), r.payOwed())
}

// keepUnrestored makes recoverable the versions that were meant to come back, and did not.
func (r *restorer) keepUnrestored() error {
	left := slices.Concat(r.kept, r.unsaved, r.open, r.spared)
	for _, c := range r.changes.byPath {
		if r.held[c.repo] && c.moved() && c.role() != object {
			left = append(left, c)
		}
	}
	left = r.whole(left)
	for i, c := range left {
		left[i] = c.reversed()
	}
	return r.shelf.keep(forFullTime, r.changes.pack, left)
}

// whole returns some changes, each once, and with them the rest of their databases.
func (r *restorer) whole(changes []change) []change {
	all := newChangeSet(r.changes.pack)
	for _, c := range changes {
		for _, path := range withSideFiles(mainFile(c.path)) {
			if part, known := r.changes.byPath[path]; known && (path == c.path || part.isOfFile()) {
				all.byPath[path] = part
			}
		}
	}
	return all.sorted()
}

func (r *restorer) try(c change, do func(change) error) {
	if r.held[c.repo] && (c.role() != object || c.to == nil) {
		return
	}
	if err := do(c); err != nil {
		if r.failed == nil {
			r.failed = fmt.Errorf("%s: %w", c.path, err)
		}
		if c.repo != "" { // refs must not come back without their objects
			r.held[c.repo] = true
		}
	}
}

// touched reports whether a path is in neither of the step's two states.
func (r *restorer) touched(c change) bool {
	now := r.inspect(c)
	return c.users || !same(now, c.from) && !same(now, c.to)
}

// clear removes what has to go, or to make way for another kind of thing.
func (r *restorer) clear(c change) error {
	if c.from == nil || c.to != nil && c.from.isDir() == c.to.isDir() || c.lost() {
		return nil
	}
	now := r.inspect(c)
	if !same(now, c.from) {
		return nil
	}
	if now.isDir() && c.role() != objectStore {
		if !r.enter(c.root, c.path) || !isEmpty(c.path) {
			return nil
		}
	}
	if err := r.remove(c); err != nil {
		return err
	}
	r.removed[c.path] = true
	return nil
}

// put gives a path its wanted state, if it is still as the step left it.
func (r *restorer) put(c change) (err error) {
	now := r.inspect(c)
	swapped := c.from != nil && c.to != nil && c.from.isDir() != c.to.isDir()
	intact := same(now, c.from) || now == nil && swapped && (r.removed[c.path] || r.resumed)
	if c.from.isExempt() && c.to == nil || c.from == nil && c.to.isExempt() && now != nil {
		r.exempt = append(r.exempt, c)
		return nil
	}
	if c.isOfUnsavedFolder() {
		r.unsaved = append(r.unsaved, c)
		// Its mode can come back. The folder itself only does for the sake of a saved file.
		if !sameContent(now, c.to) && (now != nil || c.to.isDir() && !r.holdsSavedFile(c)) {
			return nil
		}
	}
	switch {
	case c.to == nil && r.removed[c.path]:
	case same(now, c.to):
		return nil
	case c.lost():
		r.unsaved = append(r.unsaved, c)
		return nil
	case !intact || c.to == nil || swapped && now != nil || c.path != c.root && !r.enter(c.root, filepath.Dir(c.path)):
		if c.role() != object {
			r.kept = append(r.kept, c)
		}
		return nil
	case c.to.isDir():
		err = r.makeFolder(c, now != nil)
	case sameContent(now, c.to):
		err = chmodIn(c.root, c.path, c.to.Mode)
	default:
		err = writeFile(c, r.changes.pack)
	}
	if err == nil {
		r.restored = append(r.restored, c)
	}
	return err
}

func (r *restorer) holdsSavedFile(folder change) bool {
	for _, c := range r.changes.byPath {
		if c.path != folder.path && c.to != nil && within(folder.path, c.path) {
			return true
		}
	}
	return false
}

// look describes a path as it is now. Beyond a link there is nothing.
func (r *restorer) look(c change) *node {
	var now *node
	if c.path == c.root {
		now = look(c.path)
	} else if r.enter(c.root, filepath.Dir(c.path)) {
		if found, _, err := lstat(nil, c.path); err == nil {
			now = &node{state: found, name: filepath.Base(c.path)}
		}
	}
	if mode, opened := r.owed[c.path]; opened && now.isDir() {
		now.Mode = mode.Node.Mode
	}
	return now
}

// inspect also reads the content, for no stamp is proof enough to overwrite a file.
func (r *restorer) inspect(c change) *node {
	now := r.look(c)
	if now == nil || now.isDir() {
		return now
	}
	sides := []*node{c.to, c.from}
	for _, saved := range sides {
		if saved.hasOwnFile() && now.isFile() && now.Stamp.Size == saved.Stamp.Size && r.changes.pack.holdsAt(saved, c.path) {
			now.Stamp, now.Sum = saved.Stamp, saved.Sum
			return now
		}
	}
	if now.Mode&0o400 != 0 && slices.ContainsFunc(sides, func(saved *node) bool { return saved.hasOwnFile() && saved.Stamp.sameFile(now.Stamp) }) {
		return &node{Mode: now.Mode} // it has other bytes under the same stamp, so it is like neither side
	}
	now.Gap = unreadable
	if now.Mode&fs.ModeIrregular == 0 && now.Stamp.Size <= r.shelf.limits.large {
		if data, err := readContent(nil, filepath.Dir(c.path), now); err == nil {
			now.Gap, now.Sum = 0, identify(c.role(), data)
		}
	}
	return now
}

func isEmpty(path string) bool {
	dir, err := openAt(nil, path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
