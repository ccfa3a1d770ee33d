package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Change replaces either a snippet or a range of lines with New.
type Change struct {
	Old string
	// Start and End are the first and last line, counted from 1. End defaults
	// to Start, and the line after the last appends. Beside Old, they only
	// choose among its matches.
	Start, End int
	New        string
	// Align takes New to lack the indentation of the line where it goes.
	Align bool
}

// Refusal says why a change was not made, and what to do instead.
type Refusal struct {
	Reason string
	// Lines quotes the part of the file that helps most, if any does.
	Lines string
}

func (r *Refusal) Error() string {
	if r.Lines == "" {
		return r.Reason
	}
	return r.Reason + ":\n" + r.Lines
}

// Apply returns the file with the change made. Any error is a *Refusal.
func (f File) Apply(c Change) (File, error) {
	c.End = cmp.Or(c.End, c.Start)
	switch {
	case c.Old != "":
		return f.replaceSnippet(c)
	case c.End != 0 && !strings.Contains(f.Text, "\n") && strings.Contains(strings.TrimSuffix(f.Text, "\r"), "\r"):
		return f, &Refusal{Reason: "this file's lines end in a carriage return alone, so they have no numbers. Give old instead"}
	case c.End != 0:
		return f.replaceLines(c)
	case f.Text == "":
		return f.splice(0, 0, c.New)
	}
	return f, &Refusal{Reason: fmt.Sprintf("say where new goes: give old, the text to replace, or start_line and end_line. "+
		"To add to the end, give start_line %d", CountLines(f.Text)+1)}
}

// Rewrite returns the file with all of its text replaced, in its own encoding
// and with its own line endings. Any error is a *Refusal.
func (f File) Rewrite(text string) (File, error) {
	if f.mark != "" {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	if text == f.Text {
		return f, nil
	}
	if bare, ok := Unnumber(text); ok && lineNumber(f.Text) == 0 && sharesLine(bare, f.Text) {
		text = bare
	}
	return f.replace(match{end: len(f.Text)}, text)
}

func (f File) replaceLines(c Change) (File, error) {
	total := CountLines(f.Text)
	if c.Start < 1 || c.End < c.Start {
		return f, &Refusal{Reason: "give start_line, counted from 1, and an end_line that is not before it"}
	}
	if c.End > total && c.Start != total+1 {
		return f, &Refusal{Reason: fmt.Sprintf("the file ends at line %d, so give an end_line up to that. "+
			"To add to the end, give start_line %d", total, total+1)}
	}
	start := skipLines(f.Text, 0, c.Start-1)
	end := skipLines(f.Text, start, c.End-c.Start+1)
	text := f.withoutPastedNumbers(start, c.New)
	if c.Align {
		missing, _ := strings.CutSuffix(indentOf(f.Text[start:end]), indentOf(text))
		text = indentLines(text, missing)
	}
	if text != "" {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		switch {
		case end < len(f.Text) || strings.HasSuffix(f.Text, "\n") || f.Text == "":
			text += "\n"
		case start == end:
			text = "\n" + text
		}
	}
	return f.replace(match{start: start, end: end}, text)
}

// replaceSnippet tries the readings of Old from the strictest on. The first that matches decides.
func (f File) replaceSnippet(c Change) (File, error) {
	readings := []Change{c}
	if old, ok := Unnumber(c.Old); ok && old != "" {
		readings = append(readings, Change{old, c.Start, c.End, stripNumbers(c.New), c.Align})
	}
	for i, c := range readings {
		matches, text := f.find(c)
		if i > 0 && len(matches) < maxMatches { // a number stands before a line, never inside one
			matches = slices.DeleteFunc(matches, func(m match) bool {
				return !isBlank(f.Text[lineStart(f.Text, m.start):m.start]) && !strings.HasPrefix(strings.TrimLeft(c.Old, blanks), "\n")
			})
		}
		if len(matches) == 0 {
			continue
		}
		m, ok := choose(f.Text, matches, c.Start, c.End)
		if !ok {
			return f, ambiguous(f.Text, matches)
		}
		text = f.withoutPastedNumbers(m.start, text)
		if m.old == "" {
			text = completeIndentation(f.Text, m, text, c.Align)
		}
		return f.replace(m, text)
	}
	last := readings[len(readings)-1]
	return f, notFound(f.Text, last.Old, last.New)
}

// find returns the exact matches of Old, or else the loose ones, and what to put
// there. A loose match on the lines named beats exact ones elsewhere.
func (f File) find(c Change) ([]match, string) {
	exact := findExact(f.Text, c.Old)
	if len(exact) > 0 && (c.End == 0 || len(within(f.Text, exact, c.Start, c.End)) > 0) {
		return exact, c.New
	}
	loose, text := findLoose(f.Text, c.Old, c.New)
	if len(exact) > 0 && len(within(f.Text, loose, c.Start, c.End)) == 0 {
		return exact, c.New
	}
	return loose, text
}

// within returns the matches that start between two lines.
func within(text string, matches []match, first, last int) []match {
	from, to := skipLines(text, 0, first-1), skipLines(text, 0, last)
	return slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.start < from || m.start >= to })
}

// choose returns the only match, or else the only one that starts between two lines.
func choose(text string, matches []match, first, last int) (match, bool) {
	if len(matches) == 1 {
		return matches[0], true
	}
	named := within(text, matches, first, last)
	// A list that was cut short says nothing of the matches after its last.
	if len(named) != 1 || len(matches) == maxMatches && named[0] == matches[maxMatches-1] {
		return match{}, false
	}
	return named[0], true
}

// withoutPastedNumbers strips the N| prefixes from text if the first is the
// number of the line at offset, and that line has no such prefix of its own.
func (f File) withoutPastedNumbers(offset int, text string) string {
	line := f.Text[lineStart(f.Text, min(offset, len(f.Text)-1)):]
	if n := lineNumber(text); n > 0 && n == lineAt(f.Text, offset) && lineNumber(line) == 0 {
		return stripNumbers(text)
	}
	return text
}

func (f File) replace(m match, text string) (File, error) {
	return f.splice(m.start, m.end, restyle(f.Text, m, text))
}
