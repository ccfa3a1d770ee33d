package undo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// restorer takes paths from one captured state to another. It passes over those
// that have arrived, so running it again finishes what a kill cut short.
type restorer struct {
	*writer
	changes *changeSet
	limit   int64           // on the size of files that can be compared by content
	held    map[string]bool // git folders that are left as they are
	removed map[string]bool

	restored, kept, unsaved []change
	failed                  error
}

func (r *restorer) run() error {
	if err := r.payOwed(); err != nil {
		return err
	}
	changes, err := r.plan()
	if err != nil {
		return errors.Join(err, r.payOwed())
	}
	for _, c := range slices.Backward(changes) {
		r.try(c, r.clear)
	}
	for _, c := range changes {
		r.try(c, r.put)
	}
	// A folder that only stays for an unsaved path in it is not the user's doing.
	occupied := map[string]bool{}
	for _, c := range r.unsaved {
		for dir := c.path; dir != c.root; occupied[dir] = true {
			dir = filepath.Dir(dir)
		}
	}
	r.kept = slices.DeleteFunc(r.kept, func(c change) bool { return c.to == nil && occupied[c.path] })
	return errors.Join(r.failed, r.payOwed())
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

// plan lists the changes to make, and holds back each git folder whose history
// is no longer what the step left.
func (r *restorer) plan() (changes []change, err error) {
	movesHistory := map[string]bool{}
	for _, c := range r.changes.sorted() {
		role := c.role()
		if role.isHistory() && !c.from.isDir() && !c.to.isDir() && !r.held[c.repo] {
			movesHistory[c.repo] = movesHistory[c.repo] || c.moved()
			if lost(c) || r.touched(c) {
				r.hold(c)
			}
		}
		if role == objectStore && c.to == nil && c.from != nil && !r.held[c.repo] && r.usedSince(c) {
			r.hold(c)
		}
		switch {
		case !c.moved(), role == object && c.to == nil: // the user's commits may need it by now
		case c.users:
			r.kept = append(r.kept, c)
		default:
			changes = append(changes, c)
		}
	}
	// History needs its objects, even those that the user has pruned since.
	needed := newChangeSet(r.changes.pack)
	for path, repo := range r.changes.repos {
		if repo.from = nil; movesHistory[path] && !r.held[path] {
			err = errors.Join(err, needed.compare(repo))
		}
	}
	for path, c := range needed.byPath {
		if !r.changes.byPath[path].moved() && c.role() == object && !lost(c) && r.look(c) == nil {
			changes = append(changes, c)
		}
	}
	slices.SortFunc(changes, byPath)
	return changes, err
}

func (r *restorer) hold(c change) {
	if r.held[c.repo] = true; lost(c) {
		r.unsaved = append(r.unsaved, c)
	} else {
		r.kept = append(r.kept, c)
	}
}

// usedSince reports whether a repository that is to be removed holds anything
// that the step did not leave there. objects is its object folder.
func (r *restorer) usedSince(objects change) (used bool) {
	_ = filepath.WalkDir(filepath.Dir(objects.path), func(path string, file fs.DirEntry, _ error) error {
		if roleOf(objects.repo, path) == objectStore {
			return fs.SkipDir
		}
		if file != nil && !file.IsDir() && file.Name() != scratch {
			c, known := r.changes.byPath[path]
			used = used || !known || r.touched(c)
		}
		return nil // what cannot be listed cannot be removed either
	})
	return used
}

// touched reports whether a path is in neither of the step's two states.
func (r *restorer) touched(c change) bool {
	now := r.inspect(c)
	return c.users || !same(now, c.from) && !same(now, c.to)
}

// lost reports whether a change needs or would destroy a file with no saved copy.
func lost(c change) bool {
	return !sameContent(c.from, c.to) && (c.sole || c.from.unsaved() && !c.from.isDir() || c.to.unsaved() && !c.to.isDir())
}

// clear removes what has to go, or to make way for another kind of thing.
func (r *restorer) clear(c change) error {
	if c.from == nil || c.to != nil && c.from.isDir() == c.to.isDir() || lost(c) {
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
	if c.from.isDir() && c.from.unsaved() || c.to.isDir() && c.to.unsaved() {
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
	case lost(c):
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
	if c.path == c.root {
		return look(c.path)
	}
	if !r.enter(c.root, filepath.Dir(c.path)) {
		return nil
	}
	found, _, err := lstat(nil, c.path)
	if err != nil {
		return nil
	}
	if mode, opened := r.owed[c.path]; opened && found.Mode.IsDir() {
		found.Mode = mode.Node.Mode
	}
	return &node{state: found, name: filepath.Base(c.path)}
}

// inspect also reads the content, for no stamp is proof enough to overwrite a file.
func (r *restorer) inspect(c change) *node {
	now := r.look(c)
	if now == nil || now.isDir() {
		return now
	}
	for _, linked := range []*node{c.to, c.from} {
		if linked != nil && linked.Linked && now.isFile() && sameBytes(c.path, r.changes.pack.linkPath(linked)) {
			now.Stamp = linked.Stamp
			return now
		}
	}
	now.Gap = unreadable
	if now.Mode&fs.ModeIrregular == 0 && now.Stamp.Size <= r.limit {
		if data, err := readContent(nil, filepath.Dir(c.path), now); err == nil {
			now.Gap, now.Sum = 0, identify(c.role(), data)
		}
	}
	return now
}

func sameBytes(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || infoA.Size() != infoB.Size() {
		return false
	}
	return os.SameFile(infoA, infoB) || hashFile(a) == hashFile(b)
}

// hashFile returns the path itself if it cannot be read, which matches no other.
func hashFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return path
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return path
	}
	return string(hash.Sum(nil))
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
