package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"miniagentic/internal/sandbox"
	"miniagentic/llm"
	"miniagentic/tool"
)

// The timeouts of a command, in seconds.
const (
	defaultRunTimeout = 120
	maxRunTimeout     = 600
)

// notExecutable is the shell's status for a file that it found but could not run.
const notExecutable = 126

// RunOptions is what the run tool needs.
type RunOptions struct {
	Session *sandbox.Session
	// Approve decides whether a command runs, and whether it has the network.
	// Its error is returned as it is. Nil allows every command, without the network.
	Approve func(ctx context.Context, command string, network bool) (withNetwork bool, err error)
	// Around, if set, is called with the approved command, and must run it or fail.
	Around func(ctx context.Context, run func()) error
}

type runArgs struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"seconds, default 120"`
	Background bool    `json:"background,omitempty" jsonschema:"for servers"`
	Network    bool    `json:"network,omitempty" jsonschema:"needs the internet"`
}

// Run returns the tool that runs shell commands.
func Run(options RunOptions) tool.Tool {
	var anyFailed atomic.Bool
	run := tool.New("run", "Run a shell command in the workspace. cd does not last.", tool.Executes,
		func(ctx context.Context, in runArgs) (tool.Result, error) {
			result, err := options.call(ctx, in)
			anyFailed.CompareAndSwap(false, result.Failed)
			return result, err
		})
	// Small models fill in whatever a grammar allows, so options wait until a failure may call for one.
	run.Narrow = func() llm.Narrowing {
		if anyFailed.Load() {
			return nil
		}
		return llm.Narrowing{{"timeout": llm.Absent, "background": llm.Absent, "network": llm.Absent}}
	}
	var calls atomic.Int64
	run.Fingerprint = func(json.RawMessage) string {
		jobs := options.Session.Jobs()
		if slices.ContainsFunc(jobs, func(job sandbox.Job) bool { return job.Running }) {
			return fmt.Sprint("live ", calls.Add(1))
		}
		return ""
	}
	return run
}

// stopRequest matches how a shell would stop a job. No command's shell knows
// the session's jobs, so the tool answers for it.
var stopRequest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*kill\s+(?:-\w+\s+)?%(\d{1,9})\s*(?:$|(?:&&|;|\n)((?s:.*)))`)
})

func (o RunOptions) call(ctx context.Context, in runArgs) (result tool.Result, err error) {
	if strings.TrimSpace(in.Command) == "" {
		return result, errors.New("command is empty: give a shell command")
	}
	backend, err := o.Session.Backend(ctx)
	if err != nil {
		return result, err
	}
	if match := stopRequest().FindStringSubmatch(in.Command); match != nil {
		id, _ := strconv.Atoi(match[1]) // nine digits at most
		if err := o.Session.Stop(id); err != nil {
			return result, err
		}
		if in.Command = strings.TrimSpace(match[2]); in.Command == "" {
			return tool.Result{Text: fmt.Sprintf("exit_code=0 sandbox=%s\nJob %d has ended.", backend, id)}, nil
		}
		return o.call(ctx, in)
	}

	command := sandbox.Command{Line: in.Command}
	if o.Approve != nil {
		if command.Network, err = o.Approve(ctx, in.Command, in.Network); err != nil {
			return result, err
		}
	}
	run := func() {
		if in.Background {
			result, err = o.startJob(ctx, command, backend)
			return
		}
		seconds := min(cmp.Or(max(in.Timeout, 0), defaultRunTimeout), maxRunTimeout)
		command.Timeout = max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
		result, err = o.runToEnd(ctx, command, backend)
	}
	if o.Around == nil {
		run()
	} else if aroundErr := o.Around(ctx, run); aroundErr != nil {
		if result.Text == "" {
			return result, cmp.Or(err, aroundErr)
		}
		// The command has run, so the model must still learn how it went.
		result.Text += fmt.Sprintf("\n[%v]", aroundErr)
	}
	return result, err
}

func (o RunOptions) startJob(ctx context.Context, command sandbox.Command, backend string) (tool.Result, error) {
	job, err := o.Session.Start(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: fmt.Sprintf("job=%d sandbox=%s\nStarted. To see its output, read %s\nTo stop it, run: kill %%%d",
		job.ID, backend, job.Log, job.ID)}, nil
}

func (o RunOptions) runToEnd(ctx context.Context, command sandbox.Command, backend string) (tool.Result, error) {
	scope := tool.ScopeOf(ctx)
	output := &commandOutput{keep: scope.Limit, live: scope.Output}
	command.Output = output
	exit, err := o.Session.Run(ctx, command)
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
	} else if backend != "none" {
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
