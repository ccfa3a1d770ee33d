package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/input"
	"miniagentic/internal/tui/render"
	"miniagentic/llm"
)

// facts are what the status line shows.
type facts struct {
	model            llm.Info
	used             int     // tokens in the window
	rate             float64 // tokens a second
	sandbox, credits string
}

// begin prints what can be said at once, and leaves the rest of the banner to the survey.
func (s *Session) begin() {
	workspace := s.console.Agent.Workspace()
	s.sources = sources{session: s, workspace: workspace}
	s.prompt.Sources = &s.sources
	if userHome, err := os.UserHomeDir(); err == nil {
		if below, err := filepath.Rel(userHome, workspace); err == nil && filepath.IsLocal(below) {
			workspace = filepath.Join("~", below)
		}
	}
	title := (render.Bold + render.Magenta).Paint("Mini Agentic") + render.Dim.Paint(" "+miniagentic.Version+" in ")
	s.page.print(render.Wrap(title+termtext.Clean(workspace), s.term.Width)...)

	var err error
	if s.prompt.History, err = input.LoadHistory(s.historyPath()); err != nil {
		s.say(render.Red, "✗ ", "Lines will not be remembered: "+err.Error())
	}
	s.stale = true
	s.next()
}

// survey finds the facts, and warms the model if the conversation is new to it.
func (s *Session) survey(ctx context.Context) {
	a := s.console.Agent
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	model, modelErr := s.console.Model(ctx)
	if prefix := s.prefix(model); modelErr == nil && prefix != s.warmed {
		s.warmed = prefix
		a.Warm()
	}
	sandbox, sandboxErr := a.Sandbox(s.alive) // cancelling would only make the next command start it again
	found := facts{model: model, sandbox: sandbox, credits: s.console.Credits(s.alive)}
	_, found.used = a.Usage()
	greet := false
	s.await(func() {
		found.rate, greet = s.facts.rate, !s.greeted && len(s.queue) == 0
		s.facts, s.greeted = found, true
	})
	if greet {
		s.post(func() { s.greet(modelErr, sandboxErr) })
		s.recap()
	}
}

// prefix changes whenever the start of the next prompt does.
func (s *Session) prefix(model llm.Info) string {
	return fmt.Sprint(model.Name, s.console.Agent.Session(), len(s.console.Agent.History()))
}

func (s *Session) greet(modelErr, sandboxErr error) {
	cfg := s.console.Config
	switch {
	case modelErr == nil:
		s.say(render.Dim, "", console.DescribeModel(cfg.Provider, s.facts.model))
	case errors.Is(modelErr, context.DeadlineExceeded):
		s.say(render.Dim, "", "The model's server has not answered yet.")
	case cfg.Provider == "ollama" && cfg.Host == "":
		s.say(render.Dim, "", "No model is ready. Your first request sets one up.")
	default:
		s.say(render.Red, "✗ ", modelErr.Error())
	}
	if sandboxErr != nil {
		s.say(render.Red, "✗ ", sandboxErr.Error())
	} else {
		s.say(render.Dim, "", s.console.DescribeSafety(s.facts.sandbox))
	}
}

// recap shows where a resumed conversation left off.
func (s *Session) recap() {
	history := s.console.Agent.History()
	for i, message := range slices.Backward(history) {
		if !message.IsRequest() {
			continue
		}
		last := history[len(history)-1]
		answered := i < len(history)-1 && last.Role == llm.Assistant
		s.post(func() {
			s.page.gap()
			s.say(render.Dim, input.Mark, console.Brief(message.Text(), 200))
			if answered {
				s.say(render.Dim, "  ", console.Brief(last.Text(), 400))
			}
		})
		return
	}
}

// status joins the facts, leaving out the least useful until they fit.
func (f facts) status(width int) string {
	const model, used, rate, sandbox, credits = 0, 1, 2, 3, 4
	parts := [...]string{model: termtext.Clean(cmp.Or(f.model.Name, "no model")), credits: termtext.Clean(f.credits)}
	if f == (facts{}) {
		return ""
	}
	if f.model.Window > 0 {
		parts[used] = fmt.Sprintf("%d%% context", 100*f.used/f.model.Window)
	} else if f.used > 0 {
		parts[used] = short(f.used) + " context"
	}
	if f.rate > 0 {
		parts[rate] = fmt.Sprintf("%.0f tok/s", f.rate)
	}
	if f.sandbox != "" {
		parts[sandbox] = "sandbox: " + f.sandbox
	}
	for _, spare := range []int{rate, sandbox, used} {
		if ansi.StringWidth(dotted(parts[:]...)) > width {
			parts[spare] = ""
		}
	}
	return dotted(parts[:]...)
}

func dotted(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), " · ")
}

func short(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%.1fk", float64(n)/1000)
}
