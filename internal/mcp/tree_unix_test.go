//go:build unix

package mcp

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func init() {
	detach = func(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
}

func TestServersOutliveCtrlCButNotTheAgent(t *testing.T) {
	settings := fake("agent")
	processes := newRoll(t, settings)
	agent := exec.Command(settings.Command)
	agent.Env = append(os.Environ(), "FAKE=agent", "ROLL="+settings.Env["ROLL"])
	detach(agent)
	input, err := agent.StdinPipe()
	check(t, err)
	output, err := agent.StdoutPipe()
	check(t, err)
	check(t, agent.Start())
	defer func() { _ = agent.Wait() }()
	defer input.Close()
	lines := bufio.NewScanner(output)
	lines.Scan()
	status := func() string {
		fmt.Fprintln(input)
		lines.Scan()
		return lines.Text()
	}

	before := status()
	contains(t, before, connected)
	check(t, syscall.Kill(-agent.Process.Pid, syscall.SIGINT)) // a terminal signals the whole group
	if after := status(); after != before {
		t.Errorf("%q became %q", before, after)
	}
	check(t, syscall.Kill(-agent.Process.Pid, syscall.SIGKILL))
	processes.gone(t, 3)
}

func TestServerThatIsNotReadyMayTidyUp(t *testing.T) {
	server, halfDone := fake("installer"), filepath.Join(t.TempDir(), "half-done")
	server.Env["HALF_DONE"] = halfDone
	h := Connect([]Server{server}, Options{ConnectTimeout: time.Minute})
	for _, err := os.Stat(halfDone); err != nil; _, err = os.Stat(halfDone) {
		if problems := h.Problems(); len(problems) > 0 {
			t.Fatal(problems)
		}
		time.Sleep(time.Millisecond)
	}
	h.Close()
	if _, err := os.Stat(halfDone); err == nil {
		t.Error("it was killed first")
	}
}
