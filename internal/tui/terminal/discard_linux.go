package terminal

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardTyped drops what has been typed at a terminal and not yet read.
func DiscardTyped(tty *os.File) error {
	return unix.IoctlSetInt(int(tty.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
