package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/termtext"
)

// named finds the account of a user that the operator has typed.
func (a *app) named(ctx context.Context, email string) (ledger.Account, error) {
	account, err := a.ledger.Named(ctx, strings.ToLower(strings.TrimSpace(email)))
	if errors.Is(err, ledger.ErrNoAccount) {
		err = fmt.Errorf("there is no user %q: `users list` shows them", email)
	}
	return account, err
}

// printTable prints rows under a header whose names are separated by spaces.
func printTable(cmd *cobra.Command, header string, rows ...[]any) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(header, " ", "\t"))
	for _, row := range rows {
		fmt.Fprintln(table, termtext.Visible(strings.Join(cells(row), "\t")))
	}
	return table.Flush()
}

func cells(row []any) (texts []string) {
	for _, value := range row {
		texts = append(texts, fmt.Sprint(value))
	}
	return texts
}

func printAccounts(cmd *cobra.Command, accounts ...ledger.Account) error {
	var rows [][]any
	for _, account := range accounts {
		rows = append(rows, []any{account.Name, account.Plan.Name, account.Balance, account.Held, account.PeriodEnd.Format(time.DateOnly)})
	}
	return printTable(cmd, "USER PLAN CREDITS RESERVED RENEWS", rows...)
}

// changing runs a subcommand on the user that its first argument names, and prints the result.
func (a *app) changing(change func(ctx context.Context, id string, args []string) (ledger.Account, error)) runner {
	return a.opened(func(cmd *cobra.Command, args []string) error {
		account, err := a.named(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if account, err = change(cmd.Context(), account.ID, args[1:]); err != nil {
			return err
		}
		return printAccounts(cmd, account)
	})
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func (a *app) plansCommand() *cobra.Command {
	return group("plans", "List plans, and put users on them", &cobra.Command{
		Use: "list", Short: "List the registry's plans", Args: cobra.NoArgs,
		RunE: a.opened(func(cmd *cobra.Command, _ []string) error {
			var rows [][]any
			for _, plan := range a.registry.Plans {
				rows = append(rows, []any{plan.Name, plan.Price, plan.Credits, plan.Concurrency})
			}
			return printTable(cmd, "PLAN PRICE CREDITS CONCURRENCY", rows...)
		}),
	}, &cobra.Command{
		Use: "set EMAIL PLAN", Short: "Start a user's period on another plan now", Args: cobra.ExactArgs(2),
		RunE: a.changing(func(ctx context.Context, id string, args []string) (ledger.Account, error) {
			return a.ledger.SetPlan(ctx, id, args[0])
		}),
	})
}

func (a *app) grantCommand() *cobra.Command {
	var reference, note string
	var takeBack bool
	cmd := &cobra.Command{
		Use: "grant EMAIL CREDITS", Short: "Give a user credits that never expire", Args: cobra.ExactArgs(2),
		RunE: a.changing(func(ctx context.Context, id string, args []string) (ledger.Account, error) {
			credits, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil || credits <= 0 {
				return ledger.Account{}, fmt.Errorf("%q is not a number of credits: give a whole one, such as 5000", args[0])
			}
			if takeBack {
				credits = -credits
			}
			return a.ledger.Grant(ctx, id, credits, cmp.Or(reference, rand.Text()), note)
		}),
	}
	cmd.Flags().StringVar(&reference, "reference", "", "a `NAME` under which the grant is made only once")
	cmd.Flags().StringVar(&note, "note", "", "`TEXT` for the user's account page")
	cmd.Flags().BoolVar(&takeBack, "take-back", false, "take the credits away instead")
	return cmd
}

func (a *app) usageCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "usage [EMAIL]", Short: "Export usage by user, day and model, as CSV", Args: cobra.MaximumNArgs(1)}
	from := cmd.Flags().Time("from", time.Time{}, []string{time.DateOnly}, "the first `DAY`, as 2027-01-31, in UTC")
	to := cmd.Flags().Time("to", time.Time{}, []string{time.DateOnly}, "the last `DAY` (default: today)")
	cmd.RunE = a.opened(func(cmd *cobra.Command, args []string) (err error) {
		last := cmp.Or(*to, time.Now())
		if from.After(last) {
			return errors.New("--from must not be later than --to, or than today")
		}
		ctx, accounts := cmd.Context(), make([]ledger.Account, 1)
		if len(args) == 1 {
			accounts[0], err = a.named(ctx, args[0])
		} else {
			accounts, err = a.ledger.Accounts(ctx)
		}
		if err != nil {
			return err
		}
		records := [][]string{strings.Fields("day user model requests credits input cache_read cache_write output")}
		for _, account := range accounts {
			days, err := a.ledger.Usage(ctx, account.ID, *from, last)
			if err != nil {
				return err
			}
			for _, u := range days {
				records = append(records, cells([]any{
					u.Day.Format(time.DateOnly), textCell(account.Name), textCell(u.Model), u.Requests, u.Credits, u.Input, u.CacheRead, u.CacheWrite, u.Output,
				}))
			}
		}
		return csv.NewWriter(cmd.OutOrStdout()).WriteAll(records)
	})
	return cmd
}

// textCell keeps a spreadsheet from running a name as a formula.
func textCell(text string) string {
	if text = termtext.Visible(text); strings.IndexAny(text, "=+-@\t\n ") == 0 {
		return "'" + text
	}
	return text
}

func (a *app) auditCommand() *cobra.Command {
	return &cobra.Command{
		Use: "audit", Short: "Check that the ledger sums to the balances", Args: cobra.NoArgs,
		RunE: a.opened(func(cmd *cobra.Command, _ []string) error {
			wrong, err := a.ledger.Audit(cmd.Context())
			if len(wrong) > 0 {
				return fmt.Errorf("the ledger does not sum to the balances of %s: the tables were changed from outside, so restore a backup", strings.Join(wrong, ", "))
			} else if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "The ledger sums to every balance.")
			}
			return err
		}),
	}
}

func (a *app) registryCommand() *cobra.Command {
	return group("registry", "Write and check a registry", &cobra.Command{
		Use: "example", Short: "Print a registry to start from", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(registry.Example)
			return err
		},
	}, &cobra.Command{
		Use: "check", Short: "Check the registry, and list its models", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.namedRegistry() == "" { // the database knows which one is served
				return a.opened(a.listModels)(cmd, args)
			}
			if err := a.readRegistry(cmd.Context()); err != nil {
				return err
			}
			return a.listModels(cmd, args)
		},
	})
}

func (a *app) listModels(cmd *cobra.Command, _ []string) error {
	if err := a.findModels(cmd.Context()); err != nil {
		return err
	}
	var rows [][]any
	for _, m := range a.registry.Models {
		rows = append(rows, []any{m.Name, m.Upstream, m.Window, m.Prices.Input, m.Prices.CacheRead, m.Prices.CacheWrite, m.Prices.Output})
	}
	return printTable(cmd, "MODEL UPSTREAM WINDOW INPUT CACHE_READ CACHE_WRITE OUTPUT", rows...)
}
