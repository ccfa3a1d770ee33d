package toolbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"miniagentic/internal/sandbox"
	"miniagentic/tool"
)

// The timeouts of a command, in seconds.
const (
	defaultRunTimeout = 120
	maxRunTimeout     = 600
)

// notExecutable is the shell's status for a file that it found but could not run.
const notExecutable = 126

// RunArgs are the arguments of the run tool.
type RunArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"seconds, default 120"`
	Background bool    `json:"background,omitempty" jsonschema:"for servers"`
	Network    bool    `json:"network,omitempty" jsonschema:"needs the internet"`
}

// ShellLine returns the part of the command that a shell is to run. It is
// empty if the command only stops jobs.
func (in RunArgs) ShellLine() string {
	_, line := splitStops(in.Command)
	return line
}

// Run returns the tool that runs shell commands. It asks nobody.
func Run(session *sandbox.Session) tool.Tool {
	return tool.New("run", "Run a shell command in the workspace. cd does not last.", tool.Executes, runner{session}.call)
}

type runner struct{ session *sandbox.Session }

// stopRequest matches how a shell would stop a job. No command's shell knows
// the session's jobs, so the tool answers for it.
var stopRequest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*kill\s+(?:-\w+\s+)?%(\d{1,9})\s*(?:$|(?:&&|;|\n)((?s:.*)))`)
})

// splitStops returns the jobs that a command starts by stopping, and the rest of it.
func splitStops(command string) (jobs []int, rest string) {
	for strings.Contains(command, "kill") {
		match := stopRequest().FindStringSubmatch(command)
		if match == nil {
			break
		}
		id, _ := strconv.Atoi(match[1]) // nine digits at most
		jobs, command = append(jobs, id), strings.TrimSpace(match[2])
	}
	return jobs, command
}

func (r runner) call(ctx context.Context, in RunArgs) (result tool.Result, err error) {
	if strings.TrimSpace(in.Command) == "" {
		return result, errors.New("command is empty: give a shell command")
	}
	backend, err := r.session.Backend(ctx)
	if err != nil {
		return result, err
	}
	jobs, line := splitStops(in.Command)
	for _, id := range jobs {
		if err := r.session.Stop(id); err != nil {
			return result, err
		}
		result.Text = fmt.Sprintf("exit_code=0 sandbox=%s\nJob %d has ended.", backend, id)
	}
	command := sandbox.Command{Line: line, Network: in.Network}
	switch {
	case line == "":
		return result, nil
	case in.Background:
		return r.startJob(ctx, command, backend)
	}
	seconds := min(cmp.Or(max(in.Timeout, 0), defaultRunTimeout), maxRunTimeout)
	command.Timeout = max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
	return r.runToEnd(ctx, command, backend)
}

func (r runner) startJob(ctx context.Context, command sandbox.Command, backend string) (tool.Result, error) {
	job, err := r.session.Start(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: fmt.Sprintf("job=%d sandbox=%s\nStarted. To see its output, read %s\nTo stop it, run: kill %%%d",
		job.ID, backend, job.Log, job.ID)}, nil
}

func (r runner) runToEnd(ctx context.Context, command sandbox.Command, backend string) (tool.Result, error) {
	scope := tool.ScopeOf(ctx)
	output := &commandOutput{keep: scope.Limit, live: scope.Output}
	command.Output = output
	exit, err := r.session.Run(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	output.endLine()

	var notes []string
	if exit.TimedOut {
		notes = append(notes, fmt.Sprintf("Timed out after %g s. Raise timeout (at most %d), or set background: true for a server.",
			command.Timeout.Seconds(), maxRunTimeout))
	}
	if text := output.text(scope.Limit); exit.Code == notExecutable && strings.Contains(text, "Permission denied") {
		notes = append(notes, "The file is not executable. Run it again through its interpreter, as in python3 FILE, node FILE or sh FILE.")
	} else if backend != "none" && !exit.Locked {
		notes = append(notes, denialHint(text, exit.Code != 0, command.Network))
	}
	header, footer := fmt.Sprintf("exit_code=%d sandbox=%s\n", exit.Code, backend), ""
	for _, note := range append(notes, exit.Note) {
		if note != "" {
			footer += "\n[" + note + "]"
		}
	}
	body := output.text(scope.Limit - len(header) - len(footer))
	return tool.Result{
		Text:   strings.TrimRight(header+body, "\n") + footer,
		Failed: exit.Code != 0,
		Exit:   &tool.Exit{Code: exit.Code, Sandbox: backend},
	}, nil
}
