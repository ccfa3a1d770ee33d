package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/check"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// evidence is what is known about a part of a request before any model is asked.
type evidence struct {
	locate.Findings
	// failure is the check's, if it fails for a reason that concerns this part.
	failure *check.Outcome
}

// gather finds the code that a part is about. If run is true, it runs the check
// first, and then follows the failure too.
func (t *task) gather(ctx context.Context, part intent.Part, run bool) evidence {
	own := t.files().Find(ctx, part, "", nil)
	c := &t.check
	if run && isAboutCode(part, own) {
		sources, names := subjectsOf(own)
		c.choose(ctx, sources, append(names, part.Names...))
		c.runFirst(ctx)
	}
	if !c.current || c.latest == nil || c.latest.Passed || c.latest.Unavailable {
		return evidence{Findings: own}
	}

	found := t.files().Find(ctx, part, c.command, c.latest)
	concerned := testsConcerning(part, own, found, *c.latest)
	if !t.request.AboutFailure && len(concerned) == 0 && !failsInSubject(part, own, found, *c.latest) {
		return evidence{Findings: own}
	}
	if !c.owed && c.first != nil && !c.first.Passed && !t.request.Question {
		c.owed = true
		namesATest := slices.ContainsFunc(part.Names, func(name string) bool { return strings.HasPrefix(strings.ToLower(name), "test") })
		if !c.first.Broken && (!t.request.AboutFailure || namesATest) {
			c.owedTests = concerned
		}
	}
	return evidence{found, c.latest}
}

// isAboutCode is false for a request that names only prose or settings.
func isAboutCode(part intent.Part, own locate.Findings) bool {
	if len(part.Paths) > 0 {
		return slices.ContainsFunc(part.Paths, func(name string) bool { return code.Language(name) != "" || !strings.Contains(name, ".") })
	}
	return !part.AboutProse && (len(own.Suspects) > 0 || part.New != "" || part.Kind == intent.Fix)
}

// subjectsOf lists the files and the definitions that a request most likely means.
func subjectsOf(own locate.Findings) (sources, names []string) {
	for _, file := range own.Files {
		sources = append(sources, file.Path)
	}
	for _, s := range leading(own.Suspects) {
		sources, names = append(sources, s.File.Path), append(names, s.Name)
	}
	return sources, names
}

// leading returns the suspects that come close to the first.
func leading(suspects []locate.Suspect) []locate.Suspect {
	const most = 3
	n := 0
	for n < min(len(suspects), most) && suspects[n].Score >= suspects[0].Score*0.6 {
		n++
	}
	return suspects[:n]
}

// testsConcerning lists the failing tests that bear or use a name from the request.
func testsConcerning(part intent.Part, own, found locate.Findings, failure check.Outcome) (tests []string) {
	names := slices.Clone(part.Names)
	for _, s := range leading(own.Suspects) {
		names = append(names, s.Name)
	}
	for _, failing := range failure.Failing {
		words := intent.Identifiers(failing)
		for _, test := range found.Tests {
			if slices.Contains(words, test.Name) {
				words = append(words, code.Identifiers(test.File.Path, test.Text)...)
			}
		}
		if slices.ContainsFunc(names, func(name string) bool { return len(name) > 2 && slices.Contains(words, name) }) {
			tests = append(tests, failing)
		}
	}
	return tests
}

// failsInSubject reports whether a failure leads to the code that a part is about.
func failsInSubject(part intent.Part, own, found locate.Findings, failure check.Outcome) bool {
	if printed := intent.Identifiers(failure.Output); part.New != "" {
		return slices.Contains(printed, part.New)
	} else if failure.Broken && slices.ContainsFunc(part.Names, func(name string) bool { return slices.Contains(printed, name) }) {
		return true
	}
	if part.Kind != intent.Fix && len(failure.Failing) > 0 && len(own.Files) == 0 {
		return false
	}
	subjects := leading(own.Suspects)
	return slices.ContainsFunc(found.Suspects, func(s locate.Suspect) bool {
		return s.Implicated && (len(subjects) == 0 || slices.ContainsFunc(subjects, func(subject locate.Suspect) bool {
			return subject.File == s.File && subject.First == s.First
		}))
	})
}

// Sizes in bytes.
const (
	evidenceCode = 3000
	failureShown = 500
	testShown    = 400
)

// attachEvidence gives a model that works with tools what it would otherwise spend rounds on.
func (t *task) attachEvidence(ctx context.Context, part intent.Part) {
	if part.Kind == intent.Other && !t.request.Question || len(part.Names) == 0 && part.Kind != intent.Fix && t.check.latest == nil {
		return
	}
	e := t.gather(ctx, part, part.Kind == intent.Fix || part.Kind == intent.Change && t.check.given)
	t.guardTests(e)
	t.canTakeOver = t.check.owed && !t.turn.Info().Hosted && t.canEdit() && len(t.request.Parts) == 1 && t.turn.Info().Tools && t.planFor(ctx, part) != nil

	var sections []string
	if e.failure != nil {
		sections = append(sections, fmt.Sprintf("`%s` fails:\n%s", t.check.command, e.failure.Excerpt(2*failureShown)))
	} else if t.check.current && t.check.latest != nil && t.check.latest.Passed {
		sections = append(sections, fmt.Sprintf("`%s` passes at present.", t.check.command))
	}
	room := evidenceCode
	for _, s := range leading(e.Suspects) {
		if !s.Named && !s.Implicated {
			continue
		}
		where := fmt.Sprintf("%s is defined in %s, lines %d-%d", s.Name, s.File.Path, s.First, s.Last)
		if room -= len(s.Text); room >= 0 {
			where += ":\n" + fenced(s.File.Path, s.Text)
		}
		sections, t.mentioned = append(sections, where), append(t.mentioned, s.File.Path)
	}
	if len(sections) > 0 {
		t.turn.Attach(strings.Join(sections, "\n\n"))
	}
}
