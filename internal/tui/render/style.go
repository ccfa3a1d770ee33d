// Package render turns text into styled rows for a terminal.
package render

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style is the escape sequence that starts a style. Styles combine with +.
type Style string

// The colours are the terminal's own, so they suit its theme without a query.
// Yellow and white are left out, since light themes make them hard to read.
const (
	Bold    Style = "\x1b[1m"
	Dim     Style = "\x1b[2m"
	Italic  Style = "\x1b[3m"
	Struck  Style = "\x1b[9m"
	Red     Style = "\x1b[31m"
	Green   Style = "\x1b[32m"
	Magenta Style = "\x1b[35m"
	Cyan    Style = "\x1b[36m"

	reset = "\x1b[m"
)

// Paint returns text, which must have no styles of its own, in the style.
func (s Style) Paint(text string) string {
	if s == "" || text == "" {
		return text
	}
	return string(s) + text + reset
}

// Colourless returns a replacer that drops colours and keeps the other styles.
func Colourless() *strings.Replacer {
	return strings.NewReplacer(string(Red), "", string(Green), "", string(Magenta), "", string(Cyan), "")
}

// Untab replaces tabs, whose width depends on where they fall.
func Untab(text string) string { return strings.ReplaceAll(text, "\t", "    ") }

// Clip shortens styled text to one row.
func Clip(text string, width int) string { return ansi.Truncate(Untab(text), width, "…") }

// Fold wraps a styled line to three rows at most, and indents all but the first.
func Fold(line string, width int) []string {
	const indent = "    "
	if ansi.StringWidth(Untab(line)) <= width {
		return []string{line}
	}
	rows := Hang("", indent, Clip(line, 4*width), width-len(indent))
	if len(rows) > 3 {
		rows = append(rows[:2], Clip(rows[2]+" …", width))
	}
	return rows
}

// Pad fills styled text up to a width.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// Tail returns the last n rows.
func Tail(rows []string, n int) []string { return rows[max(0, len(rows)-n):] }

// Hang wraps styled text, with lead before its first row and indent before the others.
func Hang(lead, indent, text string, width int) []string {
	rows := Wrap(text, width-ansi.StringWidth(lead))
	for i := range rows {
		rows[i], lead = lead+rows[i], indent
	}
	return rows
}

// Wrap breaks styled text into rows: at newlines, between words, beside wide
// characters, and inside a word only if it must. Each row carries its own styles.
func Wrap(text string, width int) []string {
	// place is where a row could start; the row before would then stop at lastEnd.
	type place struct {
		at, column, lastEnd int
		style               string
	}
	var (
		rows              []string
		start, next, here place
		mayBreak          bool
	)
	text, width = Untab(text), max(width, 2)
	breakAt := func(p place) {
		row := start.style + text[start.at:max(start.at, p.lastEnd)]
		if strings.Contains(row, "\x1b") && !strings.HasSuffix(row, reset) {
			row += reset
		}
		rows, start, next = append(rows, row), p, p
	}
	for here.at < len(text) {
		piece, cells, size, _ := ansi.DecodeSequence(text[here.at:], 0, nil)
		switch {
		case piece == reset:
			here.style = ""
		case piece[0] == '\x1b':
			here.style += piece
		case piece == "\n":
			breakAt(place{here.at + size, here.column, here.lastEnd, here.style})
		case piece == " ":
			mayBreak = true
		default:
			if (mayBreak || cells > 1) && here.lastEnd > start.at && !strings.Contains(neverFirst, piece) {
				next = here
			}
			if here.column+cells-start.column > width && next.at > start.at {
				breakAt(next)
			}
			if here.column+cells-start.column > width {
				breakAt(here)
			}
			here.lastEnd, mayBreak = here.at+size, cells > 1
		}
		here.at, here.column = here.at+size, here.column+cells
	}
	breakAt(here)
	return rows
}

// neverFirst is the punctuation that does not start a row of Chinese or Japanese.
const neverFirst = "，。、；：？！）」』》"
