package miniagentic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"miniagentic/internal/repair"
	"miniagentic/internal/sandbox"
	"miniagentic/internal/undo"
	"miniagentic/tool"
)

var errReadOnly = errors.New("refused in read-only mode")

// Tools returns the tools that the model is offered. Those of MCP servers join
// them at a conversation's first request.
func (a *Agent) Tools() tool.Set {
	if a.conversation.loop.System != "" {
		return slices.Clone(a.conversation.loop.Tools)
	}
	return slices.Clone(a.project.Tools)
}

// Call runs one tool without a model, under the same cage, approval, sandbox
// and undo. args is anything that encodes as the tool's JSON arguments.
func (a *Agent) Call(ctx context.Context, name string, args any) (tool.Result, error) {
	t, ok := a.Tools().Find(name)
	if !ok {
		return tool.Result{}, a.Tools().Missing(name)
	}
	encoded, err := json.Marshal(args)
	if err == nil {
		encoded, err = repair.Fit(tool.Set{t}.Specs()[0], encoded)
	}
	if err != nil {
		return tool.Result{}, err
	}
	defer a.beginStep(name, false)()
	return t.Call(ctx, encoded)
}

// ShellLine is a command that comes from the user, not from the model.
type ShellLine struct {
	Command string
	// Attended says that a person typed it at a terminal. It then has the
	// network; otherwise it has what Options.Yes would give.
	Attended bool
	// Output takes both of the command's streams.
	Output io.Writer
	// Notify, if set, hears what could not be saved for undo.
	Notify func(string)
}

// Shell runs a line unasked in the sandbox, and returns its exit code.
func (a *Agent) Shell(ctx context.Context, line ShellLine) (code int, err error) {
	backend, err := a.Sandbox(ctx)
	if err != nil {
		return 0, err
	}
	if err := a.project.CheckUnattended(backend); err != nil && !line.Attended && !a.opts.ReadOnly {
		return 0, err
	}
	var exit sandbox.Exit
	command := sandbox.Command{Line: line.Command, Network: line.Attended || a.opts.AllowNetwork, Output: line.Output}
	unsaved := a.undoable(ctx, line.Command, true, line.Notify, func() { exit, err = a.project.Shell.Run(ctx, command) })
	if exit.Note != "" && line.Notify != nil {
		line.Notify(exit.Note)
	}
	if err = cmp.Or(err, unsaved); err == nil {
		a.conversation.guide.UserRan(line.Command, exit.Code)
	}
	return exit.Code, err
}

// Undoable calls change, and makes whatever that does to the workspace one step
// for [Agent.Undo]. notify, if set, hears what could not be saved.
func (a *Agent) Undoable(ctx context.Context, label string, notify func(string), change func()) error {
	return a.undoable(ctx, label, false, notify, change)
}

func (a *Agent) undoable(ctx context.Context, label string, sandboxed bool, notify func(string), change func()) error {
	if a.opts.ReadOnly {
		return errReadOnly
	}
	ctx = tool.WithScope(ctx, tool.Scope{Notify: notify})
	finish := a.beginStep(label, false)
	if _, err := a.project.Undoable(ctx, sandboxed, change); err != nil && ctx.Err() == nil {
		// The user may be trying to free the disk.
		tool.ScopeOf(ctx).Notify(err.Error() + ". This cannot be undone.")
		change()
	}
	if lasting := finish().Lasting; len(lasting) > 0 {
		a.project.Notices.Add(undo.DescribeLasting(lasting))
	}
	for _, text := range a.project.Notices.Take() {
		tool.ScopeOf(ctx).Notify(text)
	}
	return ctx.Err()
}

// Sandbox names the backend that confines commands, or "none". The first call finds one by trying it.
func (a *Agent) Sandbox(ctx context.Context) (string, error) { return a.project.Shell.Backend(ctx) }

// Job is a command that the model started in the background.
type Job struct {
	ID      int
	Command string
	// Log is the file that holds its newest output.
	Log     string
	Running bool
	// Code is its exit code, once it has ended.
	Code int
}

// Jobs lists the background commands, oldest first.
func (a *Agent) Jobs() []Job {
	var jobs []Job
	for _, job := range a.project.Shell.Jobs() {
		jobs = append(jobs, Job{job.ID, job.Line, job.Log, job.Running, job.Code})
	}
	return jobs
}

// StopJob ends a background command and all that it started.
func (a *Agent) StopJob(id int) error { return a.project.Shell.Stop(id) }
