package web

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/billing"
	"miniagentic/internal/cloud/ledger"
)

const (
	day            = 24 * time.Hour
	latestActivity = 20
)

type overview struct {
	usage
	Activity        []ledger.Entry
	Terminals, Keys []accounts.Token
	Customer        billing.Customer
	// Lasting is the credits that do not expire.
	Lasting int64
}

func (v *visit) accountPage() error {
	page, id := overview{Lasting: v.Account.Balance - v.Account.Expiring}, v.Account.ID
	var errs [5]error
	page.usage, errs[0] = v.usage()
	page.Activity, errs[1] = v.Ledger.Activity(v.ctx, id, latestActivity)
	page.Terminals, errs[2] = v.Accounts.Tokens(v.ctx, id, accounts.Terminal)
	page.Keys, errs[3] = v.Accounts.Tokens(v.ctx, id, accounts.Key)
	page.Customer, errs[4] = v.customer()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	return v.show("account", page)
}

// usage is what an account spent in its present period.
type usage struct {
	Spent, Requests, Peak int64
	Days                  []bar
	Models                []ledger.Usage
}

// bar is one day of the chart. Its measures are percentages.
type bar struct {
	Day                 time.Time
	Credits             int64
	X, Y, Width, Height float32
}

func (v *visit) usage() (u usage, err error) {
	first, last := v.Account.PeriodStart.Truncate(day), v.Account.PeriodEnd.Truncate(day)
	rows, err := v.Ledger.Usage(v.ctx, v.Account.ID, first, last)
	u.Days = make([]bar, last.Sub(first)/day+1)
	for _, row := range rows {
		i := slices.IndexFunc(u.Models, func(m ledger.Usage) bool { return m.Model == row.Model })
		if i < 0 {
			i, u.Models = len(u.Models), append(u.Models, ledger.Usage{Model: row.Model})
		}
		u.Models[i].Credits += row.Credits
		u.Models[i].Requests += row.Requests
		u.Spent += row.Credits
		u.Requests += row.Requests
		b := &u.Days[row.Day.Sub(first)/day]
		b.Credits += row.Credits
		u.Peak = max(u.Peak, b.Credits)
	}
	slices.SortStableFunc(u.Models, func(a, b ledger.Usage) int { return cmp.Compare(b.Credits, a.Credits) })
	slot := 100 / float32(len(u.Days))
	for i := range u.Days {
		b := &u.Days[i]
		b.Height = max(1.5, 100*float32(b.Credits)/float32(max(1, u.Peak)))
		b.Day, b.X, b.Y, b.Width = first.AddDate(0, 0, i), (float32(i)+0.15)*slot, 100-b.Height, 0.7*slot
	}
	return u, err
}

func (v *visit) newKey() error {
	key, err := v.Accounts.NewKey(v.ctx, v.Account.ID, v.Field("name"))
	if err != nil {
		return err
	}
	return v.show("key", key)
}

func (v *visit) revoke() error {
	if err := v.Accounts.RevokeID(v.ctx, v.Account.ID, v.Field("id")); err != nil {
		return err
	}
	return v.redirect("/account?done=revoke")
}

func (v *visit) changePassword() error {
	session, err := v.Accounts.ChangePassword(v.ctx, v.client, v.Account.Name, v.Field("current"), v.Field("password"))
	if err != nil {
		return err
	}
	return v.switchSession(session, "/account?done=password")
}
