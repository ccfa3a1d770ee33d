package tui

import (
	"context"
	"strings"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"miniagentic/agent"
	"miniagentic/internal/console"
)

func (s *Session) handle(event uv.Event) {
	switch event := event.(type) {
	case uv.KeyPressEvent:
		s.key(event.Keystroke(), event.Text)
		s.lastKey = time.Now()
	case uv.PasteEvent:
		s.prompt.Paste(event.Content) // never an answer to a question
		s.leaving, s.lastKey = false, time.Now()
	case uv.WindowSizeEvent:
		s.term.Measure()
	}
}

func (s *Session) key(name, text string) {
	s.leaving = s.leaving && name == "ctrl+c"
	switch {
	case name == "ctrl+c":
		s.interrupt()
	case name == "esc" || name == "alt+esc": // two in quick succession read as the latter
		if s.question.isOpen() || !s.prompt.Dismiss() {
			s.cancel()
		}
	case name == "ctrl+z":
		s.fail(s.term.Suspend(s.page.take()))
	case name == "ctrl+l":
		s.term.Clear()
	case s.question.isOpen():
		s.answerKey(name, text)
	case name == "ctrl+d" && s.prompt.Text() == "":
		s.ended = true
	default:
		if line, submitted := s.prompt.Key(name, text); submitted {
			s.submit(line)
		}
	}
}

// interrupt does the mildest thing that Ctrl-C could mean.
func (s *Session) interrupt() {
	switch {
	case s.cancel():
	case s.prompt.Text() != "" || s.prompt.IsOpen():
		s.prompt.Clear()
	default:
		s.ended, s.leaving = s.leaving, true
	}
}

// cancel stops the user's line, if one is under way, and drops those behind it.
func (s *Session) cancel() bool {
	s.queue = nil
	if s.job == nil || s.job.kind == console.Empty || s.job.stopping {
		return false
	}
	s.job.stop(context.Canceled)
	return true
}

// submit queues a line. A request makes way for it; a command runs to its end, as in a shell.
func (s *Session) submit(line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	s.queue = append(s.queue, line)
	switch {
	case s.job == nil:
		s.next()
	case s.job.kind == console.Prompt, s.job.kind == console.Empty:
		s.job.stop(agent.ErrSteered)
	}
}
