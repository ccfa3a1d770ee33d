package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"miniagentic"
	"miniagentic/internal/console"
	"miniagentic/internal/tui/terminal"
)

// face asks the user questions on the standard streams.
type face struct {
	text *textView
	// lines is nil in a one-shot run without a terminal.
	lines *lineReader
	// agreed is --setup.
	agreed bool
	// refused records that a command needed approval and nobody could give it.
	refused bool

	progressShown string
}

func newFace(text *textView, interactive, agreed bool) *face {
	f := &face{text: text, agreed: agreed}
	if interactive || isTerminal(os.Stdin) {
		f.lines = newLineReader(os.Stdin)
	}
	return f
}

// ask shows a prompt and returns the next line.
func (f *face) ask(ctx context.Context, prompt string, read func(context.Context) (string, error)) (string, error) {
	f.text.endLines()
	fmt.Fprint(os.Stderr, prompt, " ")
	answer, err := read(ctx)
	if err != nil || !isTerminal(f.lines.file) {
		fmt.Fprintln(os.Stderr) // no Enter was echoed
	}
	return answer, err
}

// askAnew is ask for a question, which nothing typed before it may answer.
func (f *face) askAnew(ctx context.Context, prompt string) (string, error) {
	if isTerminal(f.lines.file) {
		if err := terminal.DiscardTyped(f.lines.file); err != nil {
			return "", err
		}
		f.lines.setAside()
	}
	return f.ask(ctx, prompt, f.lines.next)
}

// canAsk finds the terminal when standard input is a pipe, as in `git diff | mini-agentic`.
func (f *face) canAsk() bool {
	if f.lines == nil && isTerminal(os.Stderr) {
		if tty, err := os.Open("/dev/tty"); err == nil {
			f.lines = newLineReader(tty)
		}
	}
	return f.lines != nil
}

func (f *face) Approve(ctx context.Context, approval miniagentic.Approval) (miniagentic.Decision, error) {
	question := console.Word(approval)
	if approval.Kind == miniagentic.StartServers && (!f.canAsk() || !isTerminal(f.lines.file)) {
		return miniagentic.Deny, nil // a piped line was not written with this question in mind
	}
	if !f.canAsk() {
		f.refused = true
		f.Notify(fmt.Sprintf("Refused, because there is no terminal to ask at: %s\n%s", question.Subject, remedy(approval)))
		return miniagentic.Deny, miniagentic.ErrNobodyToAsk
	}
	f.Notify("  │ " + strings.ReplaceAll(question.Subject, "\n", "\n  │ ") + "\n  " + question.Choices)
	answer, err := f.askAnew(ctx, question.Prompt)
	if errors.Is(err, io.EOF) {
		return miniagentic.Deny, nil
	}
	return console.Decide(answer), err
}

func remedy(approval miniagentic.Approval) string {
	switch {
	case approval.Kind == miniagentic.SendSecret:
		return "Secret files go to a hosted model only if you approve it at a terminal."
	case approval.Network:
		return "To allow it, pass --yes and --allow-network."
	case approval.Sandbox == "none":
		return "There is no sandbox. To run it all the same, pass --yes and --sandbox none."
	}
	return "To allow it, pass --yes or --allow RULE."
}

func (f *face) Confirm(ctx context.Context, question string) bool {
	if f.agreed {
		f.Notify(question + " Yes (--setup).")
		return true
	}
	// A piped line is not consent to install software.
	if !f.canAsk() || !isTerminal(f.lines.file) {
		return false
	}
	answer, err := f.askAnew(ctx, question+" [y/N]")
	return err == nil && console.Decide(answer) == miniagentic.Once
}

func (f *face) Notify(text string) { f.text.status(text) }

// Progress draws a bar at a terminal, and prints every tenth elsewhere.
func (f *face) Progress(label string, done, total int64) {
	if total <= 0 {
		return
	}
	percent, width := int(min(done, total)*100/total), 20
	label = console.Brief(label, 36)
	if !isTerminal(os.Stderr) {
		if line := fmt.Sprintf("%s: %d%%", label, percent/10*10); line != f.progressShown {
			f.progressShown = line
			f.text.status(line)
		}
		return
	}
	bar := strings.Repeat("#", percent*width/100)
	if line := fmt.Sprintf("%-36s [%-*s] %3d%% of %d MB", label, width, bar, percent, total/1e6); line != f.progressShown {
		f.progressShown = line
		fmt.Fprint(os.Stderr, "\r")
		fmt.Fprint(f.text.stderr, line)
	}
}
