// Package service assembles mini-agentic-cloud: its command line and its server.
package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/home"
	"miniagentic/internal/termtext"
)

// Main runs the program and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if err := Command().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", termtext.Clean(err.Error()))
		return 1
	}
	return 0
}

// app is what the subcommands work on.
type app struct {
	database, registryFile string

	registry *registry.Registry
	db       *store.DB
	ledger   *ledger.Ledger
}

// Command returns the whole command line.
func Command() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:           "mini-agentic-cloud",
		Short:         "Give people hosted models, metered in credits, without giving out keys",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.database, "database", "", "a SQLite `FILE` or a postgres:// URL (MINIAGENTIC_CLOUD_DATABASE; default: cloud.db in the state folder)")
	flags.StringVar(&a.registryFile, "registry", "", "the `FILE` of upstreams, models and plans (MINIAGENTIC_CLOUD_REGISTRY; default: the local Ollama)")
	root.AddCommand(a.serveCommand(), a.withUserCommands(a.usersCommand()), a.plansCommand(), a.grantCommand(), a.usageCommand(), a.auditCommand(), a.registryCommand())
	return root
}

type runner = func(cmd *cobra.Command, args []string) error

// opened runs a subcommand with the registry read and the database open.
func (a *app) opened(run runner) runner {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err := a.readRegistry(); err != nil {
			return err
		}
		if a.database = cmp.Or(a.database, os.Getenv("MINIAGENTIC_CLOUD_DATABASE")); a.database == "" {
			dirs, err := home.Default()
			if err != nil {
				return err
			}
			a.database = filepath.Join(dirs.State, "cloud.db")
		}
		if a.db, err = store.Open(cmd.Context(), home.Expand(a.database)); err != nil {
			return err
		}
		defer a.db.Close()
		a.ledger = ledger.New(a.db, a.registry)
		return run(cmd, args)
	}
}

func (a *app) readRegistry() (err error) {
	a.registryFile = cmp.Or(a.registryFile, os.Getenv("MINIAGENTIC_CLOUD_REGISTRY"))
	a.registry, err = registry.Load(home.Expand(a.registryFile))
	return err
}
