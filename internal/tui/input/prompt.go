package input

import (
	"slices"
	"strings"

	"miniagentic/internal/console"
	"miniagentic/internal/tui/render"
	"miniagentic/internal/tui/terminal"
)

// Mark starts the user's lines.
const Mark = "❯ "

// Prompt is an editor with history and a palette.
type Prompt struct {
	Editor
	History History
	Sources Sources

	mode    mode
	palette palette
	// recalled counts back from the newest entry of History; at 0 the text is the user's own.
	recalled int
	own      string
}

type mode int

const (
	resting    mode = iota // no palette, as after a paste, a recall or Esc
	typing                 // the palette opens where it applies
	completing             // Tab has asked for it
	searching              // it shows the history
)

// Paste inserts text, and never submits it.
func (p *Prompt) Paste(text string) {
	p.Insert(text)
	p.enter(resting)
}

// Clear empties the line.
func (p *Prompt) Clear() {
	p.Set("")
	p.recalled = 0
	p.enter(resting)
}

// Dismiss closes the palette, and reports whether it was open.
func (p *Prompt) Dismiss() bool {
	wasOpen := p.IsOpen()
	p.enter(resting)
	return wasOpen
}

// IsOpen reports whether the palette is showing.
func (p *Prompt) IsOpen() bool { return len(p.palette.choices) > 0 || p.mode == searching }

// Key handles a key, and returns the line if that submits it.
func (p *Prompt) Key(name, text string) (line string, submitted bool) {
	choosing := len(p.palette.choices) > 0
	switch name {
	case "enter":
		if !p.confirm() {
			return "", false
		}
		if line = p.text; strings.TrimSpace(line) != "" {
			p.History = p.History.with(line)
		}
		p.Clear()
		return line, true
	case "tab":
		p.tab()
	case "up", "ctrl+p", "shift+tab":
		p.step(-1)
	case "down", "ctrl+n":
		p.step(+1)
	case "ctrl+r":
		if p.mode != searching {
			p.enter(searching)
		} else if choosing {
			p.palette.move(+1)
		}
	default:
		p.edit(name, text)
	}
	return "", false
}

func (p *Prompt) edit(name, text string) {
	if slices.Contains([]string{"right", "ctrl+f", "end", "ctrl+e"}, name) {
		p.Insert(p.suggestion())
	}
	before := p.text
	p.Editor.Key(name, text)
	switch {
	case p.text == before:
		p.enter(resting)
	case p.mode == searching, p.mode == completing && text != " ":
		p.Refresh()
	default:
		p.enter(typing)
	}
}

func (p *Prompt) enter(m mode) {
	p.mode = m
	p.Refresh()
}

// Refresh works out the palette again.
func (p *Prompt) Refresh() {
	p.palette = palette{}
	switch p.mode {
	case typing, completing:
		p.palette = complete(p.text[:p.cursor], p.Sources, p.mode == completing)
	case searching:
		for _, line := range slices.Backward(p.History) {
			p.palette.choices = append(p.palette.choices, Choice{Text: line, Label: line})
		}
		p.palette.choices = filter(p.palette.choices, p.text)
	}
}

func (p *Prompt) tab() {
	if len(p.palette.choices) == 0 {
		if p.enter(completing); len(p.palette.choices) != 1 {
			return
		}
	}
	p.accept(p.palette.choices[max(0, p.palette.selected)])
}

func (p *Prompt) accept(choice Choice) {
	switch {
	case p.mode == searching:
		p.Set(choice.Text)
		p.enter(resting)
	case strings.HasSuffix(choice.Text, "/"):
		p.replace(p.palette.from, p.cursor, choice.Text)
		p.Refresh()
	default:
		p.replace(p.palette.from, p.cursor, choice.Text)
		p.enter(typing)
	}
}

// confirm takes the selected choice, and reports whether the line is ready to go.
func (p *Prompt) confirm() bool {
	wasSearching := p.mode == searching
	if len(p.palette.choices) == 0 || p.palette.selected < 0 {
		p.enter(resting)
		return !wasSearching
	}
	choice := p.palette.choices[p.palette.selected]
	typedOut := p.palette.from > 0 && p.text[p.palette.from:p.cursor] == strings.TrimSpace(choice.Text)
	if typedOut {
		return true
	}
	p.accept(choice)
	return !wasSearching && !strings.HasSuffix(choice.Text, " ") && !strings.HasSuffix(choice.Text, "/")
}

// step moves through the palette, else the lines of the text, else the history.
func (p *Prompt) step(by int) {
	if len(p.palette.choices) > 0 {
		p.palette.move(by)
		return
	}
	defer p.enter(resting)
	to := p.recalled - by
	if p.moveLine(by < 0) || to < 0 || to > len(p.History) {
		return
	}
	if p.recalled == 0 {
		p.own = p.text
	}
	if p.recalled = to; to == 0 {
		p.Set(p.own)
	} else {
		p.Set(p.History[len(p.History)-to])
	}
}

func (p *Prompt) suggestion() string {
	if p.cursor < len(p.text) || p.IsOpen() {
		return ""
	}
	return p.History.suggest(p.text)
}

// Frame shows the line and the palette. placeholder stands in for an empty line.
func (p *Prompt) Frame(placeholder string, width int) terminal.Frame {
	label, faint := Mark, p.suggestion()
	if p.mode == searching {
		label = "history " + Mark
	} else if p.text == "" {
		faint = placeholder
	}
	for _, command := range console.Commands() {
		if p.text == "/"+command.Name+" " {
			faint = command.Args
		}
	}
	frame := p.Editor.Frame((render.Bold + render.Magenta).Paint(label), width)
	frame.Rows[len(frame.Rows)-1] += render.Dim.Paint(faint)
	frame.Rows = append(frame.Rows, p.palette.rows(width)...)
	return frame
}
