package tui

import (
	"context"
	"fmt"
	"strings"
	"time"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/input"
	"miniagentic/internal/tui/render"
	"miniagentic/internal/tui/terminal"
)

// question has an editor of its own, and takes keys only once its prompt is on
// the screen. Until then they go to the next line, and put the prompt off.
type question struct {
	prompt string
	asked  time.Time
	open   bool
	editor input.Editor
	answer chan string
}

const (
	// keysInFlight is how long a key pressed before a question may take to arrive.
	keysInFlight = 200 * time.Millisecond
	// typingPause is how long the keyboard must rest in the middle of a line.
	typingPause = time.Second
)

func (q *question) isOpen() bool { return q != nil && q.open }

// questionFrame opens the question if it is time, and shows it.
func (s *Session) questionFrame() terminal.Frame {
	q := s.question
	typing := s.prompt.Text() != "" && time.Since(s.lastKey) < typingPause || len(s.term.Events) > 0
	switch q.open = q.open || time.Since(q.asked) > keysInFlight && !typing; {
	case q.open:
		return q.editor.Frame(render.Bold.Paint(q.prompt)+" ", s.term.Width)
	case s.prompt.Text() == "":
		return terminal.Frame{}
	}
	frame := s.prompt.Frame("", s.term.Width)
	frame.Rows = append(frame.Rows, render.Dim.Paint("  The question waits for you to pause."))
	return frame
}

func (s *Session) answerKey(name, text string) {
	q := s.question
	if name != "enter" && name != "ctrl+d" {
		q.editor.Key(name, text)
		return
	}
	answer := strings.TrimSpace(q.editor.Text())
	if name == "ctrl+d" {
		answer = ""
	}
	s.question = nil
	s.say(render.Dim, "", q.prompt+" "+answer)
	s.page.gap()
	if strings.Contains(answer, " ") { // a sentence is a no, and what to do instead
		s.submit(answer)
	}
	q.answer <- answer
}

// inquire prints what a question is about, and waits for the answer.
func (s *Session) inquire(ctx context.Context, prompt string, describe func()) (string, error) {
	q := &question{prompt: prompt, answer: make(chan string, 1)}
	s.post(func() {
		s.page.gap()
		describe()
		s.question, q.asked = q, time.Now()
	})
	select {
	case answer := <-q.answer:
		s.post(func() { s.job.since = time.Now() })
		return answer, nil
	case <-ctx.Done():
		s.post(func() { s.question = nil })
		return "", ctx.Err()
	}
}

// Approve implements console.Face.
func (s *Session) Approve(ctx context.Context, approval miniagentic.Approval, worded console.Question) (miniagentic.Decision, error) {
	answer, err := s.inquire(ctx, worded.Prompt(), func() {
		bar := render.Magenta.Paint("┃ ")
		s.page.print(render.Hang(bar, bar, render.Bold.Paint(worded.Subject), s.term.Width)...)
		style := render.Dim
		if approval.Network || approval.Sandbox == "none" || len(approval.Unprotected) > 0 {
			style = render.Red
		}
		s.page.print(render.Hang(bar, bar, style.Paint(worded.Choices()), s.term.Width)...)
	})
	return console.Decide(answer), err
}

// Confirm implements console.Face.
func (s *Session) Confirm(ctx context.Context, question string) bool {
	answer, _ := s.inquire(ctx, "[y/N]", func() { s.say(render.Bold, "", question) }) // cancelling is a no
	return console.Decide(answer) == miniagentic.Once
}

// Progress implements console.Face.
func (s *Session) Progress(label string, percent, megabytes int) {
	s.post(func() {
		s.job.doing(console.Brief(termtext.Clean(label), 60))
		bar := strings.Repeat("█", percent/10) + strings.Repeat("░", 10-percent/10)
		s.job.detail = fmt.Sprintf("%s %d%% of %d MB", bar, percent, megabytes)
	})
}

// Notify implements console.Face.
func (s *Session) Notify(text string) { s.post(func() { s.say("", "! ", text) }) }
