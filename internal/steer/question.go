package steer

import (
	"os"
	"strings"

	"miniagentic/internal/code"
	"miniagentic/internal/steer/intent"
	"miniagentic/internal/steer/locate"
)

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
	angle   angle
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
	failure, page := p.failure, 0
	if a.made > 0 {
		q.temperature = min(0.5+0.1*float64(a.made), 0.9)
	}
	if s := a.setback; s != nil && !s.followed && !off("follow") && (s.failure.IsEasyToMend() || p.failure == nil && p.part.Kind != intent.Fix || p.part.New != "" || p.unwritten && p.asked%2 == 1 || p.asked%4 == 3) {
		// The newest failure is worth showing where it is easy to mend, and now and then anyway.
		q.follow(s.proposal)
		failure, s.followed = &s.failure, true
	} else {
		if len(p.pages) > 1 && p.asked%2 == 1 && p.failure != nil { // the likeliest page gets every other turn
			page = 1 + p.asked/2%(len(p.pages)-1)
		}
		if p.whole == nil {
			q.shown = p.pages[page]
			q.angle = p.angleFor(q.shown[0], p.visits[page])
		}
		p.visits[page]++
		p.asked++
	}

	q.text = a.word(q, failure)
	return q
}

func off(name string) bool { return strings.Contains(os.Getenv("OFF"), name) } // TUNING

// angle is a way of asking about a definition.
type angle int

const (
	// mend shows the definition and its failure, and asks for all of it.
	mend angle = iota
	// anew hides the body, which the model would copy along with its bug.
	anew
	// oneLine asks only for the wrong line and its replacement, which takes a fraction of the time.
	oneLine
)

// angleFor chooses the angle of a visit to a definition. A function that is
// written anew keeps only what its documentation and tests say, so outside a
// file that holds little else, mending is tried three times first.
func (p *plan) angleFor(s locate.Suspect, visit int) angle {
	const short = 900 // bytes
	if p.failure == nil && p.part.Kind == intent.Fix && visit > 0 {
		return oneLine
	}
	if p.failure == nil || p.unwritten || p.part.New != "" || s.Kind != code.Function {
		return mend
	}
	documentation, bare := code.SplitDocumentation(s.File.Path, s.Definition)
	angles := []angle{mend, oneLine, oneLine}
	switch isAlone := len(s.File.Text) <= shortFile && len(s.File.Definitions) <= fewDefinitions; {
	case len(bare) > short:
		angles = []angle{oneLine, mend, oneLine}
	case isAlone:
		angles = []angle{mend, anew, oneLine, anew, oneLine}
	case documentation != "":
		angles = []angle{mend, oneLine, mend, anew}
	}
	if p.part.Kind != intent.Fix && len(bare) > short && visit == 0 {
		return mend
	}
	if a := angles[visit%len(angles)]; !(a == anew && off("anew")) && !(a == oneLine && off("line")) {
		return a
	}
	return mend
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
