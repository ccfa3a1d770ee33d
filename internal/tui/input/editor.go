// Package input is the line that the user types: its editor, its history and
// the palette that completes it.
package input

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/render"
	"miniagentic/internal/tui/terminal"
)

// Editor is text with a cursor, and a shell's keys to change them.
type Editor struct {
	text   string
	cursor int
	killed string
}

// Text returns what has been typed.
func (e *Editor) Text() string { return e.text }

// Set replaces the text, and puts the cursor at its end.
func (e *Editor) Set(text string) { e.text, e.cursor = text, len(text) }

// Insert adds text at the cursor.
func (e *Editor) Insert(text string) { e.replace(e.cursor, e.cursor, termtext.Clean(text)) }

func (e *Editor) replace(from, to int, text string) {
	e.text, e.cursor = e.text[:from]+text+e.text[to:], from+len(text)
}

func (e *Editor) kill(from, to int) {
	if from < to {
		e.killed = e.text[from:to]
		e.replace(from, to, "")
	}
}

// Key handles a key by its name. text is what it types, if anything.
func (e *Editor) Key(name, text string) {
	switch name {
	case "left", "ctrl+b":
		e.cursor = e.previous()
	case "right", "ctrl+f":
		e.cursor = e.next(e.cursor)
	case "alt+b", "alt+left", "ctrl+left":
		e.cursor = e.wordStart(inWord)
	case "alt+f", "alt+right", "ctrl+right":
		e.cursor = e.wordEnd()
	case "home", "ctrl+a":
		e.cursor = e.lineStart(e.cursor)
	case "end", "ctrl+e":
		e.cursor = e.lineEnd(e.cursor)
	case "backspace", "ctrl+h":
		e.replace(e.previous(), e.cursor, "")
	case "delete", "ctrl+d":
		e.replace(e.cursor, e.next(e.cursor), "")
	case "ctrl+w":
		e.kill(e.wordStart(func(r rune) bool { return !unicode.IsSpace(r) }), e.cursor)
	case "alt+backspace":
		e.kill(e.wordStart(inWord), e.cursor)
	case "alt+d":
		e.kill(e.cursor, e.wordEnd())
	case "ctrl+u":
		e.kill(min(e.lineStart(e.cursor), e.previous()), e.cursor)
	case "ctrl+k":
		e.kill(e.cursor, max(e.lineEnd(e.cursor), e.next(e.cursor)))
	case "ctrl+y":
		e.Insert(e.killed)
	case "ctrl+j", "alt+enter", "shift+enter":
		e.Insert("\n")
	default:
		e.Insert(text)
	}
}

// moveLine goes to the line above or below, and reports whether there is one.
func (e *Editor) moveLine(up bool) bool {
	start, end := e.lineStart(e.cursor), e.lineEnd(e.cursor)
	column := ansi.StringWidth(e.text[start:e.cursor])
	switch {
	case up && start > 0:
		start = e.lineStart(start - 1)
	case !up && end < len(e.text):
		start = end + 1
	default:
		return false
	}
	e.cursor = start + len(ansi.Truncate(e.text[start:e.lineEnd(start)], column, ""))
	return true
}

func (e *Editor) next(at int) int {
	character, _ := ansi.FirstGraphemeCluster(e.text[at:], ansi.GraphemeWidth)
	return at + len(character)
}

// previous reads forwards, since where a character starts depends on what is before it.
func (e *Editor) previous() int {
	at := e.nearby()
	for e.next(at) < e.cursor {
		at = e.next(at)
	}
	return at
}

// nearby returns a place well before the cursor, so that a huge paste does not slow each key.
func (e *Editor) nearby() int {
	const step = 4096
	at := max(0, e.cursor/step-1) * step
	for at > 0 && !utf8.RuneStart(e.text[at]) {
		at--
	}
	return at
}

func (e *Editor) lineStart(at int) int { return strings.LastIndexByte(e.text[:at], '\n') + 1 }

func (e *Editor) lineEnd(at int) int {
	line, _, _ := strings.Cut(e.text[at:], "\n")
	return at + len(line)
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

func (e *Editor) wordStart(within func(rune) bool) int {
	before := strings.TrimRightFunc(e.text[:e.cursor], func(r rune) bool { return !within(r) })
	return len(strings.TrimRightFunc(before, within))
}

func (e *Editor) wordEnd() int {
	after := strings.TrimLeftFunc(e.text[e.cursor:], func(r rune) bool { return !inWord(r) })
	return len(e.text) - len(strings.TrimLeftFunc(after, inWord))
}

// maxRows is the most rows that an editor shows.
const maxRows = 8

// Frame shows the rows around the cursor, after a label.
func (e *Editor) Frame(label string, width int) terminal.Frame {
	var frame terminal.Frame
	margin := ansi.StringWidth(label)
	row, column := label, margin
	endRow := func() { frame.Rows, row, column = append(frame.Rows, row), strings.Repeat(" ", margin), margin }
	for at := e.nearby(); at <= e.cursor || at < len(e.text) && len(frame.Rows) < frame.CursorRow+maxRows; {
		next := e.next(at)
		character := render.Untab(e.text[at:next])
		cells := ansi.StringWidth(character)
		if column+cells > width {
			endRow()
		}
		if at <= e.cursor {
			frame.CursorRow, frame.BeforeCursor = len(frame.Rows), row
		}
		if character == "\n" {
			endRow()
		} else {
			row, column = row+character, column+cells
		}
		at = max(next, at+1)
	}
	endRow()
	first := max(0, min(frame.CursorRow-maxRows/2, len(frame.Rows)-maxRows))
	frame.Rows, frame.CursorRow = frame.Rows[first:min(len(frame.Rows), first+maxRows)], frame.CursorRow-first
	return frame
}
