package edit

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	blanks       = " \t\r"
	maxQuotedLen = 200
)

// CountLines returns the number of lines in text. The last needs no newline.
func CountLines(text string) int {
	if text == "" {
		return 0
	}
	return lineAt(text, len(text)-1)
}

// Quote returns the lines from first to last as N|text, with long ones cut.
func Quote(text string, first, last int) string {
	first = max(first, 1)
	var quoted []string
	for line := range strings.Lines(text[skipLines(text, 0, first-1):]) {
		n := first + len(quoted)
		if n > last {
			break
		}
		quoted = append(quoted, fmt.Sprintf("%d|%s", n, clip(strings.TrimRight(line, "\r\n"))))
	}
	return strings.Join(quoted, "\n")
}

func clip(line string) string {
	if len(line) > maxQuotedLen {
		line = line[:maxQuotedLen] + " [cut]"
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}

// Unnumber strips the N| prefixes from text if its lines all have them, in sequence.
func Unnumber(text string) (string, bool) {
	next := lineNumber(text)
	for line := range strings.Lines(strings.TrimRight(text, blanks+"\n")) {
		if next == 0 || lineNumber(line) != next {
			return text, false
		}
		next++
	}
	return stripNumbers(text), next > 0
}

func stripNumbers(text string) string {
	var bare strings.Builder
	for line := range strings.Lines(text) {
		if lineNumber(line) > 0 {
			_, line, _ = strings.Cut(line, "|")
		}
		bare.WriteString(line)
	}
	return bare.String()
}

// lineNumber returns the N of a text that starts with N|, or else 0.
func lineNumber(text string) int {
	digits, _, ok := strings.Cut(text[:min(len(text), 16)], "|")
	if n, err := strconv.ParseUint(strings.TrimLeft(digits, " "), 10, 31); ok && err == nil {
		return int(n)
	}
	return 0
}

// lineAt returns the number of the line that holds offset.
func lineAt(text string, offset int) int {
	return strings.Count(text[:offset], "\n") + 1
}

// lineStart returns where the line that holds offset starts.
func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:max(offset, 0)], '\n') + 1
}

// skipLines returns the offset after the nth newline from offset, or else the end.
func skipLines(text string, offset, n int) int {
	for ; n > 0; n-- {
		i := strings.IndexByte(text[offset:], '\n')
		if i < 0 {
			return len(text)
		}
		offset += i + 1
	}
	return offset
}

// lineEnding returns how the line at offset ends, or else the one before it.
// It is "" for a text with no newline.
func lineEnding(text string, offset int) string {
	switch before := text[:lineStart(text, skipLines(text, offset, 1))]; {
	case before == "":
		return ""
	case strings.HasSuffix(before, "\r\n"):
		return "\r\n"
	}
	return "\n"
}

func withEnding(text, ending string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", ending)
}

func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func isBlank(text string) bool {
	return strings.TrimLeft(text, blanks+"\n") == ""
}

// sharesLine reports whether a line of a that is not blank is also one of b, apart from the space around it.
func sharesLine(a, b string) bool {
	lines := map[string]bool{}
	for line := range strings.Lines(a) {
		lines[strings.TrimSpace(line)] = !isBlank(line)
	}
	for line := range strings.Lines(b) {
		if lines[strings.TrimSpace(line)] {
			return true
		}
	}
	return false
}
