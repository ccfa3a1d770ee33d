package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"miniagentic/internal/sandbox"
	"miniagentic/internal/termtext"
	"miniagentic/internal/undo"
	"miniagentic/tool"
)

// save captures the workspace before a command. What undo cannot save is locked
// in the sandbox or, where that cannot be done, linked against deletion.
func (p *Project) save(ctx context.Context, step *undo.Step, sandboxed bool) error {
	unsaved, err := step.BeforeCommand(ctx)
	if err != nil {
		return err
	}
	unsaved = p.notUnlocked(unsaved)
	if !p.canLock(ctx, sandboxed) {
		p.tellOnce(ctx, unsaved, "Undo has no copy of %s (%s), which cannot be made read-only here. A change there may be for good.")
		return step.Link(unsaved)
	}
	p.tellOnce(ctx, unsaved, "Undo has no copy of %s (%s), so commands may only read there. To allow changes, "+sandbox.HowToUnlock+".")
	paths := make([]string, len(unsaved))
	for i, item := range unsaved {
		paths[i] = item.Path
	}
	p.Shell.Lock(paths)
	return nil
}

// unprotected names what a command could change for good, so that the user
// knows before being asked about it.
func (p *Project) unprotected(ctx context.Context, sandboxed bool) (names []string) {
	if p.step == nil || p.canLock(ctx, sandboxed) {
		return nil
	}
	unsaved, _ := p.step.Foresee(ctx) // after a failure to save, the command does not run
	for _, item := range p.notUnlocked(unsaved) {
		names = append(names, p.nameOf(item.Path))
	}
	return names
}

func (p *Project) canLock(ctx context.Context, sandboxed bool) bool {
	if !sandboxed {
		return false
	}
	backend, err := p.Shell.Backend(ctx)
	return err == nil && sandbox.CanLock(backend)
}

func (p *Project) notUnlocked(unsaved []undo.Unsaved) []undo.Unsaved {
	return slices.DeleteFunc(unsaved, func(item undo.Unsaved) bool { return p.Shell.IsUnlocked(item.Path) })
}

// tellOnce notifies the user of the paths that the sentence has not been said
// of before. It takes their names and a reason.
func (p *Project) tellOnce(ctx context.Context, unsaved []undo.Unsaved, sentence string) {
	byReason := map[string][]string{}
	for _, item := range unsaved {
		if news := [2]string{sentence, item.Path}; !p.told[news] {
			p.told[news], byReason[item.Reason] = true, append(byReason[item.Reason], p.nameOf(item.Path))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		tool.ScopeOf(ctx).Notify(fmt.Sprintf(sentence, termtext.List(byReason[reason], 3), reason))
	}
}
