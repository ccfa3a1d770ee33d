package undo

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// bornBefore reports whether a file is known to be older than t, and has no other name.
func bornBefore(path string, t time.Time) bool {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &st)
	return err == nil && st.Mask&unix.STATX_BTIME != 0 && st.Nlink == 1 && time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)).Before(t)
}

// clone makes a new file that shares the blocks of another until either is
// written, if the file system can.
func clone(from *os.File, target string) bool {
	to, err := createPrivate(target)
	if err != nil {
		return false
	}
	defer to.Close()
	if err = unix.IoctlFileClone(int(to.Fd()), int(from.Fd())); err != nil {
		os.Remove(target)
	}
	return err == nil
}
