//go:build unix

package undo

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

func descriptor(dir *os.File) int {
	if dir == nil {
		return unix.AT_FDCWD
	}
	return int(dir.Fd())
}

// lstat describes a name in dir, or a path if dir is nil, and counts its hard
// links. A capture is mostly this call, and os.Lstat takes twice as long.
func lstat(dir *os.File, name string) (found state, links int, err error) {
	var st unix.Stat_t
	for err = unix.EINTR; err == unix.EINTR; {
		err = unix.Fstatat(descriptor(dir), name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode = fs.ModeSymlink
	default:
		mode = fs.ModeIrregular
	}
	for bit, flag := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<bit) != 0 {
			mode |= flag
		}
	}
	found = state{Mode: mode, UID: st.Uid, GID: st.Gid, Stamp: stamp{st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}}
	return found, int(st.Nlink), err
}

// openAt neither follows a link nor waits on a pipe, should one have just appeared.
func openAt(dir *os.File, name string) (*os.File, error) {
	for {
		fd, err := unix.Openat(descriptor(dir), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if err == nil {
			_ = unix.SetNonblock(fd, false) // or else package os polls it, which only costs time
			return os.NewFile(uintptr(fd), name), nil
		}
		if err != unix.EINTR {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

// freeSpace returns the bytes that are left on the disk that holds dir.
func freeSpace(dir string) (int64, error) {
	var st unix.Statfs_t
	err := unix.Statfs(dir, &st)
	return int64(st.Bavail * uint64(st.Bsize)), err
}
