package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"miniagentic/internal/acp"
	"miniagentic/internal/console"
)

func (inv *invocation) subcommands() []*cobra.Command {
	slash := func(line string) func(*session, []string) int {
		return func(s *session, args []string) int {
			return s.handle(s.alive, console.Line{Kind: console.SlashCommand, Text: line + " " + strings.Join(args, " ")})
		}
	}
	return []*cobra.Command{
		inv.subcommand("doctor", "Check the model, the sandbox and the folders", 0, (*session).doctor),
		inv.subcommand("login [URL]", "Sign in to an online service", 1, slash("/cloud login")),
		inv.subcommand("logout", "Sign out, and revoke this terminal's token", 0, slash("/cloud logout")),
		inv.subcommand("sessions", "List this workspace's sessions", 0, slash("/resume")),
		inv.subcommand("log [ID]", "Print a session, by default this workspace's last", 1, slash("/log")),
		inv.subcommand("undo", "Take back the last request that changed this workspace", 0, slash("/undo")),
		inv.subcommand("redo", "Reverse the last undo", 0, slash("/redo")),
		inv.subcommand("recover [PATH]", "List what undo removed or overwrote, or put it back", 1, slash("/recover")),
		{Use: "acp", Short: "Serve an editor, such as Zed, over the Agent Client Protocol", Args: atMost(0), RunE: inv.serveEditor},
	}
}

// atMost catches a sentence that happens to start with a subcommand's name.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return fmt.Errorf("too many words for the subcommand %q; if this is a prompt, put it in quotes", cmd.Name())
		}
		return nil
	}
}

func (inv *invocation) subcommand(use, short string, maxArgs int, run func(*session, []string) int) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: atMost(maxArgs), RunE: func(_ *cobra.Command, args []string) error {
		if err := inv.load(); err != nil {
			return err
		}
		s, err := inv.open(false)
		if err != nil {
			return err
		}
		defer inv.close(s)
		inv.status = run(s, args)
		return nil
	}}
}

func (inv *invocation) serveEditor(*cobra.Command, []string) error {
	if err := inv.load(); err != nil {
		return err
	}
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "This command is for an editor to start; see docs/editors.md. Ctrl-D leaves.")
	}
	// Otherwise a write to an editor that has gone would end the program before it has cleaned up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends it at once

	inv.fail(acp.Serve(ctx, inv.sources, os.Stdin, os.Stdout, os.Stderr))
	return nil
}
