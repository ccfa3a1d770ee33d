package search

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openShortcut returns nil where openat2 is missing or forbidden.
func openShortcut(root *os.Root) *os.File {
	dir, err := root.Open(".")
	if err != nil {
		return nil
	}
	defer dir.Close()
	shortcut, _ := openFolderBeneath(dir, ".")
	return shortcut
}

func openFolderBeneath(dir *os.File, path string) (*os.File, error) {
	fd, err := openBeneath(dir, path, unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), filepath.Join(dir.Name(), path)), nil
}

func openFileBeneath(dir *os.File, path string) (io.ReadCloser, error) {
	return openBeneath(dir, path, readFlags)
}

func openBeneath(dir *os.File, path string, flags int) (descriptor, error) {
	conn, err := dir.SyscallConn()
	if err != nil {
		return 0, err
	}
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	var fd int
	// Control fails once dir is closed, where a bare number might by then
	// stand for another folder.
	if closed := conn.Control(func(dir uintptr) {
		fd, err = uninterrupted(func() (int, error) { return unix.Openat2(int(dir), path, &how) })
	}); closed != nil {
		return 0, closed
	}
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return descriptor(fd), nil
}

// descriptor is an open file. An os.File costs as much to set up as a small
// file does to search.
type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(d), buffer) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // a bare errno
			return n, err
		}
	}
}
