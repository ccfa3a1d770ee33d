package workspace

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
)

var (
	errReadOnly   = errors.New("the file is read-only; ask the user before you change that")
	errHardLinked = errors.New("the file cannot be replaced, and to write in it would change its hard links too; ask the user")
)

// CheckWrite returns the error with which the cage would refuse to write path, if any.
func (w *Workspace) CheckWrite(path string) error {
	_, err := w.locateForWrite(path)
	return err
}

// Mkdir creates a folder and its parents. A folder that exists is no error.
func (w *Workspace) Mkdir(path string) error {
	p, err := w.locateForWrite(path)
	if err != nil {
		return err
	}
	return p.fail("mkdir", w.inParent(p, true, func(parent *os.Root, name string) error {
		folder, err := openFolder(parent, name, true)
		if err != nil {
			return err
		}
		return folder.Close()
	}))
}

// Remove deletes a file or an empty folder.
func (w *Workspace) Remove(path string) error {
	p, err := w.locateForWrite(path)
	if err != nil {
		return err
	}
	return p.fail("remove", w.inParent(p, false, (*os.Root).Remove))
}

// WriteFile creates a file and its parent folders, or replaces its content and
// keeps its mode, owner and symbolic links. If it fails, the file is as it was.
// Its other hard links keep the old content, as they may lie outside the cage.
//
// The new content appears all at once, except in a file that no other could
// stand in for, such as one of another owner, which is rewritten in place
// while a copy of its old content is kept.
func (w *Workspace) WriteFile(path string, data []byte) error {
	p, err := w.locateForWrite(path)
	if err != nil {
		return err
	}
	return p.fail("write", w.inParent(p, true, func(parent *os.Root, name string) error {
		switch entry, err := parent.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
			return replace(parent, name, data, nil)
		case err != nil:
			return err
		case entry.IsDir():
			return ErrFolder
		case entry.Mode()&0o222 == 0:
			return errReadOnly
		}
		// A rename would not ask whether the file itself may be written.
		file, info, err := openEntry(parent, name, os.O_RDWR)
		if err != nil {
			return err
		}
		linked := hasHardLinks(file, info)
		file.Close()
		// The folder or the owner may not be ours, or the file be a mount point.
		if err := replace(parent, name, data, info); !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
		if linked {
			return errHardLinked
		}
		return overwrite(parent, name, data)
	}))
}

// replace writes data beside name and renames it into place. Old describes the
// file that it replaces, if there is one.
func replace(parent *os.Root, name string, data []byte, old fs.FileInfo) error {
	temporary, mode := temporaryName(), fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	file, err := parent.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil && old != nil {
		err = errors.Join(keepOwner(file, old), file.Chmod(old.Mode()), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = parent.Rename(temporary, name)
	}
	if err != nil {
		_ = parent.Remove(temporary)
	}
	return err
}

// overwrite rewrites a file in place. A copy of the old content reaches the disk
// first: it is put back if the write fails, and outlasts a process that is killed.
func overwrite(parent *os.Root, name string, data []byte) error {
	file, _, err := openEntry(parent, name, os.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	const create = os.O_RDWR | os.O_CREATE | os.O_EXCL
	spareName := temporaryName()
	spare, err := parent.OpenFile(spareName, create, 0o600)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		if parent, err = os.OpenRoot(os.TempDir()); err != nil {
			return err
		}
		defer parent.Close()
		spare, err = parent.OpenFile(spareName, create, 0o600)
	}
	if err != nil {
		return err
	}
	if err = fill(spare, file); err == nil {
		if err = fill(file, bytes.NewReader(data)); err != nil && fill(file, spare) != nil {
			spare.Close()
			// Not wrapped, or a full disk would be taken to have changed nothing.
			return fmt.Errorf("%s; the file is partly written, and its old content is in %s", cause(err).Error(), filepath.Clean(spare.Name()))
		}
	}
	spare.Close()
	_ = parent.Remove(spareName)
	return err
}

// fill gives a file all of content, on the disk. It frees no block before it has written.
func fill(file *os.File, content io.ReaderAt) error {
	size, err := io.Copy(io.NewOffsetWriter(file, 0), io.NewSectionReader(content, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(size), file.Sync())
}

func temporaryName() string { return ".mini-agentic-" + rand.Text()[:10] }
