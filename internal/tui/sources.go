package tui

import (
	"context"
	"time"

	"miniagentic/internal/console"
	"miniagentic/internal/provider"
	"miniagentic/internal/tui/input"
)

// sources feeds the palette. Nothing is listed before it is wanted.
type sources struct {
	session   *Session
	workspace string

	index           input.Index
	fresh, scanning bool
	picks           map[string][]input.Choice
}

// reset notes that a line may have changed anything. Until the next scan ends, the last one serves.
func (src *sources) reset(workspace string) {
	if workspace != src.workspace {
		src.workspace, src.index = workspace, nil
	}
	src.fresh, src.picks = false, nil
}

func (src *sources) Files() (string, input.Index) {
	s, dir := src.session, src.workspace
	if !src.fresh && !src.scanning {
		src.fresh, src.scanning = true, true
		s.spawn(func() {
			input.Scan(s.alive, dir, func(index input.Index, whole bool) {
				s.post(func() {
					if dir == src.workspace && (whole || len(index) > len(src.index)) {
						src.index = index
					}
					src.scanning = !whole
					s.prompt.Refresh()
				})
			})
		})
	}
	return dir, src.index
}

func (src *sources) Pick(command string) []input.Choice {
	s := src.session
	choices, listed := src.picks[command]
	if !listed && s.job == nil {
		list := s.models
		if command == "/resume" {
			list = s.sessions
		}
		s.start(console.Empty, "Listing", func(ctx context.Context) {
			found := list(ctx)
			s.post(func() { src.picks = map[string][]input.Choice{command: found} })
		})
	}
	return choices
}

func (s *Session) models(ctx context.Context) (choices []input.Choice) {
	models, _ := s.console.ModelChoices(ctx) // submitting the command shows the error
	for _, model := range models {
		if model.Provider == provider.Cloud {
			model.Remark = "online: " + model.Remark
		}
		choices = append(choices, input.Choice{Text: model.Name, Label: model.Name, Help: model.Remark})
	}
	return choices
}

func (s *Session) sessions(context.Context) (choices []input.Choice) {
	sessions, _ := s.console.Agent.Sessions() // submitting the command shows the error
	for _, session := range sessions {
		if session.ID != s.console.Agent.Session() {
			when := session.Time.Local().Format(time.DateOnly + " 15:04")
			choices = append(choices, input.Choice{Text: session.ID, Label: console.Brief(session.Request, 50), Help: when})
		}
	}
	return choices
}
