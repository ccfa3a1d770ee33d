package edit

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// restyle returns replacement in the style of the text at m. The lines that it
// only repeats keep the text's own bytes.
func restyle(text string, m match, replacement string) string {
	found, ending := text[m.start:m.end], lineEnding(text, m.start)
	if m.old == "" && ending == "" {
		return replacement
	}
	if m.old == "" && withEnding(found, ending) == found {
		return withEnding(replacement, ending)
	}
	old := cmp.Or(m.old, withEnding(found, "\n"))
	if straighten(found) == found && straighten(old) != old {
		old, replacement = straighten(old), straighten(replacement)
	}
	oldLines, newLines := strings.Split(old, "\n"), strings.Split(withEnding(replacement, "\n"), "\n")
	foundLines := strings.SplitAfter(found, "\n")
	reindent := func(line string, _ int) string { return line }
	if m.old != "" {
		reindent = reindenter(text, m, oldLines, foundLines, newLines)
	}

	var out strings.Builder
	// emit writes the ith new line. Its own ending is used if it needs one and has one.
	emit := func(i int, line string) {
		switch {
		case i == len(newLines)-1 && newLines[i] == "":
		case i == len(newLines)-1:
			out.WriteString(strings.TrimRight(line, "\r\n"))
		case strings.HasSuffix(line, "\n"):
			out.WriteString(line)
		default:
			out.WriteString(line + cmp.Or(ending, "\n"))
		}
	}
	i := 0
	last := lcs.Diff{Start: len(oldLines), ReplStart: len(newLines), ReplEnd: len(newLines)}
	for _, diff := range append(lcs.DiffLines(oldLines, newLines), last) {
		for ; i < diff.ReplStart; i++ {
			if j := diff.Start - (diff.ReplStart - i); j < len(foundLines) {
				emit(i, foundLines[j])
			} else {
				emit(i, "")
			}
		}
		for ; i < diff.ReplEnd; i++ {
			emit(i, reindent(newLines[i], min(diff.Start+i-diff.ReplStart, max(diff.Start, diff.End-1))))
		}
	}
	return out.String()
}

// reindenter returns a function that gives a new line the text's indentation.
// It learns from how each old line was indented in the snippet and in the
// text; near is the old line whose place the new one takes.
func reindenter(text string, m match, old, found, replacement []string) func(line string, near int) string {
	type sample struct {
		line        int
		given, real string
	}
	var samples []sample
	faithful := true // below the first line
	for i := range min(len(old), len(found)) {
		if s := (sample{i, indentOf(old[i]), indentOf(found[i])}); !isBlank(old[i]) && (i > 0 || lineStart(text, m.start) == m.start) {
			samples = append(samples, s)
			faithful = faithful && (i == 0 || s.given == s.real)
		}
	}
	if len(samples) == 0 {
		return func(line string, _ int) string { return line }
	}
	// A snippet may start after its line's indentation and be true from there on.
	first := samples[0]
	startsLate := first.line == 0 && first.given == "" && faithful && len(samples) > 1
	// The replacement may be right where the snippet was not.
	isRight := first.line == 0 && first.given != first.real && indentOf(replacement[0]) == first.real
	around := strings.Split(text[lineStart(text, m.start-2000):min(len(text), m.end+2000)], "\n")
	givenStep := cmp.Or(indentStep(old), indentStep(replacement), first.given, "    ")
	realStep := cmp.Or(indentStep(found), indentStep(around), givenStep)
	if indentStep(old) == "" && givenStep[0] == realStep[0] {
		realStep = givenStep // nothing shows that the widths differ
	}

	return func(line string, near int) string {
		given := indentOf(line)
		switch {
		case isBlank(line) || isRight || near == 0 && first.line > 0 && line == replacement[0]:
			return line
		case startsLate && line == replacement[0]:
			return first.real + line
		case startsLate:
			return line
		}
		base := first
		distance := func(s sample) int { return abs(len(s.given)-len(given))*len(old)*2 + abs(s.line-near) }
		for _, s := range samples {
			if distance(s) < distance(base) {
				base = s
			}
		}
		extra := len(given) - len(base.given)
		if extra < 0 {
			less := -extra * len(realStep) / len(givenStep)
			return base.real[:max(0, len(base.real)-less)] + line[len(given):]
		}
		return base.real + strings.Repeat(realStep, extra/len(givenStep)) + strings.Repeat(" ", extra%len(givenStep)) + line[len(given):]
	}
}

// indentStep returns one level of indentation as lines use it, or "" if they do not show it.
func indentStep(lines []string) (step string) {
	previous := -1
	for _, line := range lines {
		if isBlank(line) {
			continue
		}
		indent := indentOf(line)
		if strings.HasPrefix(indent, "\t") {
			return "\t"
		}
		// A step of one aligns the stars of a comment.
		if width := abs(len(indent) - previous); previous >= 0 && width > 1 && (step == "" || width < len(step)) {
			step = strings.Repeat(" ", width)
		}
		previous = len(indent)
	}
	return step
}

// completeIndentation handles an exact match that starts inside a line's
// indentation. A one-line snippet with only a part of it shows that the further
// lines of the replacement lack the rest too.
func completeIndentation(text string, m match, replacement string, always bool) string {
	missing, found := text[lineStart(text, m.start):m.start], text[m.start:m.end]
	partial := indentOf(found) != "" && !isBlank(found) && CountLines(found) == 1
	first, rest, more := strings.Cut(replacement, "\n")
	if !more || !isBlank(missing) || !partial && !always {
		return replacement
	}
	return first + "\n" + indentLines(rest, missing)
}

func indentLines(text, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if !isBlank(line) {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}

func abs(n int) int { return max(n, -n) }
