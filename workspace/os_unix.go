//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// nonBlocking keeps an open from waiting on a pipe that took a file's place.
const nonBlocking = syscall.O_NONBLOCK

func hasHardLinks(_ *os.File, info fs.FileInfo) bool {
	return info.Sys().(*syscall.Stat_t).Nlink > 1
}

func keepOwner(file *os.File, old fs.FileInfo) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := info.Sys().(*syscall.Stat_t), old.Sys().(*syscall.Stat_t)
	if (have.Uid != want.Uid || have.Gid != want.Gid) && file.Chown(int(want.Uid), int(want.Gid)) != nil {
		return fs.ErrPermission
	}
	return nil
}
