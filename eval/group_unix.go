//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// runAsGroup runs a command and then kills what it left running, which would
// take the processor from the next attempt.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // fails if nothing is left
	return err
}
