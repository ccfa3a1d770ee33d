package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/internal/termtext"
)

// rename renames a definition and its uses in one step, with no model. Its
// report is empty if the name is ambiguous, or if the rename broke the check.
func (t *task) rename(ctx context.Context, part intent.Part) (report string, err error) {
	files := t.files()
	mentioning := files.Mentioning(ctx, locate.IsSource, part.From)
	named := files.Find(ctx, part, "", nil).Files
	var symbols []code.Symbol
	for _, name := range mentioning {
		file := files.File(name)
		if file == nil || isTaken(file, part.To) {
			return "", nil
		}
		for _, d := range file.Definitions {
			if d.Name == part.From && !code.IsTest(name) {
				symbols = append(symbols, code.Symbol{Path: file.Path, Definition: d})
			}
		}
	}
	if inNamed := slices.DeleteFunc(slices.Clone(symbols), func(s code.Symbol) bool {
		return !slices.ContainsFunc(named, func(file *locate.File) bool { return file.Path == s.Path })
	}); len(inNamed) > 0 {
		symbols = inNamed
	}
	// Overloads, and a property's getter and setter, are one thing.
	symbols = slices.CompactFunc(symbols, func(a, b code.Symbol) bool { return a.Path == b.Path && a.Owner == b.Owner })
	if len(symbols) != 1 {
		return "", nil
	}

	var p proposal
	var changed []string
	for _, name := range mentioning {
		file := files.File(name)
		if err := p.set(file, code.Rename(file.Path, file.Text, symbols[0], part.To)); err != nil {
			return "", nil //nolint:nilerr // the model's own edit will be told why
		}
	}
	for _, change := range p.changes {
		changed = append(changed, change.Path)
	}
	t.check.choose(ctx, changed, []string{part.From})
	t.check.runFirst(ctx)
	before := t.check.run(ctx)
	if err := t.put(ctx, p.changes); err != nil {
		return "", err
	}
	if now := t.check.run(ctx); ctx.Err() != nil || now != nil && before != nil && now.Worse(*before) {
		t.notify("The rename is taken back, since the check did not bear it out.")
		return "", t.takeBack(ctx, p.changes)
	}
	t.renamed = append(t.renamed, part.From)
	return fmt.Sprintf("Renamed `%s` to `%s` in %s.", part.From, part.To, termtext.List(changed, 8)), nil
}

// isTaken reports whether a file already uses a name for something of its own, as opposed to after a dot.
func isTaken(file *locate.File, name string) bool {
	return slices.Contains(code.Identifiers(file.Path, strings.ReplaceAll(file.Text, "."+name, ".")), name)
}

// leavesWorkForTools reports whether a model with tools should follow a rename up:
// the request may say more than was understood, or the documentation hold the old name.
func (t *task) leavesWorkForTools(ctx context.Context) bool {
	return t.turn.Info().Tools && (!t.request.Brief || len(t.files().Mentioning(ctx, nil, t.renamed...)) > 0)
}
