//go:build unix

package sandbox

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// A command's processes carry a mark, by which they are found after any number
// of forks and new sessions. On Linux it is the limit on file locks, which is
// inherited, has no effect and survives a cleared environment; elsewhere it is a variable.
// Its first nine digits are the session's and its last nine the command's.
const (
	markVariable = "MINIAGENTIC_MARK"
	markScript   = `ulimit -S -x "$1" || ulimit -S -w "$1"; export ` + markVariable + `="$1"`

	// listByLimit prints the processes whose mark matches the expression in $1.
	listByLimit = `for f in $(grep -ls "^Max file locks  *$1 " /proc/[0-9]*/limits); do f=${f%/*}; echo "${f##*/}"; done`
)

// sweepScript defines a shell function that kills the processes that list prints.
// The number of rounds is bounded because a zombie stays listed.
func sweepScript(list string) string {
	return `sweep() { for _ in 1 2 3 4 5 6 7 8; do pids=$(` + list + `); [ "$pids" ] || break; kill -9 $pids; done 2>/dev/null; }` + "\n"
}

// killMarked kills the processes with a mark, and reports whether there were any.
func killMarked(mark int64) (found bool) {
	for deadline := time.Now().Add(time.Second); signalMarked(mark, syscall.SIGKILL) && time.Now().Before(deadline); found = true {
		time.Sleep(time.Millisecond)
	}
	return found
}

// watchdog is a shell outside the sandbox that cleans up if the agent is killed.
type watchdog struct {
	cmd      *exec.Cmd
	lifeline io.Closer
	dir      string
	mark     int64
}

func newWatchdog(p *policy) (*watchdog, error) {
	shell, err := p.program("sh")
	if err != nil {
		return nil, err
	}
	session := 100_000_000 + rand.Int64N(900_000_000)
	script := sweepScript(listMarked) + `read _; sweep "$1"; chmod -R u+rwx "$2"; rm -rf "$2"`
	cmd := exec.Command(shell, "-c", script, "watchdog", fmt.Sprintf(`%d[0-9]\{9\}`, session), p.dir)
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + strings.Join(p.path, ":")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{cmd, lifeline, p.dir, session * 1e9}, cmd.Start()
}

func (w *watchdog) nextMark() int64 {
	w.mark++
	return w.mark
}

// dismiss removes the session's folder, which leaves the watchdog nothing to do.
func (w *watchdog) dismiss() error {
	err := removeAll(w.dir)
	_, _, _ = w.cmd.Process.Kill(), w.lifeline.Close(), w.cmd.Wait()
	return err
}
