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

	"miniagentic/internal/console"
	"miniagentic/internal/termtext"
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
	interactive := !hasPrompt && !hasTask
	if plain, _ := inv.settings.GetBool("plain"); interactive && !plain && !inv.json && isFullTerminal() {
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

	line, err := inv.oneLine(s.alive, s.Agent.Workspace(), prompt, hasTask)
	if s.alive.Err() != nil {
		inv.status = exitInterrupted
		return nil
	} else if err != nil {
		return err
	}
	if line.Kind == console.Empty {
		return errors.New("the prompt is empty")
	}
	inv.status = s.handle(line)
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
	cfg, sources, err := inv.loadConfig()
	if err != nil {
		return err
	}
	alive, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var c *console.Console
	rich := tui.New(tui.Options{NoColor: cfg.NoColor, Agreed: inv.setup, Credits: func() string { return c.Credits(alive) }})
	if c, err = console.Open(cfg, sources, rich, true); err != nil {
		return err
	}
	if err := inv.resumeIn(c); err != nil {
		return errors.Join(err, c.Agent.Close())
	}
	if err := errors.Join(rich.Run(alive, c), c.Agent.Close()); alive.Err() != nil {
		inv.status = exitInterrupted
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", termtext.Clean(err.Error()))
		inv.status = exitFailed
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

func isFullTerminal() bool {
	return isTerminal(os.Stdin) && isTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
