package textcall

import "strings"

// markdown follows prose a byte at a time, to tell what in it is quoted.
type markdown struct {
	start   int    // offset of the current line
	indent  int    // width of its leading white space
	started bool   // it has more than white space
	quote   bool   // it is a block quote or indented code
	speech  bool   // inside double quotes
	ticks   int    // length of the run of backticks just passed
	span    int    // length of the run that opened the current code span
	fence   string // what opened the current code block
}

// quoted reports whether the next byte, unless it is a backtick, is quoted.
func (m *markdown) quoted() bool {
	return m.fence != "" || m.quote || m.indent >= 4 || m.speech || m.spanAfterTicks() > 0
}

func (m *markdown) spanAfterTicks() int {
	switch m.span {
	case 0:
		return m.ticks
	case m.ticks:
		return 0
	}
	return m.span
}

// pass moves over text[i].
func (m *markdown) pass(text string, i int) {
	c := text[i]
	if c == '`' {
		m.ticks++
	} else {
		m.span, m.ticks = m.spanAfterTicks(), 0
	}
	switch {
	case c == '\n':
		*m = markdown{start: i + 1, fence: m.fenceAfter(strings.TrimSpace(text[m.start:i]))}
	case !m.started && c == ' ':
		m.indent++
	case !m.started && c == '\t':
		m.indent += 4
	default:
		m.quote = m.quote || !m.started && c == '>'
		m.speech = m.speech != (c == '"' && m.span == 0 && (i == 0 || text[i-1] != '\\'))
		m.started = true
	}
}

func (m *markdown) fenceAfter(line string) string {
	if m.fence == "" {
		line = strings.TrimLeft(line, "-*+0123456789.) ") // a block may open a list's item
	}
	info := strings.TrimLeft(line, "`~")
	marks := line[:len(line)-len(info)]
	switch {
	case m.fence == "" && len(marks) >= 3 && !strings.Contains(info, "`"):
		return marks
	case info == "" && strings.HasPrefix(marks, m.fence):
		return ""
	}
	return m.fence
}
