package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	errSpecial = errors.New("is a pipe, socket or device, not a file")
	errSwapped = errors.New("was replaced while it was being opened; try again")
)

// Open opens a file or folder for reading. It refuses pipes and devices, and so never blocks.
func (w *Workspace) Open(path string) (file *os.File, err error) {
	p, err := w.locate(path)
	if err != nil {
		return nil, err
	}
	err = w.inParent(p, false, func(parent *os.Root, name string) error {
		file, _, err = openEntry(parent, name, os.O_RDONLY)
		return err
	})
	return file, p.fail("open", err)
}

// Stat describes what path leads to.
func (w *Workspace) Stat(path string) (info fs.FileInfo, err error) {
	p, err := w.locate(path)
	if err != nil {
		return nil, err
	}
	err = w.inParent(p, false, func(parent *os.Root, name string) error {
		info, err = parent.Lstat(name)
		return err
	})
	return info, p.fail("stat", err)
}

// ReadFile returns a file's content, or ErrTooLarge if it has more than limit bytes.
func (w *Workspace) ReadFile(path string, limit int64) ([]byte, error) {
	p, err := w.locate(path)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	err = w.inParent(p, false, func(parent *os.Root, name string) error {
		file, info, err := openEntry(parent, name, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		if info.IsDir() {
			return ErrFolder
		}
		size := info.Size()
		if size <= limit {
			content.Grow(int(size) + bytes.MinRead)
			size, err = content.ReadFrom(io.LimitReader(file, max(limit, limit+1))) // it may be growing
		}
		if size > limit {
			return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
		}
		return err
	})
	if err != nil {
		return nil, p.fail("read", err)
	}
	return content.Bytes(), nil
}

// inParent calls do with the folder that holds p's target, creating it if
// asked. The way there had no links when the cage checked it, and none is
// followed now, so a link planted meanwhile leads neither out nor to a
// protected place inside.
func (w *Workspace) inParent(p place, create bool, do func(parent *os.Root, name string) error) (err error) {
	parent := w.root
	if p.base != w.dir {
		if parent, err = os.OpenRoot(p.base); err != nil {
			return err
		}
		defer parent.Close()
	}
	names := strings.Split(relative(p.base, p.target), string(filepath.Separator))
	for _, name := range names[:len(names)-1] {
		if parent, err = openFolder(parent, name, create); err != nil {
			return err
		}
		defer parent.Close()
	}
	return do(parent, names[len(names)-1])
}

// openFolder opens the folder name itself, never a link in its place.
func openFolder(parent *os.Root, name string, create bool) (*os.Root, error) {
	if create {
		if err := parent.Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	entry, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !entry.IsDir() {
		return nil, fmt.Errorf("%s is a file, not a folder", name)
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(entry, opened) {
		folder.Close()
		if err == nil {
			err = errSwapped
		}
		return nil, err
	}
	return folder, nil
}

// openEntry opens the file or folder name itself, never a link in its place.
func openEntry(parent *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	entry, err := parent.Lstat(name)
	switch {
	case err != nil:
		return nil, nil, err
	case entry.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
		return nil, nil, errSpecial
	}
	file, err := parent.OpenFile(name, flag|nonBlocking, 0)
	if err != nil {
		return nil, nil, err
	}
	opened, err := file.Stat()
	if err != nil || !os.SameFile(entry, opened) {
		file.Close()
		return nil, nil, errSwapped
	}
	return file, opened, nil
}
