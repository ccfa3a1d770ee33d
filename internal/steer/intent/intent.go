// Package intent reads a request without a model: what it asks for, what it
// names, and which command checks it. It knows English, French and Chinese.
// What it does not recognise is of the kind Other, and is left to the model.
package intent

import (
	"cmp"
	"slices"
	"strings"
)

// Kind is what a part of a request asks for.
type Kind int

// The kinds of Part.
const (
	Other  Kind = iota // anything that takes tools, or that is not understood
	Fix                // something is wrong in the code
	Change             // the code or a file is to gain something, or to differ
	Rename
)

// Request is what a user asked for.
type Request struct {
	Parts []Part
	// Question is true if the request plainly wants an answer and no change.
	Question bool
	// Command is the check that it names, if any.
	Command string
	// AboutFailure is true if it says that tests fail, or are to be made to pass.
	AboutFailure bool
	// MayChangeTests is true if it asks for a change to the tests themselves.
	MayChangeTests bool
	// NoCheck is true if it forbids running anything, or asks for a test that fails.
	NoCheck bool
	// Unclear is true if its wording says neither that it is a question nor what it orders.
	Unclear bool
	// Brief is true if it is a single short order, with nothing pasted.
	Brief bool
}

// Part is one thing to do, with the sentences that explain it.
type Part struct {
	Text string
	Kind Kind
	// Names are the words that are written as code, and Paths those that look like files.
	Names, Paths []string
	// New is the name of the function or class that the part asks to add, if it gives one.
	New string
	// MayBeNew are the names that it speaks of as functions. One that the code lacks is to be added.
	MayBeNew []string
	// Parameter is the name of a parameter that it asks to add or to change.
	Parameter string
	// From and To are set for a Rename.
	From, To string

	// Creates is true if it may ask for a new file.
	Creates bool
	// Exports is true if it asks for something to be exported.
	Exports bool
	// ChangesTests is true if it asks for a change to tests, and AboutProse if to documentation or comments.
	ChangesTests, AboutProse bool
}

// IsChange reports whether the part is known to ask for a change.
func (p Part) IsChange() bool { return p.Kind != Other }

// AsksForChange reports whether any of its parts does.
func (r Request) AsksForChange() bool { return slices.ContainsFunc(r.Parts, Part.IsChange) }

const (
	// maxOwnWords is the size in bytes up to which a request is taken to hold nothing pasted.
	maxOwnWords = 600
	// maxRead bounds the work on a huge request.
	maxRead = 8000
)

// Read works out what text asks for.
func Read(text string) Request {
	before, own, after := ownWords(strings.TrimSpace(text))
	sentences := withoutCode(own)
	orders := len(actions(own))
	request := Request{
		Parts:          split(own),
		Command:        commandIn(own),
		MayChangeTests: asksToChangeTests(own),
		NoCheck:        forbidsRunning().MatchString(sentences) || wantsFailure().MatchString(sentences),
	}
	request.Question = forbidsChange().MatchString(sentences) || !request.AsksForChange() && isQuestion(own)
	saysTestsFail := aboutTests().MatchString(sentences)
	switch {
	case request.Question:
		request.Parts, request.Command = []Part{newPart(own, Other)}, knownCommandIn(own)
	case orders == 0 && wantsMore().MatchString(sentences):
		request.Parts[0] = newPart(own, Change)
	case orders == 0 && (request.Command != "" || saysTestsFail || symptom().MatchString(sentences)):
		request.Parts[0].Kind = Fix
	}
	if len(request.Parts) == 1 && !request.Question {
		request.Parts[0] = asRename(request.Parts[0])
		request.Unclear = orders == 0 && request.Parts[0].Kind == Other && before+after == ""
	}
	request.takeInPasted(before, after)

	kind := request.Parts[0].Kind
	request.AboutFailure = (saysTestsFail || request.Command != "" && (kind == Fix || passOrFail().MatchString(sentences))) &&
		(kind == Fix || !stillPasses().MatchString(sentences))
	request.Brief = len(request.Parts) == 1 && before+after == "" && strings.Count(strings.TrimRight(sentences, ". "), ". ") == 0
	return request
}

// Clarify settles what an unclear request asks for.
func (r *Request) Clarify(kind Kind) { r.Parts[0], r.Unclear = newPart(r.Parts[0].Text, kind), false }

// takeInPasted adds the text around the user's own words to the first part,
// which it explains. Only a line such as "Then update the README" adds work.
func (r *Request) takeInPasted(before, after string) {
	first := &r.Parts[0]
	first.Text = before + first.Text + after
	if first.Kind == Other {
		return
	}
	end := (before + after)[max(0, len(before+after)-maxOwnWords):]
	r.Command = cmp.Or(r.Command, knownCommandIn(end))
	if line := laterJob().FindString(end); after != "" && len(actions(line)) > 0 {
		if later := split(line); len(later[0].Names)+len(later[0].Paths) > 0 || later[0].AboutProse {
			r.Parts = append(r.Parts, later...)
		}
	}
}

// ownWords sets the user's own paragraph apart from what was pasted around it.
func ownWords(text string) (before, own, after string) {
	first, _, _ := strings.Cut(text, "\n\n")
	first = first[:min(len(first), maxRead)]
	lastAt := strings.LastIndex(text, "\n\n") + 2
	switch {
	case isQuestion(first) && len(actions(first)) <= 1 && len(text) > 2*len(first):
	case len(text) <= maxOwnWords:
		return "", text, ""
	case len(actions(first)) == 0 && len(text)-lastAt <= maxOwnWords && len(actions(text[lastAt:])) > 0:
		return text[:lastAt], text[lastAt:], ""
	case isList(text[len(first):]) && len(text) <= maxRead:
		return "", text, ""
	}
	return "", first, text[len(first):]
}

// split cuts text before each verb that starts on something new.
func split(text string) (parts []Part) {
	found := actions(text)
	start, kind, started := 0, Other, false
	for i, action := range found {
		end := len(text)
		if i+1 < len(found) {
			end = found[i+1].at
		}
		clause := newPart(text[action.at:end], action.kind)
		switch {
		case action.kind == Other && onlyLooks().MatchString(clause.Text) && len(found) > 1:
		case !started:
			kind, started = action.kind, true
		case isAnotherJob(clause, text[start:action.at], kind):
			parts = append(parts, partsOf(text[start:action.at], kind)...)
			start, kind = action.at, action.kind
		}
	}
	return append(parts, partsOf(text[start:], kind)...)
}

func partsOf(text string, kind Kind) []Part {
	if kind != Rename {
		return []Part{newPart(text, kind)}
	}
	if parts := renames(text); parts != nil {
		return parts
	}
	return []Part{newPart(text, Other)}
}

// isAnotherJob tells "and add `bar`" from "and export it". earlier is the text before the clause.
func isAnotherJob(clause Part, earlier string, earlierKind Kind) bool {
	isNew := func(name string) bool { return !strings.Contains(earlier, name) }
	switch {
	case earlierKind == Rename:
		return !followsRename().MatchString(clause.Text)
	case clause.Kind == Other || earlierKind == Other || clause.Kind == Rename || clause.New != "" || clause.ChangesTests:
		return true
	}
	opening := newPart(objectOfVerb().FindString(clause.Text), clause.Kind)
	return slices.ContainsFunc(slices.Concat(opening.Names, opening.Paths), isNew) || opening.AboutProse ||
		joinedOn().MatchString(earlier) && !refersBack().MatchString(clause.Text) && commandIn(clause.Text) == "" && !aboutTests().MatchString(clause.Text)
}

func newPart(text string, kind Kind) Part {
	p := Part{Text: strings.TrimSpace(danglingJoin().ReplaceAllString(text, "")), Kind: kind}
	p.Names, p.Paths = namesIn(strings.Replace(p.Text, commandIn(p.Text), "", 1))
	p.Creates = creates().MatchString(p.Text)
	p.ChangesTests, p.AboutProse = asksToChangeTests(p.Text), aboutProse().MatchString(withoutCode(p.Text))
	if kind == Change {
		p.New = cmp.Or(firstGroup(newDefinition().FindStringSubmatch(p.Text)), strings.TrimRight(firstGroup(mentionsNew().FindStringSubmatch(p.Text)), "(`"))
		p.Parameter = firstGroup(newParameter().FindStringSubmatch(p.Text))
		for _, match := range asFunction().FindAllStringSubmatch(p.Text, -1) {
			if name := firstGroup(match); name != p.Parameter && slices.Contains(p.Names, name) && looksQuoted(p.Text, name) {
				p.MayBeNew = append(p.MayBeNew, name)
			}
		}
		if match := quotedCall().FindStringSubmatch(p.Text); match != nil && match[1] == "" && slices.Index(p.Names, match[2]) == 0 {
			p.MayBeNew = append(p.MayBeNew, match[2])
		}
		p.Exports = exports().MatchString(p.Text)
	}
	return p
}

// firstGroup returns the first of a match's groups that is not empty.
func firstGroup(match []string) string {
	for i, group := range match {
		if i > 0 && group != "" {
			return group
		}
	}
	return ""
}
