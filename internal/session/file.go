package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// file is the writing end of a session's file.
type file struct {
	path   string
	lock   *flock.Flock
	handle *os.File
	size   int64
	// unended is true if the last line is whole but for its line end.
	unended bool
}

// open takes the lock, then opens or creates the file. The lock is a file of
// its own, because on Windows a locked file cannot be read by others.
func (f *file) open() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(strings.TrimSuffix(f.path, extension) + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("session %s is in use by another running agent; leave that one first, or start a new session", idOf(f.path))
	}
	handle, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return errors.Join(err, lock.Unlock())
	}
	f.lock, f.handle = lock, handle
	return nil
}

// resume prepares to write after the first size bytes, and drops the torn line that may follow them.
func (f *file) resume(size int64) error {
	var last [2]byte
	n, err := f.handle.ReadAt(last[:], size-1)
	if n == 0 {
		return err
	}
	f.size, f.unended = size, last[0] != '\n'
	if n > 1 {
		return f.handle.Truncate(size)
	}
	return nil
}

// append adds all of lines in one write, or none of them.
func (f *file) append(lines []byte) error {
	if f.handle == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	if f.unended {
		lines = append([]byte{'\n'}, lines...)
	}
	if _, err := f.handle.WriteAt(lines, f.size); err != nil {
		// Should this fail too, the next attempt covers the same bytes.
		_ = f.handle.Truncate(f.size)
		return err
	}
	f.size, f.unended = f.size+int64(len(lines)), false
	return nil
}

func (f *file) close() error {
	if f.handle == nil {
		return nil
	}
	return errors.Join(f.handle.Close(), f.lock.Unlock())
}
