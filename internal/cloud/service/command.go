// Package service assembles mini-agentic-cloud: its command line and its server.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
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
	if os.Getenv("GOGC") == "" {
		// At Go's usual 100, garbage would double what open streams take. The
		// ballast, which is never touched, keeps a small heap from being collected constantly.
		debug.SetGCPercent(20)
		defer runtime.KeepAlive(make([]byte, 48<<20))
	}
	if err := rootCommand().ExecuteContext(ctx); err != nil {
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

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:           "mini-agentic-cloud",
		Short:         "Give people hosted models, metered in credits, without giving out keys",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.database, "database", "", "a SQLite `FILE` or a postgres:// URL (MINIAGENTIC_CLOUD_DATABASE; default: cloud.db in the state folder)")
	flags.StringVar(&a.registryFile, "registry", "", "the `FILE` of upstreams, models and plans (MINIAGENTIC_CLOUD_REGISTRY; default: the last one served, else the local Ollama)")
	root.AddCommand(a.serveCommand(), a.usersCommand(), a.plansCommand(), a.grantCommand(), a.usageCommand(), a.auditCommand(), a.registryCommand())
	return root
}

type runner = func(cmd *cobra.Command, args []string) error

// opened runs a subcommand with the registry read and the database open.
func (a *app) opened(run runner) runner {
	return func(cmd *cobra.Command, args []string) (err error) {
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
		if err := a.readRegistry(cmd.Context()); err != nil {
			return err
		}
		a.ledger = ledger.New(a.db, a.registry)
		return run(cmd, args)
	}
}

func (a *app) namedRegistry() string {
	return home.Expand(cmp.Or(a.registryFile, os.Getenv("MINIAGENTIC_CLOUD_REGISTRY")))
}

// readRegistry falls back on the file that the database was last served with:
// under the built-in plans, a command would renew accounts with the wrong credits.
func (a *app) readRegistry(ctx context.Context) (err error) {
	if a.registryFile = a.namedRegistry(); a.registryFile == "" {
		if a.registryFile, err = a.recall(ctx, "registry", ""); err != nil {
			return err
		}
	}
	if a.registry, err = registry.Load(a.registryFile); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%w; name the file with --registry", err)
	}
	return err
}

// remember keeps one of serve's settings for the other subcommands.
func (a *app) remember(ctx context.Context, name, value string) error {
	_, err := a.db.Exec(ctx, `INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value)
	return err
}

func (a *app) recall(ctx context.Context, name, otherwise string) (value string, err error) {
	err = a.db.Query(ctx, `SELECT COALESCE((SELECT value FROM settings WHERE name = $1), $2)`, name, otherwise).Scan(&value)
	return value, err
}
