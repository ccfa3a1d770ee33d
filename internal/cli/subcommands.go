package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"miniagentic/internal/console"
)

func (inv *invocation) subcommands() []*cobra.Command {
	slash := func(line string) func(*session, []string) int {
		return func(s *session, args []string) int {
			return s.handle(console.Line{Kind: console.SlashCommand, Text: line + " " + strings.Join(args, " ")})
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
		inv.acpCommand(),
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
		s, err := inv.open(false)
		if err != nil {
			return err
		}
		defer inv.close(s)
		inv.status = run(s, args)
		return nil
	}}
}
