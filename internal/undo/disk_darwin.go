package undo

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// bornBefore cannot tell here: an unpacked or copied file may be given an old birth time.
func bornBefore(string, time.Time) bool { return false }

// clone makes a new file that shares the blocks of another until either is
// written, if the file system can.
func clone(from *os.File, target string) bool {
	return unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, target, 0) == nil && os.Chmod(target, 0o600) == nil
}
