package code

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// span is a range of bytes.
type span struct{ start, end int }

// change puts text in place of a span.
type change struct {
	span
	text string
}

func insert(at int, text string) change { return change{span{at, at}, text} }

// apply makes changes, whose line endings become those of text. Insertions at
// one place keep their order, and a change that overlaps an earlier one is left out.
func apply(text string, changes []change) string {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	crlf := usesCRLF(text)
	var out strings.Builder
	done := 0
	for _, c := range changes {
		if c.start < done {
			continue
		}
		if crlf {
			c.text = toCRLF(c.text)
		}
		out.WriteString(text[done:c.start])
		out.WriteString(c.text)
		done = c.end
	}
	return out.String() + text[done:]
}

func usesCRLF(text string) bool { return 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") }
func toLF(text string) string   { return strings.ReplaceAll(text, "\r\n", "\n") }
func toCRLF(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\f' }

func isWord(c byte) bool {
	return c == '_' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// among reports whether word is in a list that is separated by spaces.
func among(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

// byteAt returns 0 outside text, which spares its callers the bounds.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// skipSpace returns the first offset from i on that holds no white space.
func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// backSpace returns the offset at which the white space before i starts.
func backSpace(text string, i int) int {
	for i > 0 && isSpace(text[i-1]) {
		i--
	}
	return i
}

func wordAt(text string, i int) string {
	end := i
	for end < len(text) && isWord(text[end]) {
		end++
	}
	return text[i:end]
}

func wordBefore(text string, i int) string {
	start := i
	for start > 0 && isWord(text[start-1]) {
		start--
	}
	return text[start:i]
}

func lineStart(text string, i int) int { return strings.LastIndexByte(text[:i], '\n') + 1 }

// lineEnd returns the offset of the line ending at or after i.
func lineEnd(text string, i int) int {
	n := strings.IndexByte(text[i:], '\n')
	if n < 0 {
		return len(text)
	}
	if n > 0 && text[i+n-1] == '\r' {
		n--
	}
	return i + n
}

// nextLine returns the start of the line after the one that holds i.
func nextLine(text string, i int) int { return past(text, i, "\n") }

// past returns the offset after the first mark from i on, or else the end of text.
func past(text string, i int, mark string) int {
	if n := strings.Index(text[i:], mark); n >= 0 {
		return i + n + len(mark)
	}
	return len(text)
}

// lines yields the lines of a part of text, without their endings.
func lines(text string, part span) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i := part.start; i < part.end; i = nextLine(text, i) {
			if !yield(span{i, min(lineEnd(text, i), part.end)}) {
				return
			}
		}
	}
}

// startsLine reports whether only indentation precedes i on its line.
func startsLine(text string, i int) bool {
	for i > 0 && oneOf(text[i-1], " \t\f") {
		i--
	}
	return i == 0 || text[i-1] == '\n' || text[:i] == byteOrderMark
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// indentAt returns the indentation of the line that holds i.
func indentAt(text string, i int) string { return indentOf(text[lineStart(text, i):]) }

func isBlank(text string) bool { return skipSpace(text, 0) == len(text) }

// squeeze removes all white space, so that code can be compared apart from its layout.
func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
