package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const openToHold = unix.O_PATH

const listMarked = listByLimit

// signalMarked sends a signal to the processes with a mark, and reports whether any was alive.
func signalMarked(mark int64, signal unix.Signal) (alive bool) {
	proc, err := os.Open("/proc")
	if err != nil {
		return false
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		var limit unix.Rlimit
		pid, err := strconv.Atoi(name)
		if err != nil || unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) != nil || limit.Cur != uint64(mark) {
			continue
		}
		// A zombie has no program. One that has just been reaped gives another error, but takes no signal.
		_, err = os.Readlink("/proc/" + name + "/exe")
		if unix.Kill(pid, signal) == nil && !errors.Is(err, fs.ErrNotExist) {
			alive = true
		}
	}
	return alive
}
