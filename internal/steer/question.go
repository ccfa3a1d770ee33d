package steer

import (
	"miniagentic/internal/code"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

// longDefinition is the size in bytes above which writing a definition out takes longer than several attempts should.
const longDefinition = 900

// question is one short message that asks for plain code, and what is needed to read its reply.
type question struct {
	text        string
	temperature float64

	part intent.Part
	// shown are the definitions in the message, the main one first. whole, if set, takes their place.
	shown []locate.Suspect
	whole *locate.File
	// onTopOf is the attempt whose code is shown, if that is not the code in the files.
	onTopOf *proposal
	// anew hides the main definition's body, which the model would copy along with its bug.
	anew bool
	// byLine asks only for the wrong line and its replacement.
	byLine bool
	// passage, if set, is some lines of the main definition, and only their replacement is asked for.
	passage string
	// quoted are the names of tests and their helpers, which the reply may repeat.
	quoted []string
}

// firstQuestion is about the likeliest code, and is yet to be worded.
func (p *plan) firstQuestion() question {
	q := question{part: p.part, whole: p.whole, quoted: p.testNames}
	if p.whole == nil {
		q.shown = p.pages[0]
	}
	return q
}

// nextQuestion asks in a way that differs from the last, since a small model
// that is asked the same again mostly makes the same mistake.
func (a *attempts) nextQuestion() question {
	p := a.plan
	q := p.firstQuestion()
	failure := p.failure
	if a.made > 0 {
		q.temperature = min(0.5+0.1*float64(a.made), 0.9)
	}
	if s := a.setback; s != nil && !s.followed && p.isWorthFollowing(s) {
		q.follow(s.proposal)
		failure, s.followed = &s.failure, true
	} else {
		page := a.nextPage()
		if p.whole == nil {
			q.shown = p.pages[page]
			if a.canTell() && !p.unwritten && p.part.Kind == intent.Fix {
				q.narrow(p.visits[page], p.blamed[q.shown[0].Text])
			}
			q.anew = p.isTimeToStartAnew(q.shown[0], p.visits[page])
		}
		p.visits[page]++
		p.asked++
	}

	q.text = a.word(q, failure)
	return q
}

// narrow spares the model writing out a long definition. It is asked which lines
// are wrong, and then twice more about those alone, since it finds them more often than it mends them.
func (q *question) narrow(visit int, blamed string) {
	switch size := bareSize(q.shown[0]); {
	case size <= longDefinition, size <= shortFile && visit%4 == 3:
	case blamed != "" && visit%4 > 0 && visit%4 < 3:
		q.passage = blamed
	default:
		q.byLine = true
	}
}

// canTell reports whether anything fails that would tell a right change from a wrong one.
func (a *attempts) canTell() bool { return a.plan.failure != nil || a.reproduction != nil }

// nextPage shares the attempts among the pages by their scores. If a wrong
// change would go unnoticed, only the likeliest is tried.
func (a *attempts) nextPage() (best int) {
	p := a.plan
	promise := func(page int) float64 {
		// A long definition has room for more faults, and is read only once if its attempts follow each other.
		inARow := min(1+bareSize(p.pages[page][0])/longDefinition*2, 3)
		return p.pages[page][0].Score / float64(1+p.visits[page]/inARow)
	}
	for page := range p.pages {
		if a.canTell() && promise(page) > promise(best) {
			best = page
		}
	}
	return best
}

// isWorthFollowing reports whether to ask for a failed attempt to be mended. A
// small model mostly does better with a fresh start, unless the fault is a slip
// or the attempt's failure is the only evidence that there is.
func (p *plan) isWorthFollowing(s *setback) bool {
	switch {
	case s.failure.IsEasyToMend(), p.part.New != "":
		return true
	case p.failure == nil:
		return p.part.Kind != intent.Fix
	case p.unwritten:
		return p.asked%2 == 1
	}
	return p.asked%4 == 3
}

// isTimeToStartAnew reports whether to hide a function's body at this visit. A
// function that is written anew keeps only what its documentation and tests
// say, so outside a file that holds little else, mending is tried three times first.
func (p *plan) isTimeToStartAnew(s locate.Suspect, visit int) bool {
	documentation, bare := code.SplitDocumentation(s.File.Path, s.Definition)
	if p.failure == nil || p.unwritten || p.part.New != "" || s.Kind != code.Function || len(bare) > longDefinition {
		return false
	}
	isAlone := len(s.File.Text) <= shortFile && len(s.File.Definitions) <= fewDefinitions
	return visit%2 == 1 && (isAlone || documentation != "" && visit >= 3)
}

// follow makes the question about an attempt's code, in place of the code in the files.
func (q *question) follow(p *proposal) {
	q.onTopOf = p
	if q.whole != nil {
		q.whole = p.files[0]
		return
	}
	q.shown = p.written
}

// maxTokens leaves room for twice the code that is shown, and stops a reply that runs on.
func (q question) maxTokens() int {
	const least, bytesPerToken = 800, 3
	size := 0
	for _, s := range q.shown {
		size += len(s.Text)
	}
	if q.whole != nil {
		size = max(len(q.whole.Text), shortFile)
	}
	return least + 2*size/bytesPerToken
}
