package undo

import (
	"time"

	"golang.org/x/sys/unix"
)

// bornBefore reports whether a file is known to be older than t, and has no other name.
func bornBefore(path string, t time.Time) bool {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_NLINK, &st)
	return err == nil && st.Mask&unix.STATX_BTIME != 0 && st.Nlink == 1 && time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)).Before(t)
}
