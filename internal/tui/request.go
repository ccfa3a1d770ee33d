package tui

import (
	"context"
	"fmt"
	"strings"
	"time"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/internal/provider"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/render"
	"miniagentic/internal/undo"
	"miniagentic/llm"
)

// What a request can be waiting for.
const (
	waiting           = "Waiting for the model"
	loading           = "Loading the model"
	reading           = "Reading the prompt"
	readingOrDrafting = "Reading, or writing a call"
	thinking          = "Thinking"
	writing           = "Writing"
	running           = "Running"
)

// request is the unfinished part of a request's display.
type request struct {
	// between is the activity before each reply.
	between string
	// silentCalls is true where a call is sent only once it is whole, as by Ollama.
	silentCalls bool

	prose render.Markdown
	reply reply
	calls []*call
}

// reply measures the model's current reply.
type reply struct {
	first, last time.Time
	size        int
	draft       string // the start of its calls
}

// ask sends a prompt to the model, and posts what happens.
func (s *Session) ask(ctx context.Context, prompt string) {
	model, err := s.console.Ready(ctx)
	if err != nil {
		s.post(func() { s.conclude(agent.Result{}, err) })
		return
	}
	s.post(func() {
		s.facts.model, s.job.request.between = model, reading
		if model.Hosted {
			s.job.request.between = waiting
		}
		s.job.doing(s.job.request.between)
	})
	watch, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	if !model.Hosted && s.console.Agent.Provider() == provider.Ollama {
		s.watchLoading(watch, model)
	}
	for event, err := range s.console.Ask(ctx, prompt) {
		switch event := event.(type) {
		case agent.Result:
			s.warmed = s.prefix(model)
			s.post(func() { s.conclude(event, err) })
			continue
		case agent.ToolResult, agent.Compaction:
			_, used := s.console.Agent.Usage()
			s.post(func() { s.facts.used = used })
		case agent.Text, agent.Thinking, agent.Drafting:
			stopWatching()
		}
		s.post(func() { s.show(event) })
	}
}

// watchLoading tells loading from reading, until the model is in memory.
func (s *Session) watchLoading(ctx context.Context, model llm.Info) {
	host := s.console.Config.Host
	s.post(func() { s.job.request.silentCalls = model.Tools })
	change := func(from, to string) {
		s.post(func() {
			if ctx.Err() == nil && s.job.activity == from {
				s.job.doing(to)
			}
		})
	}
	s.spawn(func() {
		for console.IsLoading(ctx, host, model.Name) {
			change(reading, loading)
			select {
			case <-ctx.Done():
			case <-time.After(2 * tickTime):
			}
		}
		change(loading, reading)
	})
}

// mayBeDrafting reports a silence that is too long to be put down to the prompt alone.
func (r *request) mayBeDrafting(activity string, waited time.Duration) bool {
	return r.silentCalls && activity == reading && waited > 5*time.Second
}

func (s *Session) show(event agent.Event) {
	r := &s.job.request
	switch event := event.(type) {
	case agent.Text:
		s.stream(writing, "", event.Text)
	case agent.Thinking:
		s.stream(thinking, render.Dim+render.Italic, event.Text)
	case agent.Drafting:
		s.draft(event.Text)
	case agent.Continued:
		s.endReply()
	case agent.ToolCall:
		s.endReply()
		r.calls = append(r.calls, &call{id: event.ID, name: event.Name, args: event.Args})
		s.job.doing(running)
	case agent.ToolOutput:
		r.call(event.ID).write(event.Text)
	case agent.ToolResult:
		s.showResult(event)
	case agent.Retry:
		if r.prose = (render.Markdown{}); r.reply.size > 0 {
			s.say(render.Dim, "↻ ", "Disregard the unfinished reply.")
		}
		s.endReply()
		s.say(render.Dim, "↻ ", console.DescribeRetry(event))
	case agent.Compaction:
		s.say(render.Dim, "↻ ", console.DescribeCompaction(event))
	case agent.Notice:
		s.endProse()
		s.say("", "! ", event.Text)
	}
}

func (s *Session) stream(activity string, style render.Style, fragment string) {
	r := &s.job.request
	if activity != s.job.activity {
		s.endProse()
		s.page.gap()
	}
	s.job.doing(activity)
	s.measure(fragment)
	r.prose.Base = style
	s.page.print(r.prose.Write(fragment, s.term.Width)...)
}

func (s *Session) draft(fragment string) {
	reply := &s.job.request.reply
	if len(reply.draft) < 200 {
		reply.draft += fragment
	}
	activity := "Writing a call"
	if strings.Contains(reply.draft, "write") || strings.Contains(reply.draft, "edit") {
		activity = "Writing a file"
	}
	s.job.doing(activity)
	s.measure(fragment)
	s.job.detail = "· " + short(reply.size) + " bytes"
}

// measure estimates the rate from sizes, since tokens are counted only at the end.
func (s *Session) measure(fragment string) {
	const bytesPerToken = 4
	reply := &s.job.request.reply
	if reply.last = time.Now(); reply.size == 0 {
		reply.first = reply.last
	}
	reply.size += len(fragment)
	s.rate(reply.size / bytesPerToken)
}

func (s *Session) rate(tokens int) {
	reply := s.job.request.reply
	if span := reply.last.Sub(reply.first).Seconds(); span > 0.3 && tokens > 0 {
		s.facts.rate = float64(tokens) / span
	}
}

func (s *Session) endProse() {
	r := &s.job.request
	s.page.print(r.prose.Rest(s.term.Width)...)
	if r.prose.Begun() {
		s.page.gap()
	}
	r.prose = render.Markdown{}
}

func (s *Session) endReply() {
	s.endProse()
	s.job.request.reply = reply{}
	s.job.doing(s.job.request.between)
}

// conclude ends a request with one line about it.
func (s *Session) conclude(result agent.Result, err error) {
	if result.Rounds == 1 {
		s.rate(result.Usage.Output)
	}
	s.endProse()
	s.job.request.calls = nil
	s.page.gap()
	s.report(err)
	if stopped := console.DescribeStop(result.Stop); stopped != "" {
		s.say("", "! ", stopped)
	}
	if err != nil && len(result.Changed) == 0 {
		return
	}
	changed, tokens, hint := "No changes", "", "/undo"
	if len(result.Changed) > 0 {
		changed = "Changed " + termtext.Paths(result.Changed)
	}
	if total := result.Usage.Input + result.Usage.Output; total > 0 {
		tokens = short(total) + " tokens"
	}
	if lasting := undo.DescribeLasting(result.Lasting); lasting != "" {
		s.say("", "! ", lasting)
	}
	if s.console.Config.ReadOnly || len(result.Lasting) > 0 {
		hint = ""
	}
	took := fmt.Sprintf("%.1fs", time.Since(s.job.began).Seconds())
	s.say(render.Dim, "", dotted(changed, took, tokens, hint))
}

func (r *request) live(width int) []string {
	rows := r.prose.Rest(width)
	for _, c := range r.calls {
		rows = append(append(rows, c.title(render.Dim, "·")), c.tail()...)
	}
	return rows
}
