package steer

import (
	"context"
	"slices"
	"strings"

	"miniagentic/internal/project"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/example"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
	"miniagentic/internal/toolbox"
)

// reproduction is an example from the request that shows its bug, where no test does.
type reproduction struct {
	*example.Example
	// before is what it gave on the code as it was.
	before example.Results
}

// reproduce returns nil unless the plan has only the request's example to go by, and that shows the bug.
func (t *task) reproduce(ctx context.Context, p *plan) *reproduction {
	if _, canRun := t.project.BuiltIn("run"); !canRun || t.request.NoCheck || t.check.refused || p.failure != nil || p.part.Kind != intent.Fix {
		return nil
	}
	if e := example.In(p.part.Text, p.Suspects); e != nil {
		if results := t.runExample(ctx, e); e.ShowsTheBug(results) {
			p.keepPagesReachedFrom(strings.Join(e.Calls, "\n"))
			return &reproduction{e, results}
		}
	}
	return nil
}

// keepPagesReachedFrom drops the pages, after the first, whose code cannot affect some calls.
func (p *plan) keepPagesReachedFrom(calls string) {
	var kept [][]locate.Suspect
	reached := calls
	for i, page := range p.pages {
		if i == 0 || slices.Contains(intent.Identifiers(reached), page[0].Name) {
			kept = append(kept, page)
			for _, s := range page {
				reached += "\n" + s.Text
			}
		}
	}
	p.pages = kept
}

// runExample returns nil if the example was not allowed to run, or did not get to its end.
func (t *task) runExample(ctx context.Context, e *example.Example) example.Results {
	run, _ := t.project.BuiltIn("run")
	command := e.Command(check.Project{Read: t.files().Text})
	result, err := t.turn.Call(project.AsCheck(ctx), run, toolbox.RunArgs{Command: command, Timeout: brokenTime.Seconds()})
	if err != nil || len(result.Secrets) > 0 {
		return nil
	}
	return e.Read(result.Text)
}

// mendsExample reports whether the files as they are have mended the reproduction, if there is one.
func (a *attempts) mendsExample(ctx context.Context) bool {
	r := a.reproduction
	return r == nil || r.IsMended(r.before, a.runExample(ctx, r.Example))
}
