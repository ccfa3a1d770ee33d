package web

import (
	"net/url"
	"slices"
)

func (v *visit) signUpPage() error {
	if v.Account != nil && v.Field("invitation") == "" {
		return v.redirect(v.next())
	}
	invitation, err := v.Accounts.Admit(v.ctx, v.Field("invitation"))
	if v.refused(err) {
		page := message{"Sign up", v.Problem, "/signin", "Sign in"}
		v.Problem = ""
		return v.show("message", page)
	} else if err != nil {
		return err
	}
	return v.show("signup", invitation)
}

func (v *visit) signUp() error {
	return v.enter(v.Accounts.Register(v.ctx, v.client, v.Field("email"), v.Field("password"), v.Field("invitation")))
}

func (v *visit) signInPage() error {
	if v.Account != nil && v.Problem == "" {
		return v.redirect(v.next())
	}
	return v.show("signin", nil)
}

func (v *visit) signIn() error {
	return v.enter(v.Accounts.SignIn(v.ctx, v.client, v.Field("email"), v.Field("password")))
}

func (v *visit) signOut() error { return v.switchSession("", "/") }

func (v *visit) resetPage() error {
	id, err := v.Accounts.Resetting(v.ctx, v.Field("token"))
	if err != nil {
		return err
	}
	account, err := v.Ledger.Account(v.ctx, id)
	if err != nil {
		return err
	}
	return v.show("reset", account.Name)
}

func (v *visit) reset() error {
	return v.enter(v.Accounts.Reset(v.ctx, v.Field("token"), v.Field("password")))
}

func (v *visit) enter(session string, err error) error {
	if err != nil {
		return err
	}
	return v.switchSession(session, v.next())
}

// next is where the visitor was going, if that is one of our pages.
func (v *visit) next() string {
	next, err := url.Parse(v.Field("next"))
	if err != nil || !slices.Contains([]string{"/device", "/pricing", "/billing/paid"}, next.Path) {
		return "/account"
	}
	return (&url.URL{Path: next.Path, RawQuery: next.Query().Encode()}).String()
}

func (v *visit) codePage() error { return v.show("code", nil) }

func (v *visit) device() error {
	if v.Field("code") == "" {
		return v.codePage()
	}
	device, err := v.Accounts.Device(v.ctx, v.client, v.Account.ID, v.Field("code"))
	if err != nil {
		return err
	}
	return v.show("device", map[string]any{"Device": device, "Elsewhere": device.Address != v.client.String()})
}

func (v *visit) decide() error {
	approve := v.Field("decision") == "approve"
	if err := v.Accounts.Decide(v.ctx, v.client, v.Account.ID, v.Field("code"), approve); err != nil {
		return err
	}
	page := message{"Terminal denied", "It got no access to your account.", "/account", "Go to your account"}
	if approve {
		page.Title, page.Text = "Terminal approved", "Go back to it: it signs in by itself. You can revoke it on your account page at any time."
	}
	return v.show("message", page)
}
