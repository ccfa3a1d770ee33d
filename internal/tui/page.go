package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/render"
	"miniagentic/internal/tui/terminal"
)

// page is the finished lines that have yet to be printed.
type page struct {
	lines []string
	// afterText is false at the top and after a blank line; wantsGap asks for one before the next line.
	afterText, wantsGap bool
}

func (p *page) print(lines ...string) {
	if len(lines) > 0 {
		p.lines = append(p.lines, p.spaced(lines)...)
		p.afterText, p.wantsGap = lines[len(lines)-1] != "", false
	}
}

// spaced returns lines as they would be printed next.
func (p *page) spaced(lines []string) []string {
	if p.wantsGap && p.afterText && len(lines) > 0 {
		return append([]string{""}, lines...)
	}
	return lines
}

func (p *page) gap() { p.wantsGap = true }

func (p *page) take() (lines []string) {
	lines, p.lines = p.lines, nil
	return lines
}

// say prints text from anywhere, wrapped, after a mark.
func (s *Session) say(style render.Style, mark, text string) {
	indent := strings.Repeat(" ", ansi.StringWidth(mark))
	s.page.print(render.Hang(style.Paint(mark), indent, style.Paint(termtext.Clean(text)), s.term.Width)...)
}

const (
	maxLiveRows = 10
	// Work that ends sooner than this shows no spinner, which would only flicker.
	spinnerDelay = 150 * time.Millisecond
)

// frame lays out the live rows: unfinished output, what is going on, the prompt, the status.
func (s *Session) frame() terminal.Frame {
	if s.question != nil {
		return s.questionFrame()
	}
	width := s.term.Width
	var above []string
	if j := s.job; j != nil {
		above = render.Tail(s.page.spaced(append(j.request.live(width), j.output.rest()...)), maxLiveRows)
		if j.kind == console.Prompt || time.Since(j.began) > spinnerDelay {
			above = append(above, "", j.progress(width))
		}
	}
	above = append(above, "")

	frame := s.prompt.Frame(s.placeholder(), width)
	for _, line := range render.Tail(s.queue, 3) {
		frame.Rows = append(frame.Rows, render.Dim.Paint("  next: "+console.Brief(line, width)))
	}
	if s.leaving {
		frame.Rows = append(frame.Rows, render.Dim.Paint("  Press Ctrl-C again to leave."))
	} else if !s.prompt.IsOpen() {
		frame.Rows = append(frame.Rows, render.Dim.Paint("  "+s.facts.status(width-2)))
	}
	frame.Rows, frame.CursorRow = slices.Concat(above, frame.Rows), frame.CursorRow+len(above)
	return frame
}

func (s *Session) placeholder() string {
	switch {
	case s.job != nil && s.job.kind == console.Prompt:
		return "Type to steer, Esc to stop"
	case s.job != nil && s.job.kind != console.Empty && time.Since(s.job.began) > spinnerDelay:
		return "Esc to stop"
	}
	return "Ask, / for commands, @ for files"
}

// progress is the row that says what is being waited for, and for how long.
func (j *job) progress(width int) string {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	activity, waited := j.activity, time.Since(j.since)
	if j.stopping {
		activity = "Stopping"
	} else if j.request.mayBeDrafting(activity, waited) {
		activity = readingOrDrafting
	}
	clock := " " + strings.TrimSpace(fmt.Sprint(waited.Truncate(time.Second), " ", j.detail))
	return render.Magenta.Paint(string(spinner[int(time.Since(j.began)/tickTime)%len(spinner)])) + " " +
		render.Clip(activity, max(width/3, width-2-ansi.StringWidth(clock))) + render.Dim.Paint(clock)
}
