//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

type runner struct {
	name, dir string
	options   Options
}

func newRunner(_ context.Context, options Options, dir string) (*runner, error) {
	if options.Backend != "auto" && options.Backend != "none" {
		return nil, fmt.Errorf("the %s sandbox does not work here", options.Backend)
	}
	return &runner{"none", dir, options}, nil
}

func (r *runner) start(_ context.Context, command Command, _ bool) (*process, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	cmd := exec.Command("bash", "-c", command.Line)
	cmd.Dir, cmd.Env = r.options.Workspace, environment(os.Environ(), r.options.Env)
	cmd.Stdout, cmd.Stderr = input, input
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &process{
		output: output,
		wait:   func() int { _ = cmd.Wait(); return cmd.ProcessState.ExitCode() },
		kill:   func() bool { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) == nil },
		settle: func() []string { return nil },
	}, nil
}

func (r *runner) close() error { return os.RemoveAll(r.dir) }
