package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"miniagentic"
	"miniagentic/agent"
	"miniagentic/internal/console"
)

// session handles lines, one or many, on the standard streams.
type session struct {
	*console.Console
	face   *face
	view   view
	stdout stdout

	// attended is true when a person is typing the lines at a terminal.
	attended bool
	// alive ends when the program is told to stop; Ctrl-C ends only a line.
	alive context.Context
	stop  context.CancelFunc
}

// stdout remembers a failure to write, so that a lost answer is not a success.
type stdout struct{ err error }

func (s *stdout) Write(p []byte) (n int, err error) {
	n, err = os.Stdout.Write(p)
	s.err = cmp.Or(s.err, err)
	return n, err
}

// view shows what becomes of a line.
type view interface {
	event(agent.Event)
	// output takes what a slash command or shell line prints.
	output() io.Writer
	end(outcome outcome, sessionID string)
}

type outcome struct {
	agent.Result
	err error
	// code is a shell line's exit code.
	code int
}

func (inv *invocation) open(interactive bool) (*session, error) {
	s := &session{attended: interactive && isTerminal(os.Stdin)}
	text := newTextView(&s.stdout, os.Stderr, interactive || isTerminal(os.Stdout))
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() && !interactive {
		text.verbatim = &s.stdout
	}
	s.view, s.face = text, newFace(text, interactive)
	if inv.json {
		s.view = &jsonView{w: &s.stdout, notify: text.status}
	}
	var err error
	if s.Console, err = console.Open(inv.config, inv.sources, s.face, s.attended); err != nil {
		return nil, err
	}
	s.alive, s.stop = signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	return s, nil
}

func (inv *invocation) close(s *session) {
	inv.fail(s.Agent.Close())
	s.stop()
}

// converse handles lines until the input ends.
func (s *session) converse() int {
	if s.attended {
		s.greet()
	}
	for interrupted := false; ; {
		typed, err := s.readLine()
		switch {
		case s.alive.Err() != nil || errors.Is(err, context.Canceled) && !s.attended:
			return exitInterrupted
		case errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) && interrupted:
			return exitOK
		case errors.Is(err, context.Canceled):
			interrupted = true
			s.face.Notify("Press Ctrl-C again, or Ctrl-D, to leave.")
			continue
		case err != nil:
			s.view.end(outcome{err: err}, "")
			return exitFailed
		}
		interrupted = false
		switch line := console.Route(typed, s.Agent.Workspace()); line.Kind {
		case console.Empty:
		case console.Quit:
			return exitOK
		default:
			if s.handle(s.alive, line) == exitInterrupted && !s.attended {
				return exitInterrupted
			}
		}
	}
}

func (s *session) greet() {
	s.face.Notify(fmt.Sprintf("Mini Agentic %s in %s. /help lists the commands.", miniagentic.Version, s.Agent.Workspace()))
	s.Agent.Warm()
	if sandbox, err := s.Agent.Sandbox(s.alive); err != nil {
		s.face.Notify("Error: " + err.Error())
	} else {
		s.face.Notify(s.DescribeSafety(sandbox))
	}
}

func (s *session) readLine() (string, error) {
	ctx, stop := signal.NotifyContext(s.alive, os.Interrupt)
	defer stop()
	if s.attended {
		return s.face.ask(ctx, ">", s.face.lines.typed)
	}
	return s.face.lines.next(ctx)
}

// handle sees one line through, and returns the exit status that it earns.
func (s *session) handle(ctx context.Context, line console.Line) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	s.face.interrupt = stop

	out := outcome{Stop: agent.StopAnswer}
	switch line.Kind {
	case console.Prompt:
		for event, err := range s.Ask(ctx, line.Text) {
			if result, ok := event.(agent.Result); ok {
				out.Result, out.err = result, err
			} else {
				s.view.event(event)
			}
		}
	case console.SlashCommand:
		out.err = s.Execute(ctx, line.Text, s.view.output())
	case console.HostShell:
		if out.err = errHostShell; s.attended {
			out.code, out.err = s.HostShell(ctx, line.Text)
		}
	case console.Shell:
		out.code, out.err = s.Shell(ctx, line.Text, s.attended, s.view.output())
	}
	if out.err != nil && ctx.Err() != nil {
		out.Stop = agent.StopCancelled
	}
	s.view.end(out, s.Agent.Session())
	if s.stdout.err != nil {
		s.face.Notify("Error: " + s.stdout.err.Error())
		return exitFailed
	}
	return out.status(s.face.refused)
}

var errHostShell = fmt.Errorf("%w: !! works only when typed at a terminal; ! runs a command in the sandbox", console.ErrUsage)

func (out outcome) status(refused bool) int {
	switch {
	case out.Stop == agent.StopCancelled:
		return exitInterrupted
	case errors.Is(out.err, console.ErrUsage):
		return exitUsage
	case refused || errors.Is(out.err, miniagentic.ErrNobodyToAsk):
		return exitRefused
	case out.err != nil:
		return exitFailed
	case out.Unmet:
		return exitCheckFailed
	case out.Stop == agent.StopRounds || out.Stop == agent.StopRepeats:
		return exitStopped
	}
	return out.code
}
