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
	"miniagentic/internal/tui/input"
	"miniagentic/internal/tui/terminal"
)

// face asks the user questions on the standard streams.
type face struct {
	text *textView
	// lines is nil in a one-shot run without a terminal.
	lines *lineReader
	// screen, if set, takes the place of lines. It reads Ctrl-C as a key, so a question passes that on to interrupt.
	screen    *terminal.Terminal
	interrupt func()
	// refused records that a command needed approval and nobody could give it.
	refused bool

	progressShown string
}

func newFace(text *textView, interactive bool) *face {
	f := &face{text: text}
	if interactive && canDrawOn(os.Stderr) {
		f.screen = terminal.New(os.Stderr, false)
	}
	if interactive || isTerminal(os.Stdin) {
		f.lines = newLineReader(os.Stdin)
	}
	return f
}

// ask shows a prompt and returns the next line.
func (f *face) ask(ctx context.Context, prompt string, read func(context.Context) (string, error)) (string, error) {
	f.text.endLines()
	if f.screen != nil {
		return input.ReadLine(ctx, f.screen, prompt+" ")
	}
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
		f.lines.discard()
	}
	answer, err := f.ask(ctx, prompt, f.lines.next)
	if errors.Is(err, context.Canceled) {
		f.interrupt()
	}
	return answer, err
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

func (f *face) canAskAPerson() bool { return f.canAsk() && isTerminal(f.lines.file) }

func (f *face) Approve(ctx context.Context, approval miniagentic.Approval, question console.Question) (miniagentic.Decision, error) {
	if approval.Kind == miniagentic.StartServers && !f.canAskAPerson() {
		return miniagentic.Deny, nil // a piped line was not written with this question in mind
	}
	if approval.Check && !f.canAsk() { // the request did not ask for it, so it has not failed
		f.Notify("The work will not be checked, because there is no terminal to ask at. " + remedy(approval))
		return miniagentic.Deny, miniagentic.ErrNobodyToAsk
	}
	if !f.canAsk() {
		f.refused = true
		f.Notify(fmt.Sprintf("Refused, because there is no terminal to ask at: %s\n%s", question.Subject, remedy(approval)))
		return miniagentic.Deny, miniagentic.ErrNobodyToAsk
	}
	f.Notify("  │ " + strings.ReplaceAll(question.Subject, "\n", "\n  │ ") + "\n  " + question.Choices())
	answer, err := f.askAnew(ctx, question.Prompt())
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
	if !f.canAskAPerson() { // a piped line is not consent to install software
		return false
	}
	answer, err := f.askAnew(ctx, question+" [y/N]")
	return err == nil && console.Decide(answer) == miniagentic.Once
}

func (f *face) Notify(text string) { f.text.status(text) }

// Progress draws a bar at a terminal, and prints every tenth elsewhere.
func (f *face) Progress(label string, percent, megabytes int) {
	label = console.Brief(label, 36)
	if !isTerminal(os.Stderr) {
		if line := fmt.Sprintf("%s: %d%%", label, percent/10*10); line != f.progressShown {
			f.progressShown = line
			f.text.status(line)
		}
		return
	}
	bar := strings.Repeat("#", percent/5)
	if line := fmt.Sprintf("%-36s [%-20s] %3d%% of %d MB", label, bar, percent, megabytes); line != f.progressShown {
		f.progressShown = line
		fmt.Fprint(os.Stderr, "\r")
		fmt.Fprint(f.text.stderr, line)
	}
}
