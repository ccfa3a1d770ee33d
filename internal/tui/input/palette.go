package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
	"miniagentic/internal/tui/render"
)

// Choice is an entry of the palette.
type Choice struct {
	// Text replaces the word being completed. If it ends in a space or a slash,
	// more is expected; otherwise Enter also submits the line.
	Text        string
	Label, Help string
}

// Sources is what the palette completes from. It must answer at once, with
// what it has, and call Prompt.Refresh when it has more.
type Sources interface {
	Files() (workspace string, index Index)
	// Pick lists the arguments of /model or /resume.
	Pick(command string) []Choice
}

func isPicker(command string) bool { return command == "/model" || command == "/resume" }

type palette struct {
	choices []Choice
	from    int // where the word being completed starts
	// selected is -1 while Enter should take the line as it was typed.
	selected int
}

// complete offers what could end the text before the cursor. Any word may be a path if asked for.
func complete(before string, sources Sources, asked bool) palette {
	from := strings.LastIndexAny(before, " \t\n") + 1
	word, head := before[from:], strings.TrimSpace(before[:from])
	var args string
	for _, command := range console.Commands() {
		if head == "/"+command.Name {
			args = command.Args
		}
	}
	if at := strings.LastIndexByte(word, '@'); at == 0 || at > 0 && (word[at-1] > unicode.MaxASCII || word[at-1] == '(') {
		return palette{paths(word[at+1:], sources, false), from + at + 1, 0}
	}
	switch first := strings.TrimPrefix(args, "["); {
	case head == "" && strings.LastIndexByte(word, '/') == 0:
		return palette{commands(word), from, 0}
	case isPicker(head):
		return palette{filter(append(slices.Clip(sources.Pick(head)), subcommands(args)...), word), from, 0}
	case head == "cd" || strings.HasPrefix(first, "DIR"):
		return palette{paths(word, sources, true), from, -1}
	case asked && subcommands(args) == nil || strings.HasPrefix(first, "PATH"):
		return palette{paths(word, sources, false), from, -1}
	}
	return palette{filter(subcommands(args), word), from, -1}
}

func commands(typed string) []Choice {
	var choices []Choice
	for _, command := range console.Commands() {
		name := "/" + command.Name
		choice := Choice{name, name, command.Help}
		if isPicker(name) || command.Args != "" && command.Args[0] != '[' {
			choice.Text += " "
		}
		if strings.HasPrefix(name, strings.ToLower(typed)) {
			choices = append(choices, choice)
		}
	}
	return filter(choices, typed)
}

// subcommands finds the literal words in a usage such as "[stop N]".
func subcommands(args string) []Choice {
	var choices []Choice
	for _, word := range strings.FieldsFunc(args, func(r rune) bool { return !unicode.IsLower(r) }) {
		choice := Choice{Text: word, Label: word}
		if strings.Contains(args, word+" N") {
			choice.Text += " "
		}
		choices = append(choices, choice)
	}
	return choices
}

// filter keeps the choices that mention typed, with an exact one first.
func filter(choices []Choice, typed string) []Choice {
	var kept []Choice
	for _, choice := range choices {
		if strings.EqualFold(strings.TrimSpace(choice.Text), typed) {
			kept = slices.Insert(kept, 0, choice)
		} else if strings.Contains(strings.ToLower(choice.Text+" "+choice.Label), strings.ToLower(typed)) {
			kept = append(kept, choice)
		}
	}
	return kept
}

func paths(typed string, sources Sources, dirsOnly bool) []Choice {
	workspace, index := sources.Files()
	if entries, ok := outside(typed, workspace); ok {
		index = entries
	}
	var choices []Choice
	for _, path := range index.match(typed, dirsOnly) {
		choice := Choice{Text: path, Label: path}
		if strings.Contains(path, " ") {
			choice.Text = `"` + path + `" `
		} else if !strings.HasSuffix(path, "/") {
			choice.Text += " "
		}
		choices = append(choices, choice)
	}
	return choices
}

func (p *palette) move(by int) {
	p.selected = (max(p.selected, min(0, -by)) + by + len(p.choices)) % len(p.choices)
}

func (p *palette) rows(width int) []string {
	const most = 8
	first := max(0, min(p.selected-most/2, len(p.choices)-most))
	shown := p.choices[first:min(len(p.choices), first+most)]
	labelWidth := 0
	for _, choice := range shown {
		labelWidth = max(labelWidth, ansi.StringWidth(oneLine(choice.Label)))
	}
	var rows []string
	for i, choice := range shown {
		label, mark, style := oneLine(choice.Label), "  ", render.Style("")
		if over := ansi.StringWidth(label) - (width - 2); over > 0 && strings.HasPrefix(choice.Text, label) && strings.Contains(label, "/") {
			label = ansi.TruncateLeft(label, over+1, "…") // the end of a path says most
		}
		if first+i == p.selected {
			mark, style = "› ", render.Bold+render.Cyan
		}
		if choice.Help != "" {
			label = render.Pad(label, labelWidth+2)
		}
		rows = append(rows, style.Paint(mark+label)+render.Dim.Paint(oneLine(choice.Help)))
	}
	if more := len(p.choices) - first - len(shown); more > 0 {
		rows = append(rows, render.Dim.Paint(fmt.Sprintf("  ↓ %d more", more)))
	}
	return rows
}

func oneLine(text string) string { return console.Brief(termtext.Clean(text), 200) }
