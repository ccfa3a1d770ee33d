package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

const openToHold = unix.O_EVTONLY | unix.O_NONBLOCK

const listMarked = `ps -xEww -o pid= -o command= | sed -n "s/^ *\([0-9]*\) .* ` + markVariable + `=$1.*/\1/p"`

// signalMarked sends a signal to the processes with a mark, and reports whether any was alive.
func signalMarked(mark int64, signal unix.Signal) (alive bool) {
	variable := fmt.Appendf(nil, "\x00%s=%d\x00", markVariable, mark)
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		pid := int(process.Proc.P_pid)
		if startedWith, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && bytes.Contains(startedWith, variable) {
			alive = unix.Kill(pid, signal) == nil || alive
		}
	}
	return alive
}

var errNeedsLinux = errors.New("it needs Linux")

func newLandlock(*runner) (backend, error) { return nil, errNeedsLinux }
func newBwrap(*runner) (backend, error)    { return nil, errNeedsLinux }
func landlockGaps() []string               { return nil }
