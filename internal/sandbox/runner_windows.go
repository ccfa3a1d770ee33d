package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// script reads the command from standard input, which spares it the quoting
// rules of Windows and holds it back until the shell is inside its job object.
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

func (r *runner) start(_ context.Context, command Command, _ bool) (_ *process, err error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	defer func() {
		if err != nil {
			_ = output.Close()
		}
	}()
	cmd := exec.Command(r.shell, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", script)
	kept, asked := environment(r.options.Env)
	cmd.Dir, cmd.Env = r.options.Workspace, slices.Concat(kept, unattended, asked)
	cmd.Stdout, cmd.Stderr = input, input
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW} // a console of its own
	line, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start PowerShell: %w", err)
	}
	job, err := enclose(cmd.Process.Pid)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot put the command in a job object: %w", err), cmd.Process.Kill())
	}
	go func() {
		_, _ = line.Write([]byte(command.Line)) // a shell that died says why in its output
		_ = line.Close()
	}()
	return &process{
		output: output,
		wait:   func() int { _ = cmd.Wait(); return cmd.ProcessState.ExitCode() },
		kill:   sync.OnceValue(func() bool { _ = windows.CloseHandle(job); return false }),
		settle: func() []string { return nil },
	}, nil
}

// enclose puts a process in a job object that kills it and its descendants
// when the handle closes, as it does when the agent dies.
func enclose(pid int) (windows.Handle, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err = errors.Join(err, windows.AssignProcessToJobObject(job, handle)); err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

func (r *runner) close() error { return os.RemoveAll(r.dir) }

func gitCheck(Options, string) func(string) bool { return func(string) bool { return false } }

func landlockGaps() []string { return nil }
