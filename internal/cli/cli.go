// Package cli is the command line: flags, one-shot runs, JSON output and the plain session.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"miniagentic"
	"miniagentic/internal/config"
	"miniagentic/internal/home"
	"miniagentic/internal/termtext"
)

// The exit statuses. A shell line gives its command's.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitStopped     = 3
	exitRefused     = 4
	exitCheckFailed = 5
	exitInterrupted = 130
)

// invocation is the command line, parsed.
type invocation struct {
	// settings are the flags that are also configuration.
	settings *pflag.FlagSet
	// sources and config are set by load.
	sources config.Sources
	config  config.Config

	task, resume, configFile string
	allow                    []string
	json, latest             bool

	status int
}

// Main runs the program and returns its exit status.
func Main() int {
	inv := &invocation{}
	root := inv.command()
	if err := root.Execute(); err != nil {
		// Whatever goes wrong later has been reported, and has set the status.
		complain(err.Error())
		if slices.Contains(os.Args[1:], "--json") { // parsing may have stopped before it
			(&jsonView{w: os.Stdout, notify: complain}).end(outcome{err: err}, "")
		}
		return exitUsage
	}
	return inv.status
}

func complain(text string) { fmt.Fprintln(os.Stderr, "Error:", termtext.Clean(text)) }

// fail reports an error that is not one of usage, if there is one.
func (inv *invocation) fail(err error) {
	if err != nil {
		complain(err.Error())
		inv.status = cmp.Or(inv.status, exitFailed)
	}
}

func (inv *invocation) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "mini-agentic [flags] [PROMPT]",
		Short: "A terminal coding agent for small local models, and hosted ones",
		Long: "A terminal coding agent for small local models, and hosted ones.\n\n" +
			"With a prompt it handles that and exits; without one it is interactive.",
		Example:       "  mini-agentic --setup \"What does this project do?\"\n  git diff | mini-agentic \"review this\"",
		Version:       miniagentic.Version,
		Args:          cobra.ArbitraryArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("resume") && inv.resume == "" {
				return errors.New("--resume needs a session's id; mini-agentic sessions lists them")
			}
			return inv.run(strings.Join(args, " "), len(args) > 0, cmd.Flags().Changed("task"))
		},
	}
	root.SetVersionTemplate("mini-agentic {{.Version}}\n")
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return errors.New(err.Error() + "; see mini-agentic --help")
	})

	settings := pflag.NewFlagSet("settings", pflag.ContinueOnError)
	settings.StringP("workspace", "w", "", "work in `DIR`, not in the current folder")
	settings.StringP("model", "m", "", "the model's `NAME`")
	settings.String("provider", "", "`NAME`: ollama (default), anthropic, openai, openai-responses or cloud")
	settings.String("host", "", "the provider's base `URL`")
	settings.BoolP("yes", "y", false, "run commands without asking; the sandbox stays on")
	settings.Bool("read-only", false, "offer only the tools that read")
	settings.Bool("allow-network", false, "give commands the network without asking")
	settings.String("sandbox", "", "`NAME`: auto (default), bwrap, landlock, macos, docker, podman or none")
	settings.String("context", "", "the context window, `N` tokens")
	settings.String("think", "", "`LEVEL`: off, on, low, medium or high")
	settings.String("attempts", "", "try at most `N` times to get the check to pass (default 10; no extra tries if hosted)")
	settings.Bool("setup", false, "agree to install Ollama and download a model if need be")
	settings.Bool("plain", false, "no colour, no palette, plain line input")
	inv.settings = settings

	shared := root.PersistentFlags()
	shared.AddFlagSet(settings)
	shared.StringVar(&inv.configFile, "config", "", "read `FILE` instead of the usual config.yaml")
	shared.StringArrayVar(&inv.allow, "allow", nil, "run what matches `RULE` without asking, such as 'go test *'")

	flags := root.Flags()
	flags.StringVarP(&inv.task, "task", "t", "", "send `TEXT` to the model, whatever it looks like; - reads standard input")
	flags.BoolVar(&inv.json, "json", false, "print one JSON event a line")
	flags.BoolVarP(&inv.latest, "continue", "c", false, "go on with this workspace's last session")
	flags.StringVar(&inv.resume, "resume", "", "go on with the session `ID`")
	root.MarkFlagsMutuallyExclusive("continue", "resume")

	root.AddCommand(inv.subcommands()...)
	root.SetHelpCommand(&cobra.Command{Use: "help", Short: "Show this help", Args: atMost(0), RunE: func(*cobra.Command, []string) error {
		return root.Help()
	}})
	return root
}

func (inv *invocation) load() error {
	dirs, err := home.Default()
	if err != nil {
		return err
	}
	inv.sources = config.Sources{File: inv.configFile, Dirs: dirs, Getenv: os.Getenv, Flags: map[string]string{}, Allow: inv.allow}
	inv.settings.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			inv.sources.Flags[flag.Name] = flag.Value.String()
		}
	})
	inv.config, err = config.Load(inv.sources)
	return err
}
