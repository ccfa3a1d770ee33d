package tui

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/input"
	"miniagentic/internal/tui/render"
)

// job is the one piece of work that is using the console.
type job struct {
	// kind is Empty for work that the user did not ask for.
	kind     console.Kind
	began    time.Time
	cancel   context.CancelCauseFunc
	stopping bool

	activity, detail string
	since            time.Time

	request request
	output  stream
}

func (j *job) stop(cause error) {
	j.stopping = true
	j.cancel(cause)
}

// doing names what is being waited for, and restarts its clock if that is new.
func (j *job) doing(activity string) {
	if activity != j.activity {
		j.activity, j.detail, j.since = activity, "", time.Now()
	}
}

func (s *Session) start(kind console.Kind, activity string, work func(context.Context)) {
	ctx, cancel := context.WithCancelCause(s.alive)
	s.job = &job{kind: kind, began: time.Now(), cancel: cancel}
	s.job.doing(activity)
	s.spawn(func() {
		defer cancel(nil)
		work(ctx)
		s.post(s.next)
	})
}

// next starts the next line, or else brings the facts up to date.
func (s *Session) next() {
	s.job = nil
	switch {
	case len(s.queue) > 0:
		typed := s.queue[0]
		s.queue, s.stale, s.greeted = s.queue[1:], true, true
		s.enter(typed)
	case s.stale:
		s.stale = false
		s.start(console.Empty, "Checking the model and the sandbox", s.survey)
	default:
		s.prompt.Refresh() // a picker may have been waiting for the console
	}
}

func (s *Session) enter(typed string) {
	line := console.Route(typed, s.console.Agent.Workspace())
	if line.Kind == console.Quit {
		s.ended = true
		return
	}
	s.echo(typed)
	s.remember(typed)
	activity := running
	if line.Kind == console.Prompt {
		activity = waiting
		s.page.gap()
	}
	s.start(line.Kind, activity, func(ctx context.Context) {
		if line.Kind == console.Prompt {
			s.ask(ctx, line.Text)
		} else {
			s.command(ctx, line)
		}
		workspace := s.console.Agent.Workspace()
		s.post(func() { s.sources.reset(workspace) })
	})
}

func (s *Session) remember(typed string) {
	if s.console.Mask(typed) != typed {
		return
	}
	path, earlier, done := s.historyPath(), s.remembered, make(chan struct{})
	s.remembered = done
	s.spawn(func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		_ = input.Remember(path, typed) // a bad file was reported at the start
	})
}

func (s *Session) historyPath() string { return filepath.Join(s.console.Dirs().State, "history.json") }

func (s *Session) echo(typed string) {
	const most = 12
	rows := render.Wrap(render.Bold.Paint(strings.TrimSpace(typed)), s.term.Width-2)
	if len(rows) > most {
		rows = append(rows[:most-1], render.Dim.Paint("… "+console.Count(len(rows)-most+1, "more line")))
	}
	s.page.gap()
	lead := (render.Bold + render.Magenta).Paint(input.Mark)
	for _, row := range rows {
		s.page.print(lead + row)
		lead = "  "
	}
}

// command carries out a line that is not for the model.
func (s *Session) command(ctx context.Context, line console.Line) {
	output := writerFunc(func(text string) {
		s.post(func() {
			for _, row := range s.job.output.write(text) {
				if strings.EqualFold(line.Text, "/diff") || strings.HasPrefix(line.Text, "git diff") {
					row = render.DiffStyle(row).Paint(row)
				}
				s.page.print(row)
			}
		})
	})
	var code int
	var err error
	switch session := s.console.Agent.Session(); line.Kind {
	case console.SlashCommand:
		if err = s.console.Execute(ctx, line.Text, output); s.console.Agent.Session() != session {
			s.recap()
		}
	case console.Shell:
		code, err = s.console.Shell(ctx, line.Text, true, output)
	case console.HostShell:
		s.await(func() { s.term.Release(s.page.take()) })
		code, err = s.console.HostShell(ctx, line.Text)
		s.post(func() { s.fail(s.term.Acquire()) })
	}
	if code != 0 && err == nil {
		err = fmt.Errorf("exit %d", code)
	}
	s.post(func() {
		s.page.print(s.job.output.rest()...)
		s.job.output = stream{}
		s.report(err)
	})
}

// report says why a line failed, if it did.
func (s *Session) report(err error) {
	switch {
	case err == nil:
	case s.job.stopping || errors.Is(err, context.Canceled):
		s.say(render.Dim, "", "Cancelled.")
	default:
		s.say(render.Red, "✗ ", err.Error())
	}
}

type writerFunc func(text string)

func (w writerFunc) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

// stream cuts a command's output into clean lines.
type stream struct {
	cleaner termtext.Cleaner
	open    string
}

func (o *stream) write(fragment string) []string {
	const longest = 1 << 14
	lines := strings.Split(o.open+o.cleaner.Next(fragment), "\n")
	if o.open = lines[len(lines)-1]; len(o.open) > longest {
		o.open = ""
		return lines
	}
	return lines[:len(lines)-1]
}

func (o *stream) rest() []string {
	if o.open == "" {
		return nil
	}
	return []string{o.open}
}
