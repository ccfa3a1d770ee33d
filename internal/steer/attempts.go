package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/llm"
)

// maxFruitless is how many replies in a row may hold no usable change before a
// part that no failing check vouches for is left to the loop.
const maxFruitless = 3

// attempts is the work on one part of a request: ask for code, put it in, check
// it, and take it back unless the check has improved.
type attempts struct {
	*task
	part intent.Part
	// last is true if no other part follows, so that all that is owed is due now.
	last         bool
	plan         *plan
	reproduction *reproduction // nil if there is none

	made  int
	tried map[string]bool
	// setback is the newest attempt that was taken back.
	setback *setback
	// kept are the proposals that are in the files.
	kept []*proposal
	// keptAt is the attempt that was kept last, and shelved a partial fix that has been set aside.
	keptAt  int
	shelved []*proposal
}

type setback struct {
	*proposal
	failure check.Outcome
	// followed is true once the model has been asked to mend it.
	followed bool
}

// attempt makes at most limit attempts at a part. Its report is empty if the
// part does not lend itself to this way of working. If the model has already
// said what it would do, the code in that answer is tried first.
func (t *task) attempt(ctx context.Context, part intent.Part, limit int, last bool, answer string) (report string, done bool, err error) {
	a := &attempts{task: t, part: part, last: last, tried: map[string]bool{}}
	if a.plan = t.planFor(ctx, part); a.plan == nil {
		return "", false, nil
	}
	a.reproduction = t.reproduce(ctx, a.plan)
	if p, err := a.readReply(ctx, a.plan.firstQuestion(), answer); err == nil {
		if done, err = a.try(ctx, p); err != nil {
			return "", false, err
		}
	}
	for fruitless := 0; a.made < limit && !done; {
		if err := a.leaveDeadEnd(ctx); err != nil {
			return "", false, err
		}
		q := a.nextQuestion()
		if a.made++; a.made > 1 {
			t.notify(fmt.Sprintf("Attempt %d of %d.", a.made, limit))
		}
		p, err := a.propose(ctx, q)
		switch {
		case errors.As(err, new(unusable)):
			t.notify(err.Error())
			if fruitless++; !a.canTell() && a.setback == nil && (fruitless == maxFruitless || a.made == limit) {
				return "", false, nil
			}
			continue
		case err != nil:
			return "", false, err
		}
		fruitless = 0
		if done, err = a.try(ctx, p); err != nil {
			return "", false, err
		}
	}
	if !done && len(a.kept) == 0 {
		for _, p := range a.shelved {
			if err := t.put(ctx, p.changes); err != nil {
				return "", false, err
			}
		}
		a.kept = a.shelved
	}
	return a.report(done), done, nil
}

// leaveDeadEnd starts again from the original code, once, if a partial fix has
// led no further. It may have hidden the real fault. If nothing better is found, it is put back.
func (a *attempts) leaveDeadEnd(ctx context.Context) error {
	const patience = 2 // attempts
	if len(a.kept) == 0 || a.shelved != nil || a.part.Kind != intent.Fix || a.made-a.keptAt < patience {
		return nil
	}
	a.notify("That has led no further, so the next attempt starts from the code as it was.")
	for _, p := range slices.Backward(a.kept) {
		if err := a.takeBack(ctx, p.changes); err != nil {
			return err
		}
	}
	a.shelved, a.kept, a.setback = a.kept, nil, nil
	a.check.run(ctx)
	a.plan = cmp.Or(a.planFor(ctx, a.part), a.plan)
	return ctx.Err()
}

// unusable says why a reply gave nothing to try.
type unusable string

func (u unusable) Error() string { return string(u) }

// propose asks the model, and works out the change that its reply stands for.
func (a *attempts) propose(ctx context.Context, q question) (*proposal, error) {
	info := a.turn.Info()
	req := llm.Request{System: a.conventions(), Messages: []llm.Message{llm.UserText(q.text)}}
	if !info.Hosted {
		req.Temperature = q.temperature
		if !info.Thinking {
			req.MaxTokens = q.maxTokens()
		}
	}
	// Small models go on to explain their code at length, which takes as long again.
	reply, err := a.turn.Ask(ctx, req, func(text string) bool { return !info.Hosted && q.isAnswered(text) })
	if llm.IsKind(err, llm.Malformed) {
		return nil, unusable("The reply ran away.")
	} else if err != nil {
		return nil, err
	}
	return a.readReply(ctx, q, reply)
}

func (a *attempts) readReply(ctx context.Context, q question, reply string) (*proposal, error) {
	if blocks, _ := q.blocksOf(reply); q.byLine && len(blocks) > 0 && q.isQuotation(blocks[0]) {
		a.plan.blamed[q.shown[0].Text] = blocks[0].Text
	}
	p, err := q.read(reply)
	if err == nil && q.whole == nil {
		err = a.export(ctx, p, q.shown[0])
	}
	if err != nil {
		return nil, err
	}
	if q.anew && a.part.Kind == intent.Fix {
		p.reason = "It was written anew, so look for what the tests do not cover."
	}
	if a.tried[p.key()] {
		return nil, unusable("That change has been tried.")
	}
	return p, a.vet(ctx, p)
}

// try puts a proposal in and checks it. It is kept if the part is done, or if
// fewer tests fail than before. A cancelled check keeps nothing.
func (a *attempts) try(ctx context.Context, p *proposal) (done bool, err error) {
	c := &a.check
	before, wasCurrent := c.latest, c.current
	if err := a.put(ctx, p.changes); err != nil {
		return false, err
	}
	now := c.run(ctx)
	switch {
	case ctx.Err() != nil:
	case now == nil || a.isDone(before, now):
		if a.mendsExample(ctx) {
			a.kept = append(a.kept, p)
			return true, nil
		}
		a.notify("Your example still goes wrong, so that change is taken back.")
		a.tried[p.key()] = true
	case a.plan.failure != nil && now.Better(*before):
		a.notify("The check still fails, but less, so that change is kept.")
		a.kept, a.keptAt, a.setback, a.tried[p.key()] = append(a.kept, p), a.made, nil, true
		if next := a.planFor(ctx, a.part); next != nil {
			a.plan = next
			return false, nil
		}
		return true, nil // what still fails leads nowhere, and the ending will say so
	default:
		a.notify("The check is no better, so that change is taken back.")
		a.setback = &setback{p, *now, p.mendsAnother && a.plan.failure != nil}
		// If the check has never finished, it may only be slow, and it has more time next.
		a.tried[p.key()] = !now.TimedOut || before == nil || !before.TimedOut
	}
	err = a.takeBack(ctx, p.changes)
	c.latest, c.current = before, wasCurrent && err == nil
	return false, errors.Join(ctx.Err(), err)
}

func (a *attempts) isDone(before, now *check.Outcome) bool {
	switch {
	case now.Passed:
		return true
	case before == nil:
		return false
	case a.plan.failure != nil && a.last:
		return a.check.met(now)
	case a.plan.failure != nil && a.part.Kind == intent.Fix:
		return now.Better(*before)
	}
	// Tests that a later part is to bring up to date may fail meanwhile.
	return !now.Worse(*before) || a.request.MayChangeTests && !a.last && !now.Broken
}

// conventions returns the AGENTS.md files, if they are short enough to be read at every attempt.
func (t *task) conventions() string {
	const limit = 2000 // bytes
	text := t.project.AgentsFiles()
	if len(text) > limit {
		text = text[:strings.LastIndexByte(text[:limit], '\n')+1]
	}
	return text
}

// report says what was done. It takes the model's word only for why.
func (a *attempts) report(done bool) string {
	var sentences []string
	for _, p := range a.kept {
		sentences = append(sentences, p.summary...)
	}
	slices.Sort(sentences)
	sentences = slices.Compact(sentences)
	switch {
	case done:
		return strings.TrimSpace(strings.Join(sentences, " ") + " " + a.kept[len(a.kept)-1].reason)
	case len(a.kept) > 0:
		return fmt.Sprintf("This is only partly done, after %s. %s", a.tally(), strings.Join(sentences, " "))
	case a.reproduction != nil:
		a.check.abandoned = "The example in the request still goes wrong."
		return fmt.Sprintf("This is not done: in %s, no change mended your example and passed the check, so the code is as it was.\n%s",
			a.tally(), fenced("", a.reproduction.Describe(a.reproduction.before)))
	case a.plan.failure == nil && a.setback != nil:
		a.check.abandoned = a.check.brokeIt()
		return fmt.Sprintf("This is not done: in %s, every change broke the check and was taken back. The last one gave:\n%s",
			a.tally(), fenced("", a.setback.failure.Excerpt(failureShown)))
	}
	return fmt.Sprintf("This is not done: in %s, nothing made the check any better, so the code is as it was.", a.tally())
}

func (a *attempts) tally() string {
	if a.made == 1 {
		return "1 attempt"
	}
	return fmt.Sprint(a.made, " attempts")
}
