package edit

import (
	"fmt"
	"strings"
)

const (
	maxPlacesShown = 4
	maxLinesShown  = 20
)

func ambiguous(text string, matches []match) *Refusal {
	count := fmt.Sprint(len(matches))
	if len(matches) == maxMatches {
		count += " or more"
	}
	var places []string
	shown := 0
	for _, m := range matches[:min(len(matches), maxPlacesShown)] {
		if line := lineAt(text, m.start); line >= shown {
			places = append(places, Quote(text, max(line-1, shown+1), line+1))
			shown = line + 1
		}
	}
	return &Refusal{
		Reason: "nothing changed: old is in " + count + " places. Add a neighbouring line to old and new, or add start_line to choose one",
		Lines:  strings.TrimSpace(strings.Join(places, "\n")),
	}
}

// notFound shows the lines most like old. Likeness only ever chooses what to show.
func notFound(text, old, replacement string) *Refusal {
	if snippet := strings.TrimSpace(replacement); len(snippet) >= 8 && !strings.Contains(old, snippet) {
		if matches := findExact(text, snippet); len(matches) == 1 {
			line := lineAt(text, matches[0].start)
			return &Refusal{
				Reason: "nothing changed: old is not in the file, but new is, so this edit may be done already, or the two are swapped",
				Lines:  Quote(text, line-1, line+min(CountLines(snippet), maxLinesShown)),
			}
		}
	}
	oldLines := strings.Split(fold(old), "\n")
	longest := 0
	for i, line := range oldLines {
		if len(line) > len(oldLines[longest]) {
			longest = i
		}
	}
	likeness := Likeness(oldLines[longest])
	n, nearest, best := 0, 1, 0.0
	for line := range strings.Lines(text) {
		n++
		if score := likeness(strings.TrimSpace(line)); score > best {
			nearest, best = n, score
		}
	}
	first := max(1, nearest-min(longest, maxLinesShown/2)-2)
	return &Refusal{
		Reason: "nothing changed: old is not in the file. Copy it exactly from the file, or give start_line and end_line instead",
		Lines:  Quote(text, first, first+min(len(oldLines)+3, maxLinesShown)),
	}
}

// Likeness returns a function that scores a text from 0 to 1 by the pairs of
// neighbouring bytes that it shares with model.
func Likeness(model string) func(text string) float64 {
	var pairs [1 << 16]bool
	pair := func(text string, i int) uint16 { return uint16(text[i-1]|0x20)<<8 | uint16(text[i]|0x20) } // 0x20 folds case
	for i := 1; i < len(model); i++ {
		pairs[pair(model, i)] = true
	}
	return func(text string) float64 {
		shared := 0
		for i := 1; i < len(text); i++ {
			if pairs[pair(text, i)] {
				shared++
			}
		}
		return float64(shared) / float64(max(len(model)-1, len(text)-1, 1))
	}
}
