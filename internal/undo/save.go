package undo

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// linkAbove is the size from which a hard link to a git object beats a copy.
const linkAbove = 64 << 10

// recognise gives a file or link its content without reading it, if it can, and
// otherwise marks it as unread.
func (s *scan) recognise(v *visit, now, old *node) {
	if old.hasContent() && (s.unchanged(now, old) || old.Linked && sameContent(now, old)) {
		now.shareContent(old)
		return
	}
	if s.after && old.unsaved() && old.Stamp.sameFile(now.Stamp) {
		now.Gap = old.Gap
		return
	}
	// Git never writes to an object, so a second name for it is as good as a copy.
	if path := filepath.Join(v.path, now.name); now.isFile() && now.Stamp.Size > linkAbove && roleOf(v.repo, path) == object {
		now.Blob.CRC, now.Linked = crc32.ChecksumIEEE([]byte(path)), true
		if err := os.Link(path, s.pack.pathOf(now)); err == nil || errors.Is(err, fs.ErrExist) {
			return
		}
		now.Blob, now.Linked = blob{}, false
	}
	now.unread, v.hasUnread = true, true
}

// saveFiles saves the unread files of some folders, the large ones last.
func (s *scan) saveFiles(folders []*visit) {
	s.ration(folders)
	folders = slices.DeleteFunc(slices.Clone(folders), func(v *visit) bool { return !v.hasUnread })
	for _, large := range [...]bool{false, true} {
		inParallel(len(folders), func(i int) { s.saveIn(folders[i], large) })
	}
}

func (s *scan) saveIn(v *visit, large bool) {
	wanted := func(n node) bool { return n.unread && s.isLarge(&n) == large }
	if !slices.ContainsFunc(v.now.kids, wanted) {
		return
	}
	dir, failed := v.open()
	if failed == nil {
		defer dir.Close()
	}
	old, _ := s.pack.children(v.old) // a damaged list only means saving the files again
	for i := range v.now.kids {
		n, err := &v.now.kids[i], failed
		if !wanted(*n) {
			continue
		}
		if err == nil {
			err = s.save(v, dir, n, find(old, n.name))
		}
		if n.unread = false; err != nil {
			s.leaveOut(n, filepath.Join(v.path, n.name), err)
			v.now.Fresh = true // so that the next capture looks inside again
		}
	}
}

func (s *scan) isLarge(n *node) bool { return n.Stamp.Size > s.store.limits.large }

var errOverLimit = errors.New("past a limit")

// save reads a file or link in a folder, of which dir is a handle or nil, and
// saves its content unless the previous capture has the same.
func (s *scan) save(v *visit, dir *os.File, now, old *node) (err error) {
	hasRoom := now.Gap == 0
	now.Gap = 0
	switch {
	case s.ctx.Err() != nil, now.isFile() && !old.hasContent() && s.late():
		return errOverLimit
	case s.isLarge(now):
		err = s.saveLarge(v, dir, now, old, hasRoom)
	case !hasRoom && !old.hasContent():
		return errOverLimit
	default:
		err = s.saveSmall(v, dir, now, old)
	}
	if errors.Is(err, fs.ErrPermission) && old.hasContent() && old.Stamp.sameFile(now.Stamp) { // chmod 000
		now.shareContent(old)
		return nil
	}
	return err
}

func (s *scan) saveSmall(v *visit, dir *os.File, now, old *node) error {
	data, err := readContent(dir, v.path, now)
	if err != nil {
		return err
	}
	now.Sum = identify(roleOf(v.repo, filepath.Join(v.path, now.name)), data)
	switch {
	case old.hasContent() && old.Sum == now.Sum && old.Blob.CRC == crc32.ChecksumIEEE(data):
		now.shareContent(old)
	case s.pack.length()+now.Stamp.Size > s.store.limits.store, v.ignored && !s.takeDiskSpace(now.Stamp.Size):
		return errOverLimit
	default:
		now.Blob, now.Bytes = s.pack.add(data), int64(len(data))
	}
	return nil
}

// saveLarge gives a file a copy of its own. A clone needs no room.
func (s *scan) saveLarge(v *visit, dir *os.File, now, old *node, hasRoom bool) error {
	file, err := openIn(dir, v.path, now.name)
	if err != nil {
		return err
	}
	defer file.Close()
	switch {
	case old.hasContent() && old.Stamp.Size == now.Stamp.Size && s.pack.holds(old, file):
		now.shareContent(old)
	case s.pack.addClone(now, file):
	case !hasRoom || !s.takeDiskSpace(now.Stamp.Size) || s.pack.addCopy(s.ctx, now, file) != nil:
		return errOverLimit
	}
	return nil
}

func identify(r role, data []byte) sum {
	if r == index {
		data = staged(data)
	}
	return sumOf(data)
}

// readContent returns a file's bytes or a link's target. Should the file be
// changing, so is its stamp, and the next capture reads it again.
func readContent(dir *os.File, parent string, n *node) ([]byte, error) {
	if !n.isFile() {
		target, err := os.Readlink(filepath.Join(parent, n.name))
		return []byte(target), err
	}
	if n.Stamp.Size == 0 {
		return nil, nil
	}
	file, err := openIn(dir, parent, n.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, n.Stamp.Size)
	size, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:size], err
}

// openIn opens a name in the folder at parent, through its handle if there is one.
func openIn(dir *os.File, parent, name string) (*os.File, error) {
	if dir == nil {
		name = filepath.Join(parent, name)
	}
	return openAt(dir, name)
}

// look describes one path, without its content. No link is followed.
func look(path string) *node {
	found, _, err := lstat(nil, path)
	if parent := filepath.Dir(path); err != nil || realPath(parent) != parent {
		return nil
	}
	return &node{state: found, name: filepath.Base(path)}
}

// single captures one path, and nothing below it.
func (s *scan) single(path string) *node {
	n := look(path)
	if n == nil || n.Mode&fs.ModeIrregular != 0 {
		return nil
	}
	if !n.isDir() {
		if err := s.save(&visit{path: filepath.Dir(path)}, nil, n, nil); err != nil {
			s.leaveOut(n, path, err)
		}
	}
	return n
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
