package project

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"

	"miniagentic/internal/record"
	"miniagentic/internal/termtext"
	"miniagentic/internal/undo"
)

// BeginStep opens a request or a shell line: one thing that undo takes back.
// The label is for people, and the note is the caller's own.
func (p *Project) BeginStep(label, note string) {
	p.gate.resetAnswers()
	p.Files.Changed.Reset()
	if p.Undo != nil {
		p.step = p.Undo.Begin(label, note)
		p.takeOverJobs()
	}
}

// EndStep closes the step, and lists the files that differ from when it began.
func (p *Project) EndStep() undo.Outcome {
	defer p.Files.Changed.Reset()
	defer p.gate.resetAnswers()
	changed := p.Files.Changed.Paths()
	if p.step == nil {
		return undo.Outcome{Changed: changed, Lasting: changed}
	}
	// Only the store can tell that one command has taken back the work of another.
	outcome, err := p.endOrHandOver()
	p.step = nil
	if err != nil {
		p.Notices.Report(err)
		return undo.Outcome{Changed: changed, Lasting: changed}
	}
	return outcome
}

// Original returns what a changed file held when the step began, or nil if there
// was no such file. ok is false if a command changed it and undo has no copy.
func (p *Project) Original(change record.Change) (data []byte, ok bool) {
	if !change.ByCommand || p.step == nil {
		return change.Before, !change.ByCommand
	}
	data, err := p.step.Original(change.Path)
	return data, err == nil
}

// beforeWrite keeps the file tools from git's hooks, wherever those are, as the
// sandbox keeps commands. It then saves the path for undo.
func (p *Project) beforeWrite(path string) error {
	if err := p.Shell.CheckWrite(path); err != nil || p.step == nil {
		return err
	}
	return p.step.BeforeWrite(path)
}

func (p *Project) afterWrite(path string) {
	if p.step != nil {
		p.step.AfterWrite(path)
	}
}

// Undoable saves the workspace, protects what that leaves out, calls change, and
// lists the files that it changed outside ignored folders. sandboxed says that
// change works through the sandbox. If saving fails, change is not called.
// Without an undo store the files are not known.
func (p *Project) Undoable(ctx context.Context, sandboxed bool, change func()) (changed []string, err error) {
	if p.step == nil {
		change()
		return nil, nil
	}
	if err := p.save(ctx, p.step, sandboxed); err != nil {
		return nil, err
	}
	change()
	if err = p.step.AfterCommand(); err == nil {
		changed, err = p.step.LastChanged()
	}
	p.Notices.Report(err)
	return changed, nil
}

// keepTakenBack is told of each file that the sandbox takes back. The sandbox
// cannot tell who wrote it, so the user hears of it and can have it again.
func (p *Project) keepTakenBack(path string, mode fs.FileMode, content []byte) {
	if p.Undo == nil {
		return
	}
	if err := p.Undo.Keep(path, mode, content); err != nil {
		p.Notices.Report(err)
		return
	}
	p.Notices.Add(fmt.Sprintf("The sandbox took back a change to %[1]s. If you made it, type /recover %[1]s", p.nameOf(path)))
}

// nameOf words an absolute path for people.
func (p *Project) nameOf(path string) string {
	if name, err := filepath.Rel(p.Workspace.Dir(), path); err == nil {
		path = name
	}
	return termtext.Name(filepath.ToSlash(path))
}
