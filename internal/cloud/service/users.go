package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/ledger"
)

// action is a subcommand's work on one user. It returns the one thing to print.
type action func(ctx context.Context, user string) (string, error)

// userAdmin is the subcommands that manage users.
type userAdmin struct {
	*app
	users           *accounts.Accounts
	url, plan, name string
}

func (a *app) usersCommand() *cobra.Command {
	parent := group("users", "Manage users", &cobra.Command{
		Use: "list", Short: "List users, with their plans and credits", Args: cobra.NoArgs,
		RunE: a.opened(func(cmd *cobra.Command, _ []string) error {
			all, err := a.ledger.Accounts(cmd.Context())
			if err != nil {
				return err
			}
			return printAccounts(cmd, all...)
		}),
	})
	u := &userAdmin{app: a}
	command := func(use, short string, run action) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(strings.Count(use, "EMAIL")), RunE: u.printing(run)}
		parent.AddCommand(cmd)
		return cmd
	}
	add := command("add EMAIL", "Create a user, and print the link at which they choose a password", u.linking(u.add))
	invite := command("invite EMAIL", "Print a link at which one person can sign up", u.linking(u.invite))
	command("uninvite EMAIL", "Withdraw an invitation", u.uninvite)
	reset := command("reset EMAIL", "Print a link at which a user chooses a new password", u.linking(u.known(u.resetLink)))
	key := command("key EMAIL", "Make an API key for a user, and print it", u.known(u.key))
	command("disable EMAIL", "Revoke a user's sessions, terminals and keys, and keep them out", u.known(u.disable))
	command("enable EMAIL", "Let a disabled user sign in again", u.known(u.enable))
	command("disabled", "List the disabled users", u.disabled)

	for _, cmd := range []*cobra.Command{add, invite, reset} {
		declareURL(cmd.Flags(), &u.url)
	}
	for _, cmd := range []*cobra.Command{add, invite} {
		cmd.Flags().StringVar(&u.plan, "plan", "", "the `NAME` of their plan (default: the registry's default_plan)")
	}
	key.Flags().StringVar(&u.name, "name", "", "the key's `NAME` on the account page")
	return parent
}

func (u *userAdmin) printing(run action) runner {
	return u.opened(func(cmd *cobra.Command, args []string) error {
		if _, known := u.registry.Plan(u.plan); u.plan != "" && !known {
			return fmt.Errorf("there is no plan %q: `plans list` shows them", u.plan)
		}
		u.users = accounts.New(u.db, u.ledger, accounts.Options{})
		text, err := run(cmd.Context(), cmp.Or(args...))
		if errors.Is(err, ledger.ErrNameTaken) {
			return fmt.Errorf("%s is already a user: `users reset` lets them choose a password", args[0])
		} else if err == nil && text != "" {
			fmt.Fprintln(cmd.OutOrStdout(), text)
		}
		return err
	})
}

// linking puts the service's address before the path that an action returns.
func (u *userAdmin) linking(run action) action {
	return func(ctx context.Context, email string) (string, error) {
		url, err := publicURL(u.url)
		if err == nil && url == "" {
			url, err = u.recall(ctx, "url", "http://"+defaultListen)
		}
		if err != nil || url == "" {
			return "", cmp.Or(err, errors.New("the address at which users reach the service is not known: give --url, here or to serve"))
		}
		path, err := run(ctx, email)
		return url + path, err
	}
}

// known runs a subcommand on the account of a user who exists.
func (u *userAdmin) known(run action) action {
	return func(ctx context.Context, email string) (string, error) {
		account, err := u.named(ctx, email)
		if err != nil {
			return "", err
		}
		return run(ctx, account.ID)
	}
}

func (u *userAdmin) add(ctx context.Context, email string) (string, error) {
	id, err := u.users.Create(ctx, email)
	if err == nil && u.plan != "" {
		_, err = u.ledger.SetPlan(ctx, id, u.plan)
	}
	if err != nil {
		return "", err
	}
	return u.resetLink(ctx, id)
}

func (u *userAdmin) resetLink(ctx context.Context, id string) (string, error) {
	token, err := u.users.NewReset(ctx, id)
	return "/reset?token=" + token, err
}

func (u *userAdmin) invite(ctx context.Context, email string) (string, error) {
	token, err := u.users.Invite(ctx, accounts.Invitation{Email: email, Plan: u.plan})
	return "/signup?invitation=" + token, err
}

func (u *userAdmin) uninvite(ctx context.Context, email string) (string, error) {
	found, err := u.users.Uninvite(ctx, email)
	if err == nil && !found {
		err = fmt.Errorf("%s has no invitation: if they have signed up, `users disable` keeps them out", email)
	}
	return "The invitation is withdrawn.", err
}

func (u *userAdmin) key(ctx context.Context, id string) (string, error) {
	return u.users.NewKey(ctx, id, u.name)
}

func (u *userAdmin) disable(ctx context.Context, id string) (string, error) {
	return "The user is disabled. If they have a subscription, cancel it at Stripe.", u.users.Disable(ctx, id)
}

func (u *userAdmin) enable(ctx context.Context, id string) (string, error) {
	return "The user can sign in again.", u.users.Enable(ctx, id)
}

func (u *userAdmin) disabled(ctx context.Context, _ string) (string, error) {
	emails, err := u.users.Disabled(ctx)
	return strings.Join(emails, "\n"), err
}
