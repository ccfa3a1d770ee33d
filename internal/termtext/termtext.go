// Package termtext keeps text from models, files and commands from acting on a terminal.
package termtext

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns text without escape sequences or control characters, other than newline and tab.
func Clean(text string) string {
	var cleaner Cleaner
	return cleaner.Next(text)
}

// Visible returns text with everything that would not show spelt out, for a
// person who has to judge all of it. Newlines and tabs stay.
func Visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || r == '\n' || r == '\t' {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		}
	}
	return shown.String()
}

// Cleaner cleans a stream whose fragments may end inside a sequence or a character.
type Cleaner struct {
	state   state
	partial string
}

type state int

const (
	inText state = iota
	afterReturn
	afterEscape
	inControlSequence
	inControlString
)

// Next returns the clean text of the next fragment.
func (c *Cleaner) Next(fragment string) string {
	fragment, c.partial = c.partial+fragment, ""
	var clean strings.Builder
	clean.Grow(len(fragment))
	for i, r := range fragment {
		if r == utf8.RuneError && !utf8.FullRuneInString(fragment[i:]) {
			c.partial = fragment[i:]
			break
		}
		if r, shown := c.step(r); shown {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

func (c *Cleaner) step(r rune) (rune, bool) {
	before := c.state
	c.state = inText
	switch {
	case r == '\x1b':
		c.state = afterEscape
	case r == '\r': // would overwrite what was shown, so it starts a line instead
		c.state = afterReturn
		return '\n', before != afterReturn
	case r == '\n': // also ends a sequence, which could otherwise hide everything after it
		return r, before != afterReturn
	case before == afterEscape && r == '[',
		before == inControlSequence && r >= ' ' && r < '@':
		c.state = inControlSequence
	case before == afterEscape && strings.ContainsRune("]P_^X", r),
		before == inControlString && r != '\a':
		c.state = inControlString
	case before == afterEscape && r >= ' ' && r < '0':
		c.state = afterEscape
	case before == inText || before == afterReturn || r > unicode.MaxASCII:
		return r, r == '\t' || !unicode.IsControl(r) && !reorders(r)
	}
	return 0, false
}

// reorders reports the bidirectional overrides, which make text read otherwise than it runs.
func reorders(r rune) bool {
	return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Writer passes clean text on, and knows whether a line is open.
type Writer struct {
	w       io.Writer
	cleaner Cleaner
	midLine bool
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

func (w *Writer) Write(p []byte) (int, error) {
	clean := w.cleaner.Next(string(p))
	if clean == "" {
		return len(p), nil
	}
	w.midLine = !strings.HasSuffix(clean, "\n")
	_, err := io.WriteString(w.w, clean)
	return len(p), err
}

// EndLine ends the open line, if there is one, and any unfinished sequence.
func (w *Writer) EndLine() {
	w.cleaner = Cleaner{}
	if w.midLine {
		fmt.Fprintln(w)
	}
}
