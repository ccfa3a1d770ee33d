//go:build unix

package mcp

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// A server's processes are those of its group and, since browsers and daemons
// leave the group, those that have inherited its mark.
const (
	mark        = "MINIAGENTIC_MCP_SERVER="
	markedLinux = `grep -ls "` + mark + `$1" /proc/[0-9]*/environ | cut -d/ -f3`
	markedBSD   = `ps -axEww -o pid=,command= | awk -v id="$1" 'index($0, "` + mark + `" id) { print $1 }'`

	// watchdog reads the group's number, then waits for the order to kill. If its
	// input ends instead, the agent has died, and the server gets a moment to finish.
	watchdog = `read group
read order || { kill -TERM -"$group"; sleep 0.3; }
kill -KILL -"$group"
for round in 1 2 3 4 5; do left=$(%s); [ "$left" ] || break; kill -KILL $left; done`
)

// tree is a process and its descendants, with a shell that outlives the agent to kill them.
type tree struct {
	group    int
	watchdog *exec.Cmd
	lifeline io.WriteCloser
}

func startTree(cmd *exec.Cmd) (_ *tree, err error) {
	id, marked := rand.Text(), markedBSD
	if runtime.GOOS == "linux" {
		marked = markedLinux
	}
	t := &tree{watchdog: exec.Command("/bin/sh", "-c", fmt.Sprintf(watchdog, marked), "watchdog", id)}
	t.watchdog.Dir, t.watchdog.Env = "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	// Sessions of their own keep both from the terminal and its Ctrl-C.
	t.watchdog.SysProcAttr, cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}, &syscall.SysProcAttr{Setsid: true}
	if t.lifeline, err = t.watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := t.watchdog.Start(); err != nil {
		return nil, err
	}
	cmd.Env = append(cmd.Env, mark+id)
	if err := cmd.Start(); err != nil {
		_ = t.watchdog.Process.Kill()
		_ = t.watchdog.Wait()
		return nil, err
	}
	t.group = cmd.Process.Pid
	fmt.Fprintln(t.lifeline, t.group)
	return t, nil
}

func (t *tree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

func (t *tree) kill() {
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	fmt.Fprintln(t.lifeline)
	_ = t.watchdog.Wait()
}
