package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"

	"miniagentic"
)

// Shell runs a line of kind Shell. attended says that it was typed at a terminal.
func (c *Console) Shell(ctx context.Context, command string, attended bool, output io.Writer) (code int, err error) {
	return c.Agent.Shell(ctx, miniagentic.ShellLine{Command: command, Attended: attended, Output: output, Notify: c.face.Notify})
}

// HostShell runs a line of kind HostShell in the user's own shell, on the
// terminal, which takes care of Ctrl-C.
func (c *Console) HostShell(ctx context.Context, command string) (code int, err error) {
	cmd := exec.Command(cmp.Or(os.Getenv("SHELL"), "sh"), "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.Command("powershell", "-NoProfile", "-Command", command)
	}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Agent.Workspace(), os.Stdin, os.Stdout, os.Stderr
	unsaved := c.Agent.Undoable(ctx, command, c.face.Notify, func() { err = cmd.Run() })
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	return 0, errors.Join(unsaved, err)
}
