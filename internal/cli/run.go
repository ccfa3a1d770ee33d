package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"miniagentic/agent"
	"miniagentic/internal/console"
	"miniagentic/internal/tui"
)

// maxInput is far more than any model's window holds.
const maxInput = 16 << 20

var errTooMuchInput = errors.New("the input is over 16 MB; save it in the workspace and name the file instead")

// run handles a prompt, a task, or else a session. Its error is one of usage.
func (inv *invocation) run(prompt string, hasPrompt, hasTask bool) error {
	if hasPrompt && hasTask {
		return errors.New("give a prompt or --task, not both")
	}
	if err := inv.load(); err != nil {
		return err
	}
	interactive := !hasPrompt && !hasTask
	if interactive && !inv.config.Plain && !inv.json && canDrawOn(os.Stdout) {
		return inv.runRich()
	}
	s, err := inv.open(interactive)
	if err != nil {
		return err
	}
	defer inv.close(s)

	if err := inv.resumeIn(s.Console); err != nil {
		return err
	}
	if interactive {
		inv.status = s.converse()
		return nil
	}

	ctx, stop := signal.NotifyContext(s.alive, os.Interrupt)
	defer stop()
	line, err := inv.oneLine(ctx, s.Agent.Workspace(), prompt, hasTask)
	switch {
	case ctx.Err() != nil:
		s.view.end(outcome{Stop: agent.StopCancelled}, "")
		inv.status = exitInterrupted
	case err != nil:
		return err
	case line.Kind == console.Empty:
		return errors.New("the prompt is empty; say what to do, or give none for a session")
	default:
		inv.status = s.handle(ctx, line)
	}
	return nil
}

func (inv *invocation) resumeIn(c *console.Console) error {
	if !inv.latest && inv.resume == "" {
		return nil
	}
	return c.Agent.Resume(inv.resume)
}

// runRich holds the rich session. Its error is one of usage.
func (inv *invocation) runRich() error {
	alive, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	rich := tui.New()
	c, err := console.Open(inv.config, inv.sources, rich, true)
	if err != nil {
		return err
	}
	if err := inv.resumeIn(c); err != nil {
		return errors.Join(err, c.Agent.Close())
	}
	if err := errors.Join(rich.Run(alive, c), c.Agent.Close()); alive.Err() != nil {
		inv.status = exitInterrupted
	} else {
		inv.fail(err)
	}
	return nil
}

// oneLine returns the line of a one-shot run, with any piped input that belongs to it.
func (inv *invocation) oneLine(ctx context.Context, dir, prompt string, isTask bool) (console.Line, error) {
	line := console.Route(prompt, dir)
	if isTask {
		line = console.Line{Kind: console.Prompt, Text: console.DropMentions(inv.task, dir)}
	}
	if isTask && inv.task == "-" || !isTask && line.Kind == console.Prompt && !isTerminal(os.Stdin) {
		piped, err := readInput(ctx)
		if err != nil {
			return line, err
		}
		if isTask {
			line.Text = piped
		} else if piped != "" {
			line.Text += "\n\n" + piped
		}
	}
	if line.Kind == console.Prompt && strings.TrimSpace(line.Text) == "" {
		line.Kind = console.Empty
	}
	return line, nil
}

func readInput(ctx context.Context) (string, error) {
	announcement := time.AfterFunc(time.Second, func() {
		fmt.Fprintln(os.Stderr, "Waiting for standard input to end. Add </dev/null to do without.")
	})
	defer announcement.Stop()
	var data []byte
	ended := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(decoded(os.Stdin), maxInput+1))
		ended <- err
	}()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	switch text := strings.TrimRight(string(data), "\r\n"); {
	case err != nil:
		return "", fmt.Errorf("reading standard input: %w", err)
	case len(data) > maxInput:
		return "", errTooMuchInput
	case strings.ContainsRune(text, 0):
		return "", errors.New("standard input is not text; save it in the workspace and name the file instead")
	default:
		return text, nil
	}
}

// decoded reads UTF-8, or the UTF-16 that Windows tools write.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// canDrawOn reports whether out and standard input are a terminal that takes escape sequences.
func canDrawOn(out *os.File) bool {
	return isTerminal(os.Stdin) && isTerminal(out) && os.Getenv("TERM") != "dumb"
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
