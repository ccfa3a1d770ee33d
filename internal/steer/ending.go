package steer

import (
	"context"
	"fmt"
	"slices"

	"miniagentic/agent"
	"miniagentic/internal/record"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// AtEnd runs the check on what the request has done. While it fails and attempts
// are left, the model is told so once, and then asked for plain code.
func (g *Guide) AtEnd(ctx context.Context, result *agent.Result, mayGoOn bool) (reminder string, err error) {
	t, c := g.task, &g.task.check
	outcome := t.finalOutcome(ctx)
	if left := t.maxAttempts() - 1; !c.met(outcome) && !t.request.Question && t.modelWorked && left > 0 && ctx.Err() == nil {
		if mayGoOn && !t.reminded && len(t.changedCode()) > 0 && !t.modelSawFailure {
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
	c.limit = max(c.limit, fullTime)
	outcome := c.run(ctx)
	if outcome != nil && !outcome.Passed && c.first == nil {
		t.learnFirstOutcome(ctx)
	}
	return c.run(ctx)
}

// learnFirstOutcome finds out whether a failure was there before the request,
// by setting the request's edits aside for one run. What commands have changed
// cannot be set aside, and then a failure is the request's if it points to that.
func (t *task) learnFirstOutcome(ctx context.Context) {
	c, changes := &t.check, t.project.Files.Changed.All()
	outcome := c.latest
	if slices.ContainsFunc(t.changedCode(), func(change record.Change) bool { return change.ByCommand }) {
		found := t.files().Find(ctx, t.request.Parts[0], c.command, *outcome)
		if !outcome.Broken && !slices.ContainsFunc(changes, func(change record.Change) bool {
			return slices.ContainsFunc(found.Suspects, func(s locate.Suspect) bool { return s.Implicated && s.File.Path == change.Path })
		}) {
			c.first = outcome
		}
		return
	}
	if changes = slices.DeleteFunc(changes, func(change record.Change) bool { return change.ByCommand }); len(changes) == 0 {
		c.first = outcome
		return
	}
	t.notify("Running the check without this request's edits, to see whether it failed before.")
	var aside []record.Change
	for _, change := range changes {
		if t.takeBack(ctx, []record.Change{change}) == nil {
			aside = append(aside, change.Reversed())
		}
	}
	first := c.run(ctx)
	t.project.Notices.Report(t.takeBack(ctx, aside))
	c.first, c.latest, c.current, c.off = first, outcome, true, false
}

// takeOver makes focused attempts at a check that the model's own way has left failing.
func (t *task) takeOver(ctx context.Context, result *agent.Result, left int) error {
	c, parts := &t.check, t.request.Parts
	part := slices.IndexFunc(t.left, intent.Part.IsChange)
	if !c.owed || left <= 0 || part < 0 || !t.canEdit() {
		return nil
	}
	// In a request of several parts, an edit that does nothing for the check may serve another.
	own := slices.DeleteFunc(t.changedCode(), func(change record.Change) bool { return change.ByCommand })
	tookBack := len(parts) == 1 && len(own) > 0 && !c.latest.Better(*c.first)
	if tookBack {
		t.notify("The model's edits have not helped the check, so they are taken back.")
		if err := t.takeBack(ctx, own); err != nil {
			return err
		}
		c.run(ctx)
	}
	report, done, err := t.attempt(ctx, t.left[part], left, true)
	switch {
	case report != "" && len(parts) > 1:
		result.Text += "\n\n" + report
	case report != "":
		result.Text = report
	case tookBack:
		result.Text = "This is not done: the edits did not make the check any better, and were taken back."
	}
	if done {
		result.Stop = agent.StopAnswer
	}
	return err
}

// giveVerdict says how the request really ended, whatever the model claims.
func (t *task) giveVerdict(result *agent.Result, outcome *check.Outcome) {
	c := &t.check
	if t.refusals > 0 && len(t.project.Files.Changed.All()) == 0 && !t.mayHaveChanged {
		t.notify("None of the model's edits went through.")
	}
	switch {
	case outcome == nil:
	case c.abandoned:
		result.Check, result.Unmet = agent.CheckFailed, true
		t.notify("The check failed after every attempt: " + c.command)
	case outcome.Passed:
		result.Check = agent.CheckPassed
		t.notify("The check passed: " + c.command)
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
