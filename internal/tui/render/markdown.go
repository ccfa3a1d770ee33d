package render

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"miniagentic/internal/termtext"
)

// Markdown renders a reply as it streams. It gives each row once, as soon as
// nothing can change it, and holds only the unfinished end, so its work is
// proportional to the reply's length. The zero value is ready for use.
type Markdown struct {
	// Base is the style of ordinary text.
	Base Style

	cleaner termtext.Cleaner
	rows    []string
	open    []byte // the line so far, or the part of it that is not yet in para
	para    *paragraph
	code    codeBlock
	table   []string

	begun, gap bool
}

// paragraph is a line of prose.
type paragraph struct {
	lead, indent string
	style        Style
	lastRow      string
}

// Past these sizes in bytes, a line is drawn without waiting for what may close it.
const (
	maxOpenProse = 1000
	maxOpenLine  = 8000
)

// Write takes a fragment, and returns the rows that it completes.
func (m *Markdown) Write(fragment string, width int) []string {
	m.rows = nil
	for _, r := range m.cleaner.Next(fragment) {
		switch {
		case r == '\n':
			m.endLine(width)
			continue
		case len(m.open) > 2*width && m.canSpillBefore(r):
			m.prose(width, false)
		case len(m.open) > maxOpenLine:
			m.endLine(width)
		}
		m.open = utf8.AppendRune(m.open, r)
	}
	return m.rows
}

// Rest returns the unfinished end, as it would look if the reply stopped here.
func (m Markdown) Rest(width int) []string {
	m.rows = nil
	m.endLine(width)
	m.endTable(width)
	return m.rows
}

// Begun reports whether the reply has anything to show.
func (m *Markdown) Begun() bool {
	return m.begun || m.table != nil || m.para != nil || len(bytes.TrimSpace(m.open)) > 0
}

// canSpillBefore reports whether the open line is prose, and between words and outside markup.
func (m *Markdown) canSpillBefore(r rune) bool {
	if m.code.fence != "" || m.para == nil && bytes.HasPrefix(bytes.TrimSpace(m.open), []byte("|")) {
		return false
	}
	if last := m.open[len(m.open)-1]; last == ' ' || r != ' ' && r < utf8.RuneSelf {
		return last != ' ' && len(m.open) > maxOpenProse
	}
	count := func(mark string) int { return bytes.Count(m.open, []byte(mark)) }
	return len(m.open) > maxOpenProse ||
		count("`")%2+count("*")%2+count("**")%2+count("~~")%2 == 0 && count("[") == count("]")
}

func (m *Markdown) endLine(width int) {
	line := string(m.open)
	bare := strings.TrimSpace(line)
	if m.para == nil && !strings.HasPrefix(bare, "|") {
		m.endTable(width)
	}
	switch fence := fenceOf(bare); {
	case m.para != nil:
		m.prose(width, true)
	case m.code.fence != "" && bare == fence && strings.HasPrefix(fence, m.code.fence):
		m.code = codeBlock{}
		m.add(Dim.Paint("──"))
	case m.code.fence != "":
		m.add(m.code.paint(Untab(line))) // unwrapped, so that it can be copied
	case fence != "":
		language := strings.TrimSpace(bare[len(fence):])
		m.code = openCode(fence, language)
		m.add(Dim.Paint(strings.TrimSpace("── " + language)))
	case bare == "":
		m.gap = m.begun
	case bare[0] == '|':
		if m.table = append(m.table, bare); len(m.table) == maxTableRows {
			m.endTable(width)
		}
	case len(bare) >= 3 && (strings.Trim(bare, "-") == "" || strings.Trim(bare, "*") == ""):
		m.add(Dim.Paint(strings.Repeat("─", min(width, 20))))
	default:
		m.prose(width, true)
	}
	m.open = nil
}

func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

func (m *Markdown) endTable(width int) {
	m.add(table(m.table, m.Base, width)...)
	m.table = nil
}

func (m *Markdown) add(rows ...string) {
	if len(rows) == 0 {
		return
	}
	if m.gap {
		m.rows = append(m.rows, "")
	}
	m.rows, m.begun, m.gap = append(m.rows, rows...), true, false
}

// prose draws the open text. Unless the line has ended, it keeps the last row to go on with.
func (m *Markdown) prose(width int, ended bool) {
	var p paragraph
	text := string(m.open)
	if m.para != nil {
		p = *m.para
	} else {
		p, text = beginParagraph(text, m.Base, width)
	}
	rows := Wrap(p.lastRow+inline(text, p.style), width-ansi.StringWidth(p.indent))
	m.open, m.para = nil, nil
	if !ended {
		rows, p.lastRow, m.para = rows[:len(rows)-1], rows[len(rows)-1], &p
	}
	for _, row := range rows {
		m.add(p.lead + row)
		p.lead = p.indent
	}
}

var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^( *)(?:(#{1,6} |[-*+] |\d{1,4}[.)] |>) *)?`)
})

func beginParagraph(line string, base Style, width int) (p paragraph, text string) {
	line = Untab(line)
	parts := marker().FindStringSubmatch(line)
	margin, mark := parts[1][:min(len(parts[1]), width/2)], parts[2]
	p = paragraph{lead: margin, indent: margin, style: base}
	switch {
	case mark == "":
	case mark[0] == '#':
		p.style += Bold + Magenta
	case mark == ">":
		p.lead += Dim.Paint("│ ")
		p.indent = p.lead
	default:
		p.indent += strings.Repeat(" ", len(mark))
		if len(mark) == 2 {
			mark = "• "
		}
		p.lead += base.Paint(mark)
	}
	return p, line[len(parts[0]):]
}

// Underscores and backslashes are no markup here: in replies about code they
// belong to names such as __init__.py, and to paths.
var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("``(.+?)``|`([^`]+)`" +
		`|\B\*\*(\S|\S.*?\S)\*\*\B|\B\*([^\s*]|[^\s*][^*]*[^\s*])\*\B|~~(\S[^~]*)~~|\B\[([^\[\]]+)\]\(([^\s()]+)\)`)
})

// inline styles the code, emphasis and links in a line. A link shows its address.
func inline(text string, base Style) string {
	var out strings.Builder
	for strings.ContainsAny(text, "`*~[") {
		at := markup().FindStringSubmatchIndex(text)
		if at == nil {
			break
		}
		group := func(n int) string { return text[max(0, at[2*n]):max(0, at[2*n+1])] }
		out.WriteString(base.Paint(text[:at[0]]) + (base + Cyan).Paint(group(1)+group(2)))
		out.WriteString(inline(group(3), base+Bold) + inline(group(4), base+Italic) + inline(group(5), base+Struck))
		if address := group(7); address != "" {
			out.WriteString(inline(group(6), base) + Dim.Paint(" ("+address+")"))
		}
		text = text[at[1]:]
	}
	return out.String() + base.Paint(text)
}
