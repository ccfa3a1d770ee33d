package edit

import (
	"slices"
	"strings"
)

// maxMatches bounds the work on a snippet that is everywhere.
const maxMatches = 200

// match is where a snippet lies in a text.
type match struct {
	start, end int
	// old is set for a loose match: the snippet, line for line with what it matched.
	old string
}

// occurrences returns where needle starts in text and passes accept, overlaps included.
func occurrences(text, needle string, accept func(at int) bool) (found []int) {
	for at := 0; len(found) < maxMatches; at++ {
		i := strings.Index(text[at:], needle)
		if i < 0 {
			break
		}
		if at += i; accept(at) {
			found = append(found, at)
		}
	}
	return found
}

// findExact finds old as it is, or else with the other kind of line ending.
func findExact(text, old string) (matches []match) {
	for _, old := range slices.Compact([]string{old, withEnding(old, "\n"), withEnding(old, "\r\n")}) {
		for _, at := range occurrences(text, old, func(int) bool { return true }) {
			matches = append(matches, match{start: beforeCRLF(text, at), end: beforeCRLF(text, at+len(old))})
		}
		if len(matches) > 0 {
			break
		}
	}
	return matches
}

// beforeCRLF moves an offset out of the middle of a line ending.
func beforeCRLF(text string, offset int) int {
	if offset > 0 && strings.HasPrefix(text[offset-1:], "\r\n") {
		return offset - 1
	}
	return offset
}

// findLoose finds old whatever its indentation, trailing space, line endings
// and kind of quotes. It also returns the replacement, less the white space
// around it that it shares with old, which then need not be in the text.
func findLoose(text, old, replacement string) ([]match, string) {
	if isBlank(old) {
		return nil, ""
	}
	old, replacement = withEnding(old, "\n"), withEnding(replacement, "\n")
	startsLine, endsLine := isBlank(old[:1]), isBlank(old[len(old)-1:])
	if endsLine {
		old, replacement = strings.TrimRight(old, blanks), strings.TrimRight(replacement, blanks)
	}
	for strings.HasPrefix(old, "\n") && strings.HasPrefix(replacement, "\n") {
		old, replacement = old[1:], replacement[1:]
	}
	for strings.HasSuffix(old, "\n") && strings.HasSuffix(replacement, "\n") {
		old, replacement = old[:len(old)-1], replacement[:len(replacement)-1]
	}

	haystack, needle := fold(text)+"\n", fold(old)
	edge := func(at int, wholeLine bool) bool {
		if at == 0 || at == len(haystack) || haystack[at-1] == '\n' || haystack[at] == '\n' {
			return true
		}
		return !wholeLine && (!isWordByte(haystack[at-1]) || !isWordByte(haystack[at]))
	}
	var matches []match
	from := cursor{text: text, folded: haystack}
	for _, at := range occurrences(haystack, needle, func(at int) bool {
		return edge(at, startsLine) && edge(at+len(needle), endsLine)
	}) {
		start := from.unfold(at)
		if needle[0] == '\n' {
			start = beforeCRLF(text, skipLines(text, start, 1)-1)
		}
		to := from
		matches = append(matches, match{start, to.unfold(at + len(needle)), old})
	}
	return matches, replacement
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// fold drops the white space around each line and straightens quotes.
func fold(text string) string {
	var folded strings.Builder
	folded.Grow(len(text))
	for line := range strings.Lines(text) {
		folded.WriteString(strings.Trim(line, blanks+"\n"))
		if line[len(line)-1] == '\n' {
			folded.WriteByte('\n')
		}
	}
	return straighten(folded.String())
}

func straighten(text string) string {
	for _, quote := range []string{"‘'", "’'", `“"`, `”"`} {
		text = strings.ReplaceAll(text, quote[:len(quote)-1], quote[len(quote)-1:])
	}
	return text
}

// cursor walks forward through a text and its folded form together.
type cursor struct {
	text, folded     string
	inText, inFolded int
}

// unfold returns the offset in the text for one in its folded form. At the
// start of a line, that is before the indentation.
func (c *cursor) unfold(offset int) int {
	if passed := c.folded[c.inFolded:offset]; strings.Contains(passed, "\n") {
		c.inText = skipLines(c.text, c.inText, strings.Count(passed, "\n"))
		c.inFolded += lineStart(passed, len(passed))
	}
	if c.inFolded < offset && (c.inFolded == 0 || c.folded[c.inFolded-1] == '\n') {
		c.inText = len(c.text) - len(strings.TrimLeft(c.text[c.inText:], blanks))
	}
	for ; c.inFolded < offset; c.inFolded++ {
		if c.text[c.inText] == c.folded[c.inFolded] {
			c.inText++
		} else {
			c.inText += len("“")
		}
	}
	return c.inText
}
