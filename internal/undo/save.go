package undo

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// linkAbove is the size from which a hard link to a git object beats a copy.
const linkAbove = 64 << 10

// file saves the content of a file or link in the folder at parent, unless the
// previous capture has it. dir is that folder, opened.
func (s *scan) file(dir *os.File, parent, repo string, now, old *node) {
	saved := old != nil && !old.unsaved() && !old.isDir()
	reuse := func() { now.Sum, now.Blob, now.Linked, now.Bytes = old.Sum, old.Blob, old.Linked, old.Bytes }
	if saved && (s.unchanged(now, old) || old.Linked && sameContent(now, old)) {
		reuse()
		return
	}
	if s.after && old.unsaved() && old.Stamp.sameFile(now.Stamp) {
		now.Gap = old.Gap
		return
	}
	path := filepath.Join(parent, now.name)
	role := roleOf(repo, path)
	if role == object && now.isFile() && now.Stamp.Size > linkAbove {
		if !s.link(dir, path, now) {
			s.leaveOut(now, path, overLimit)
		}
		return
	}
	if now.Stamp.Size > s.store.limits.fileSize {
		s.leaveOut(now, path, tooLarge)
		return
	}
	growth := now.Stamp.Size
	if saved {
		growth -= old.Bytes
	}
	if s.ctx.Err() != nil || !saved && s.late() || !s.reserve(growth) {
		s.leaveOut(now, path, overLimit)
		return
	}
	data, err := readContent(dir, parent, now)
	switch {
	case err != nil && saved && old.Stamp.sameFile(now.Stamp): // chmod 000
		reuse()
	case err != nil:
		s.leaveOut(now, path, unreadable)
	default:
		now.Sum = identify(role, data)
		switch {
		case saved && old.Sum == now.Sum && old.Blob.CRC == crc32.ChecksumIEEE(data):
			reuse()
		case s.pack.length()+now.Stamp.Size > s.store.limits.store:
			s.leaveOut(now, path, overLimit)
		default:
			now.Blob, now.Bytes = s.pack.add(data), int64(len(data))
		}
	}
}

// reserve takes room in the capture, if there is enough.
func (s *scan) reserve(size int64) bool {
	if s.room.Add(-size) < 0 && size > 0 {
		s.room.Add(size)
		return false
	}
	return true
}

// link keeps a large git object beside the pack: as a hard link, or as a copy
// where the store lies on another file system.
func (s *scan) link(dir *os.File, path string, n *node) bool {
	n.Blob.CRC = crc32.ChecksumIEEE([]byte(path))
	kept := s.pack.linkPath(n)
	if err := os.Link(path, kept); err == nil || errors.Is(err, fs.ErrExist) {
		n.Linked = true
	} else if !s.late() && s.reserve(n.Stamp.Size) && copyFile(dir, n.name, kept) == nil {
		n.Linked, n.Bytes = true, n.Stamp.Size
	}
	return n.Linked
}

func copyFile(dir *os.File, name, target string) error {
	from, err := openAt(dir, name)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.CreateTemp(filepath.Dir(target), "copy")
	if err != nil {
		return err
	}
	defer os.Remove(to.Name())
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Close()); err != nil {
		return err
	}
	return os.Rename(to.Name(), target)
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
	name := n.name
	if dir == nil {
		name = filepath.Join(parent, name)
	}
	file, err := openAt(dir, name)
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
		s.file(nil, filepath.Dir(path), "", n, nil)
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
