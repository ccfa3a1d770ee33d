package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"miniagentic/internal/jobobject"
)

// script reads the command from standard input, which spares it the quoting rules of Windows.
const script = `$ProgressPreference = 'SilentlyContinue'
$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
$line = [IO.StreamReader]::new([Console]::OpenStandardInput(), $OutputEncoding).ReadToEnd()
$ErrorActionPreference = 'Stop'
$block = [ScriptBlock]::Create($line + [char]10 + '$global:succeeded = $?')
$ErrorActionPreference = 'Continue'
& $block | Out-Default
if ($succeeded) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }`

// runner runs commands unconfined: Windows has only the backend "none".
type runner struct {
	name, dir, shell string
	options          Options
}

func newRunner(_ context.Context, options Options, dir string) (*runner, error) {
	if options.Backend != "auto" && options.Backend != "none" {
		return nil, fmt.Errorf("the %s sandbox does not work on Windows: run the agent in WSL, or choose the sandbox none", options.Backend)
	}
	shell, err := exec.LookPath("pwsh") // unlike Windows PowerShell, it knows &&
	if err != nil {
		shell = "powershell"
	}
	return &runner{"none", dir, shell, options}, nil
}

func (r *runner) start(_ context.Context, command Command, _ bool, _ *locks) (*process, error) {
	output, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	cmd := exec.Command(r.shell, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", script)
	kept, asked := environment(r.options.Env)
	cmd.Dir, cmd.Env = r.options.Workspace, slices.Concat(kept, unattended, asked)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(command.Line), writer, writer
	kill, err := jobobject.Start(cmd)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start PowerShell: %w", err), output.Close())
	}
	return &process{
		output: output,
		wait:   func() int { _ = cmd.Wait(); return cmd.ProcessState.ExitCode() },
		kill:   func() bool { kill(); return false },
		settle: func() []string { return nil },
	}, nil
}

func (r *runner) close() error { return os.RemoveAll(r.dir) }

func gitCheck(Options, string) func(string) bool { return func(string) bool { return false } }

func landlockGaps() []string { return nil }
