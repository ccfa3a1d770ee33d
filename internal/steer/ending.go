package steer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"miniagentic/agent"
	"miniagentic/internal/edit"
	"miniagentic/internal/record"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// AtEnd runs the check on what the request has done. If it fails, the model is
// told so once, and is then asked for plain code while attempts are left.
func (g *Guide) AtEnd(ctx context.Context, result *agent.Result, mayGoOn bool) (reminder string, err error) {
	t, c := g.task, &g.task.check
	outcome := t.finalOutcome(ctx)
	if left := t.maxAttempts() - 1; !c.met(outcome) && !t.request.Question && t.replies > 0 && ctx.Err() == nil {
		if mayGoOn && !t.reminded && t.attempts != 1 && len(t.changedCode()) > 0 && !t.modelSawFailure {
			t.reminded = true
			return fmt.Sprintf("`%s` fails:\n%s\n\nFix that, then answer the request. If your work is not the cause, say so.",
				c.command, outcome.Excerpt(2*failureShown)), nil
		}
		if t.reminded {
			left--
		}
		if err := t.takeOver(ctx, result, left); err != nil {
			return "", err
		}
		outcome = c.run(ctx)
	}
	if ctx.Err() == nil {
		t.giveVerdict(result, outcome)
	}
	return "", ctx.Err()
}

// finalOutcome returns the check's outcome on the files as they are, or nil if
// there is none, or nothing for it to tell.
func (t *task) finalOutcome(ctx context.Context) *check.Outcome {
	c, changes := &t.check, t.changedCode()
	if c.latest == nil && len(changes) == 0 {
		return nil
	}
	var sources []string
	for _, change := range changes {
		sources = append(sources, change.Path)
	}
	c.choose(ctx, sources, nil)
	c.command = cmp.Or(c.command, c.modelsOwn)
	c.limit = max(c.limit, fullTime)
	outcome := c.run(ctx)
	if outcome != nil && !outcome.Passed && c.first == nil {
		t.learnFirstOutcome(ctx)
	}
	return c.run(ctx)
}

// learnFirstOutcome finds out whether a failure was there before the request,
// by setting the request's changes aside for one run. If they are too many, or
// there is no copy of one, the failure counts as the request's.
func (t *task) learnFirstOutcome(ctx context.Context) {
	const maxSetAside = 50
	c, changes := &t.check, t.project.Files.Changed.All()
	changes = slices.DeleteFunc(changes, func(change record.Change) bool { return change.ByCommand && !locate.IsSource(change.Path) })
	if len(changes) > maxSetAside || slices.Contains(t.project.Files.Changed.Paths(), ".git") {
		return
	}
	outcome, before, after := c.latest, map[string][]byte{}, map[string][]byte{}
	for _, change := range changes {
		var known, readable bool
		before[change.Path], known = t.project.Original(change)
		if after[change.Path], readable = t.content(change.Path); !known || !readable {
			return
		}
	}
	t.notify("Running the check without this request's changes, to see whether it failed before.")
	if t.restore(ctx, before) == nil {
		c.first = c.run(ctx)
	}
	if err := t.restore(ctx, after); err != nil {
		t.notify("Some of this request's changes could not be put back: " + err.Error())
		return
	}
	c.latest, c.current, c.disabled = outcome, true, false
}

// takeOver deals with a check that the model's own way has left failing.
func (t *task) takeOver(ctx context.Context, result *agent.Result, left int) error {
	c := &t.check
	if t.sound != nil && !t.turn.Info().Tools {
		t.notify("The model's later edits broke the check, so they are taken back.")
		result.Text = t.done + "\nThe rest is not done: the edits for it broke the check, and were taken back."
		c.abandoned = c.brokeIt()
		return t.restore(ctx, t.editsSince(t.sound))
	}
	part := slices.IndexFunc(t.left, intent.Part.IsChange)
	if !c.owed || left <= 0 || part < 0 || !t.canEdit() {
		return nil
	}
	// An edit that does nothing for the check may serve another part, and a large one may be nearly right.
	isAlone := len(t.request.Parts) == 1
	tookBack := isAlone && isSmall(t.changedCode()) && !c.latest.Better(*c.first)
	if tookBack {
		t.notify("The model's edits have not helped the check, so they are taken back.")
		if err := t.takeBack(ctx, t.changedCode()); err != nil {
			return err
		}
		c.run(ctx)
	}
	report, done, err := t.attempt(ctx, t.left[part], left, true, result.Text)
	switch {
	case report != "" && !isAlone:
		result.Text = strings.TrimSpace(result.Text + "\n\n" + report)
	case report != "":
		result.Text = report
	case tookBack:
		result.Text = "This is not done: the edits did not make the check any better, and were taken back."
	}
	if done || result.Stop == "" {
		result.Stop = agent.StopAnswer
	}
	return err
}

// editsSince returns what the source files that tools have edited held at an earlier point of the request.
func (t *task) editsSince(earlier []record.Change) map[string][]byte {
	contents := map[string][]byte{}
	for _, change := range t.changedCode() {
		if !change.ByCommand {
			contents[change.Path] = change.Before
		}
	}
	for _, change := range earlier {
		if _, edited := contents[change.Path]; edited {
			contents[change.Path] = change.After
		}
	}
	return contents
}

// isSmall reports whether there are changes, and all are edits of a few lines to files that were there.
func isSmall(changes []record.Change) bool {
	const maxLines = 40
	lines := 0
	for _, change := range changes {
		if change.Before == nil {
			return false
		}
		lines += edit.Compare(string(change.Before), string(change.After)).Added
	}
	return len(changes) > 0 && lines <= maxLines
}

// giveVerdict says how the request really ended, whatever the model claims.
func (t *task) giveVerdict(result *agent.Result, outcome *check.Outcome) {
	c := &t.check
	isUntouched := len(t.project.Files.Changed.All()) == 0 && !t.mayHaveChanged
	if t.refusals > 0 && isUntouched {
		t.notify("None of the model's edits went through.")
	}
	switch {
	case c.abandoned != "":
		result.Check, result.Unmet = agent.CheckFailed, true
		t.notify(c.abandoned)
	case outcome == nil:
	case outcome.Passed:
		result.Check = agent.CheckPassed
		t.notify("The check passed: " + c.command)
		if isUntouched && t.request.AsksForChange() && !t.request.AboutFailure {
			t.notify("No file was changed, so that says nothing of your request.")
		}
	case t.request.Question:
		result.Check, t.failing = agent.CheckFailed, c.command
	case c.met(outcome):
		result.Check = agent.CheckFailed
		t.notify("The check still fails, as it did before this request, for other reasons: " + c.command)
	default:
		result.Check, result.Unmet, t.failing = agent.CheckFailed, true, c.command
		t.notify("The check failed: " + c.command)
	}
}
