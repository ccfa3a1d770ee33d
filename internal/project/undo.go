package project

import (
	"context"

	"miniagentic/internal/record"
	"miniagentic/tool"
)

// BeginStep opens a request or a shell line: one thing that undo takes back.
// The label is for people, and the note is the caller's own.
func (p *Project) BeginStep(label, note string) {
	p.gate.resetAnswers()
	p.Files.Changed.Reset()
	if p.Undo != nil {
		p.step = p.Undo.Begin(label, note)
	}
}

// EndStep closes the step, and lists the files that differ from when it began.
func (p *Project) EndStep() []string {
	defer p.Files.Changed.Reset()
	defer p.gate.resetAnswers()
	changed := p.Files.Changed.Paths()
	if p.step == nil {
		return changed
	}
	// Only the store can tell that one command has taken back the work of another.
	net, err := p.step.End()
	p.step = nil
	if err != nil {
		p.Notices.Report(err)
		return changed
	}
	return net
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

// Undoable saves the workspace, says what that leaves out, calls change, and
// lists the files that it changed. If saving fails, change is not called.
// Without an undo store the files are not known.
func (p *Project) Undoable(ctx context.Context, change func()) (changed []string, err error) {
	if p.step == nil {
		change()
		return nil, nil
	}
	uncovered, err := p.step.BeforeCommand(ctx)
	if err != nil {
		return nil, err
	}
	for _, sentence := range uncovered {
		tool.ScopeOf(ctx).Notify(sentence)
	}
	change()
	if err = p.step.AfterCommand(); err == nil {
		changed, err = p.step.LastChanged()
	}
	p.Notices.Report(err)
	return changed, nil
}
