package tui

import (
	"slices"
	"strings"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/render"
)

const (
	maxOutputRows = 6
	maxDiffRows   = 40
)

// call is a tool call, with the end of what it has printed.
type call struct {
	id, name string
	args     []byte

	output stream
	last   []string
	lines  int
}

// call finds a running call. An invalid one was never announced, and gets a blank.
func (r *request) call(id string) *call {
	if i := slices.IndexFunc(r.calls, func(c *call) bool { return c.id == id }); i >= 0 {
		return r.calls[i]
	}
	return &call{}
}

func (c *call) write(fragment string) {
	lines := c.output.write(fragment)
	c.last, c.lines = render.Tail(append(c.last, lines...), maxOutputRows), c.lines+len(lines)
}

func (c *call) title(style render.Style, mark string) string {
	name, subject, _ := strings.Cut(termtext.Clean(console.DescribeCall(c.name, c.args)), " ")
	return style.Paint(mark) + " " + render.Bold.Paint(name) + " " + subject
}

func (c *call) tail() []string {
	var rows []string
	if earlier := c.lines - len(c.last); earlier > 0 {
		rows = append(rows, "… "+console.Count(earlier, "earlier line"))
	}
	rows = slices.Concat(rows, c.last, c.output.rest())
	for i, row := range rows {
		rows[i] = render.Dim.Paint("  " + row)
	}
	return rows
}

func (s *Session) showResult(result agent.ToolResult) {
	r := &s.job.request
	c := r.call(result.ID)
	c.name = result.Name
	if r.calls = slices.DeleteFunc(r.calls, func(other *call) bool { return other == c }); len(r.calls) == 0 {
		s.endReply()
	}
	title := c.title(render.Green, "✓")
	if result.Failed {
		title = c.title(render.Red, "✗")
	}
	for _, row := range slices.Concat([]string{title}, c.tail(), diffRows(result.Diff)) {
		s.page.print(render.Fold(row, s.term.Width)...)
	}
	if result.Failed {
		s.say(render.Red, "  ", console.DescribeFailure(result))
	}
}

func diffRows(diff string) []string {
	var rows []string
	if _, hunks, ok := strings.Cut(termtext.Clean(diff), "\n@@"); ok { // the title has named the file
		rows = strings.Split(strings.TrimSuffix("@@"+hunks, "\n"), "\n")
	}
	rows = slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, `\ No newline`) })
	shown := rows[:min(len(rows), maxDiffRows)]
	for i, row := range shown {
		shown[i] = "  " + render.DiffStyle(row).Paint(row)
	}
	if more := len(rows) - len(shown); more > 0 {
		shown = append(shown, render.Dim.Paint("  … "+console.Count(more, "more line")+"; /diff shows all"))
	}
	return shown
}
