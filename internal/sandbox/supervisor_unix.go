//go:build unix

package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// supervisorScript runs inside the sandbox. It reads one request a line from
// descriptor 3: a mark, a folder, the stem of two named pipes and a command.
// It answers with the command's process group, and ends when the agent does.
//
// Job control gives each command a group of its own, so that "kill 0" spares
// the others, and keeps SIGINT from being ignored.
const supervisorScript = `_nl='
'
set -m
echo 0 >&3
exec 2>/dev/null
while IFS= read -r _request <&3; do
	eval "set -- $_request"
	(
		set -m
		trap : INT
		` + markScript + `
		{ cd "$2" && exec "$_shell" -c "$4" "${_shell##*/}"; } >&4 2>&4 3>&- 4>&- 5>&- &
		echo $! >&3
		exec 3>&- 4>&-
		wait $!
		echo $? >&5
	) 4>"$3.out" 5>"$3.exit" &
done`

// launch is how a backend confines its supervisor.
type launch struct {
	wrapper []string // the program and arguments that come before the shell
	env     []string
	files   []*os.File // from descriptor 4 on; the wrapper closes them
	start   func(*exec.Cmd) error
	// ownPIDs is true if process numbers inside mean nothing outside.
	ownPIDs bool
}

// supervisor is a shell that waits in a sandbox and forks each command. That is
// cheaper than a new sandbox, and needs nothing of the program that we are part of.
type supervisor struct {
	*policy
	cmd     *exec.Cmd
	socket  *os.File
	replies *bufio.Reader
	ownPIDs bool
}

func (r *runner) supervise(ctx context.Context, how launch) (box, error) {
	shell, err := r.program("bash", "sh")
	if err != nil {
		return nil, err
	}
	// Unlike a pipe, a socket cannot be opened again through /proc.
	syscall.ForkLock.RLock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(ends[0], true) // for deadlines
	ours, theirs := os.NewFile(uintptr(ends[0]), "sandbox"), os.NewFile(uintptr(ends[1]), "agent")

	args := slices.Concat(how.wrapper, []string{shell, "-c", "_shell=$1;" + supervisorScript, "supervisor", shell})
	cmd := exec.Command(args[0], args[1:]...)
	var complaint strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = "/", how.env, &complaint
	cmd.ExtraFiles = append([]*os.File{theirs}, how.files...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal
	cmd.WaitDelay = time.Second
	if how.start == nil {
		how.start = (*exec.Cmd).Start
	}
	err = how.start(cmd)
	_ = theirs.Close()
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	s := &supervisor{r.policy, cmd, ours, bufio.NewReader(ours), how.ownPIDs}
	defer context.AfterFunc(ctx, func() { _ = ours.Close() })()
	if _, err := s.ask(""); err != nil {
		s.close()
		return nil, cmp.Or(ctx.Err(), errors.New(cmp.Or(strings.TrimSpace(complaint.String()), "its shell did not start")))
	}
	return s, nil
}

func (s *supervisor) ask(request string) (int, error) {
	_ = s.socket.SetDeadline(time.Now().Add(startLimit))
	if request != "" {
		if _, err := io.WriteString(s.socket, request); err != nil {
			return 0, err
		}
	}
	reply, err := s.replies.ReadSlice('\n')
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(reply)))
}

func (s *supervisor) start(line string, mark int64, background bool) (*process, error) {
	stem := filepath.Join(s.pipes, fmt.Sprint(mark))
	output, releaseOutput, err := namedPipe(stem + ".out")
	if err != nil {
		return nil, err
	}
	defer releaseOutput()
	status, releaseStatus, err := namedPipe(stem + ".exit")
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	defer releaseStatus()
	group, err := s.ask(fmt.Sprintf("%d %s %s %s\n", mark, quote(s.Workspace), quote(stem), quote(line)))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the sandbox does not answer: %w", err), output.Close(), status.Close())
	}
	return &process{
		output: output,
		wait: func() int {
			defer status.Close()
			text, _ := io.ReadAll(io.LimitReader(status, 8))
			for background && signalMarked(mark, 0) {
				time.Sleep(100 * time.Millisecond)
			}
			if code, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
				return code
			}
			return killedCode
		},
		kill: func() bool {
			found := killMarked(mark)
			return !s.ownPIDs && group > 1 && unix.Kill(-group, unix.SIGKILL) == nil || found
		},
	}, nil
}

// namedPipe makes a pipe that does not end before release is called, by when
// the real writer must have opened it.
func namedPipe(path string) (reader *os.File, release func(), err error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, nil, fmt.Errorf("cannot make a pipe in the temporary folder: %w", err)
	}
	writer, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	release = func() { _, _ = writer.Close(), os.Remove(path) }
	if reader, err = os.Open(path); err != nil {
		release()
	}
	return reader, release, err
}

// quote writes text as one word, on one line, for the supervisor.
func quote(text string) string {
	return "'" + strings.NewReplacer("'", `'\''`, "\n", `'"$_nl"'`).Replace(text) + "'"
}

func (s *supervisor) close() {
	_ = s.socket.Close()
	// The whole group: a bubblewrap that is still starting has a child that would wait for it for ever.
	_ = unix.Kill(-s.cmd.Process.Pid, unix.SIGKILL)
	_ = s.cmd.Wait()
}
