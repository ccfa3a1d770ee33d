package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"miniagentic/internal/acp"
)

func (inv *invocation) acpCommand() *cobra.Command {
	return &cobra.Command{Use: "acp", Short: "Serve an editor, such as Zed, over the Agent Client Protocol", Args: cobra.NoArgs, RunE: inv.serveEditor}
}

func (inv *invocation) serveEditor(*cobra.Command, []string) error {
	_, sources, err := inv.loadConfig()
	if err != nil {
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

	if err := acp.Serve(ctx, sources, os.Stdin, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		inv.status = exitFailed
	}
	return nil
}
