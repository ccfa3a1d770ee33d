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
	// AboutTests is true if it says that tests fail, or are to pass.
	AboutTests bool
	// MayChangeTests is true if it asks for a change to the tests themselves.
	MayChangeTests bool
}

// Part is one thing to do, with the sentences that explain it.
type Part struct {
	Text string
	Kind Kind
	// Names are the words that are written as code, and Paths those that look like files.
	Names, Paths []string
	// New is the name of the function or class that the part asks to add, if it gives one.
	New string
	// Parameter is the name of a parameter that it asks to add or to change.
	Parameter string
	// From and To are set for a Rename.
	From, To string

	// Creates is true if it may ask for a new file.
	Creates bool
	// AboutTests is true if it asks for a change to tests, and AboutProse if to documentation or comments.
	AboutTests, AboutProse bool
	// OnWholeFiles is true if it asks to run, move or delete, for which nothing need be read.
	OnWholeFiles bool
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
	request := Request{
		Parts:          split(own),
		Command:        commandIn(own),
		AboutTests:     aboutTests().MatchString(sentences),
		MayChangeTests: asksToChangeTests(own),
	}
	request.Question = forbidsChange().MatchString(sentences) || !request.AsksForChange() && isQuestion(own)
	switch first := &request.Parts[0]; {
	case request.Question:
		request.Parts = []Part{newPart(own, Other)}
	case len(actions(own)) == 0 && (request.Command != "" || symptom().MatchString(sentences)):
		first.Kind = Fix
	}

	// What was pasted explains the work, and adds none. It may well name the check.
	first := &request.Parts[0]
	if pasted := before + after; pasted != "" {
		first.Text = before + first.Text + after
		if request.Command == "" && first.Kind != Other {
			request.Command = commandIn(pasted[max(0, len(pasted)-maxOwnWords):])
		}
	}
	if request.Command != "" && (first.Kind == Fix || passOrFail().MatchString(sentences)) {
		request.AboutTests = true
	}
	return request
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
		case isAnotherJob(clause, newPart(text[start:action.at], kind)):
			parts = append(parts, newPart(text[start:action.at], kind))
			start, kind = action.at, action.kind
		}
	}
	return append(parts, newPart(text[start:], kind))
}

// isAnotherJob tells "and add `bar`" from "and export it".
func isAnotherJob(clause, earlier Part) bool {
	isNew := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(earlier.Text, name) })
	}
	if clause.Kind == Other || earlier.Kind == Other || clause.Kind == Rename || clause.New != "" {
		return true
	}
	opening := newPart(objectOfVerb().FindString(clause.Text), clause.Kind)
	return isNew(opening.Names) || isNew(opening.Paths) || opening.AboutProse || clause.AboutTests
}

func newPart(text string, kind Kind) Part {
	p := Part{Text: strings.TrimSpace(danglingJoin().ReplaceAllString(text, "")), Kind: kind}
	p.Names, p.Paths = namesIn(strings.Replace(p.Text, commandIn(p.Text), "", 1))
	p.Creates, p.OnWholeFiles = creates().MatchString(p.Text), onWholeFiles().MatchString(p.Text)
	p.AboutTests, p.AboutProse = asksToChangeTests(p.Text), aboutProse().MatchString(withoutCode(p.Text))
	switch kind {
	case Rename:
		if p.From, p.To = renamed(p.Text); p.From == "" {
			p.Kind = Other
		}
	case Change:
		p.New = cmp.Or(firstGroup(newDefinition().FindStringSubmatch(p.Text)), strings.TrimRight(firstGroup(mentionsNew().FindStringSubmatch(p.Text)), "(`"))
		p.Parameter = firstGroup(newParameter().FindStringSubmatch(p.Text))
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
