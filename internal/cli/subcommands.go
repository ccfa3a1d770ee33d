package cli

import (
	"github.com/spf13/cobra"

	"miniagentic/internal/console"
)

func (inv *invocation) subcommands() []*cobra.Command {
	slash := func(line string) func(*session, []string) int {
		return func(s *session, _ []string) int {
			return s.handle(console.Line{Kind: console.SlashCommand, Text: line})
		}
	}
	return []*cobra.Command{
		inv.subcommand("doctor", "Check the model, the sandbox and the folders", 0, (*session).doctor),
		inv.subcommand("sessions", "List this workspace's sessions", 0, slash("/resume")),
		inv.subcommand("log [ID]", "Print a session, by default this workspace's last", 1, (*session).log),
		inv.subcommand("undo", "Take back the last request that changed this workspace", 0, slash("/undo")),
		inv.subcommand("redo", "Reverse the last undo", 0, slash("/redo")),
		inv.acpCommand(),
	}
}

func (inv *invocation) subcommand(use, short string, maxArgs int, run func(*session, []string) int) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.MaximumNArgs(maxArgs), RunE: func(_ *cobra.Command, args []string) error {
		s, err := inv.open(false)
		if err != nil {
			return err
		}
		defer s.close()
		inv.status = run(s, args)
		return nil
	}}
}

func (s *session) log(args []string) int {
	id := ""
	if len(args) > 0 {
		id = args[0]
	}
	return s.finish(s.Agent.WriteLog(s.view.output(), id))
}

// finish reports how a subcommand ended.
func (s *session) finish(err error) int {
	out := outcome{err: err}
	s.view.end(out, "")
	return out.status(false)
}
