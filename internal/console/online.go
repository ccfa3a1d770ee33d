package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"miniagentic"
	"miniagentic/internal/config"
	"miniagentic/internal/online"
	"miniagentic/internal/provider"
)

func (c *Console) service() online.Service {
	return online.Service{URL: c.Config.CloudURL, Token: c.Config.CloudToken}
}

func (c *Console) cloud(out call) error {
	switch verb, url := cutWord(out.arg); {
	case verb == "login":
		if err := c.login(out, cmp.Or(url, c.Config.CloudURL)); err != nil {
			return err
		}
	case out.arg == "logout":
		return c.logout(out)
	case out.arg != "":
		return ErrUsage
	}
	account, err := c.service().Account(out)
	if err != nil {
		return err
	}
	plan := account.Plan
	if account.Included > 0 {
		plan += fmt.Sprintf(", %d credits a month, renewed on %s", account.Included, account.RenewsAt.Local().Format(time.DateOnly))
	}
	return writeTable(out, [][]any{{"Account", account.Name + " at " + c.Config.CloudURL}, {"Plan", plan}, {"Credits", account.Credits}})
}

func (c *Console) login(out call, url string) error {
	if url == "" {
		return fmt.Errorf("%w: there is no default service, so give its address", ErrUsage)
	}
	service, err := online.Login(out, url, func(page, code string) {
		c.face.Notify(fmt.Sprintf("Open %s\nand approve the code %s", page, code))
	})
	if err != nil {
		return err
	}
	if err := config.SaveLogin(c.Dirs(), config.Login(service)); err != nil {
		return err
	}
	c.Config.CloudURL, c.Config.CloudToken = service.URL, service.Token
	c.Config.Secrets = append(c.Config.Secrets, service.Token)
	fmt.Fprintln(out, "Signed in. /model list shows the online models.")
	if c.Agent.Provider() != provider.Cloud {
		return nil
	}
	return c.Agent.SetProvider(out, miniagentic.Endpoint{Provider: provider.Cloud, Host: service.URL, Model: c.Config.Model, APIKey: service.Token})
}

func (c *Console) logout(out call) error {
	login, err := config.LoadLogin(c.Dirs())
	if err != nil || login.Token == "" {
		return cmp.Or(err, online.ErrSignedOut)
	}
	revocation := online.Service(login).Logout(out)
	if err := config.SaveLogin(c.Dirs(), config.Login{}); err != nil {
		return errors.Join(err, revocation)
	}
	c.Config.CloudToken = ""
	if revocation != nil {
		return fmt.Errorf("the token is gone from here, but was not revoked; do that on the account page: %w", revocation)
	}
	fmt.Fprintln(out, "Signed out.")
	return nil
}

// Credits returns the credits left, for a status line, or "" outside the online mode.
func (c *Console) Credits(ctx context.Context) string {
	if c.Agent.Provider() != provider.Cloud {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // the next line waits for this
	defer cancel()
	account, err := c.service().Account(ctx)
	if err != nil {
		return ""
	}
	return Count(int(account.Credits), "credit")
}

// isOnOffer reports whether the online catalogue has a model of that name.
func (c *Console) isOnOffer(ctx context.Context, name string) bool {
	catalogue, _ := c.service().Catalogue(ctx) // signed out or unreachable, it has none
	return slices.ContainsFunc(catalogue, func(listing online.Listing) bool { return listing.Is(name) })
}
