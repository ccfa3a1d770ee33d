// Package tui is the rich terminal session. Finished output is printed once,
// into the terminal's own scrollback; only a few live rows are ever redrawn.
//
// One goroutine owns the screen and all state. The agent is used by one job at
// a time, on another goroutine, which posts what it wants changed.
package tui

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"miniagentic/internal/console"
	"miniagentic/internal/tui/input"
	"miniagentic/internal/tui/terminal"
)

// Session is a rich session, and the console.Face of its console.
type Session struct {
	console *console.Console
	term    *terminal.Terminal

	alive   context.Context
	updates chan func()
	closed  chan struct{}
	working sync.WaitGroup

	// remembered is closed once the latest line is in the history file.
	remembered chan struct{}

	page     page
	prompt   input.Prompt
	sources  sources
	facts    facts
	job      *job
	queue    []string
	question *question
	// stale says that facts need a survey, and warmed what the model has been shown.
	stale  bool
	warmed string

	lastKey                 time.Time
	greeted, leaving, ended bool
	failure                 error
}

// New returns a session, to open a console with and then to Run.
func New() *Session {
	return &Session{updates: make(chan func(), 256), closed: make(chan struct{})}
}

const (
	frameTime = 8 * time.Millisecond
	tickTime  = 100 * time.Millisecond
)

// Run holds the terminal until the user leaves or ctx ends.
func (s *Session) Run(ctx context.Context, c *console.Console) error {
	s.console, s.term = c, terminal.New(os.Stdout, !c.Config.NoColor)
	if err := s.term.Acquire(); err != nil {
		return fmt.Errorf("cannot use this terminal (%w); pass --plain", err)
	}
	// Keys send no signals in raw mode, but they do while a !! line has the terminal.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGQUIT)
	ctx, cancel := context.WithCancel(ctx)
	defer func() {
		cancel()
		close(s.closed)
		s.term.Release(s.page.take())
		signal.Stop(interrupts)
		s.working.Wait()
	}()
	s.alive = ctx
	s.begin()

	// An idle session has no timer running.
	var drawn time.Time
	redraw := time.NewTimer(0)
	for !s.ended {
		select {
		case event, ok := <-s.term.Events:
			s.ended = !ok
			s.handle(event)
		case update := <-s.updates:
			update()
		case <-s.term.Resized:
			s.term.Measure()
		case <-interrupts:
			if s.term.Events != nil {
				s.interrupt()
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-redraw.C:
			s.term.Draw(s.page.take(), s.frame())
			if drawn = time.Now(); s.job != nil {
				redraw.Reset(tickTime)
			}
			continue
		}
		redraw.Reset(frameTime - time.Since(drawn))
	}
	return s.failure
}

// post has the screen's goroutine call update.
func (s *Session) post(update func()) {
	select {
	case s.updates <- update:
	case <-s.closed:
	}
}

// await is like post, but also waits for the update.
func (s *Session) await(update func()) {
	done := make(chan struct{})
	s.post(func() {
		update()
		close(done)
	})
	select {
	case <-done:
	case <-s.closed:
	}
}

// spawn runs work aside. A panic in it ends the session with the terminal restored.
func (s *Session) spawn(work func()) {
	s.working.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				crash := fmt.Errorf("crashed: %v\n%s", cause, debug.Stack())
				s.post(func() { s.fail(crash) })
			}
		}()
		work()
	})
}

func (s *Session) fail(err error) {
	if err != nil {
		s.failure, s.ended = err, true
	}
}
