// Package ledger keeps accounts of credits. Each change of a balance is an entry
// that is never altered, and is made while the account's row is locked, so the
// rules hold across replicas. Methods join their context's transaction, except
// those for reservations, which must not be called in one.
package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
)

// Errors about accounts.
var (
	ErrNoAccount = errors.New("there is no such account")
	ErrNameTaken = errors.New("an account of that name exists")
)

const maxBalance = 1_000_000_000_000_000

// Ledger is the accounts of one database. It is safe for concurrent use.
type Ledger struct {
	db       *store.DB
	registry *registry.Registry
	queues   queues
	// Now is the clock, which tests replace.
	Now func() time.Time
}

// New returns a ledger whose plans are the registry's.
func New(db *store.DB, reg *registry.Registry) *Ledger {
	return &Ledger{db: db, registry: reg, Now: time.Now, queues: queues{waiting: map[string][]*turn{}}}
}

// Account is an account at one moment.
type Account struct {
	ID string
	// Name is how the operator knows it: its user's email address.
	Name string
	// Plan is not renewed while the registry lacks it.
	Plan registry.Plan
	// PeriodEnd is when the plan's credits are next renewed.
	PeriodStart, PeriodEnd time.Time
	// Payment names what bought the period, if anything did. Such a period lasts,
	// even past its end, until another payment or plan replaces it.
	Payment string
	// Balance is the credits left. Of those, Expiring came with the plan, are spent
	// first and end with the period; Held are reserved for the Running requests.
	Balance, Expiring, Held int64
	Running                 int

	planSince time.Time
	entries   int64
	// overdue is the Expiring credits that are past their time, and last only while they are Held.
	overdue int64
}

const selectAccount = `SELECT id, name, plan, plan_since, period_end, payment, balance, expiring, held, running, entries, overdue FROM accounts `

func (a *Account) columns() []any {
	return []any{
		&a.ID, &a.Name, &a.Plan.Name, store.Time(&a.planSince), store.Time(&a.PeriodEnd), &a.Payment,
		&a.Balance, &a.Expiring, &a.Held, &a.Running, &a.entries, &a.overdue,
	}
}

// Open makes an account on the default plan.
func (l *Ledger) Open(ctx context.Context, name string) (account Account, err error) {
	err = l.db.Tx(ctx, func(ctx context.Context) error {
		id := rand.Text()
		added, err := l.db.Exec(ctx, `INSERT INTO accounts (id, name, plan, plan_since, period_end) VALUES ($1, $2, $3, $4, 0)
			ON CONFLICT (name) DO NOTHING`, id, name, l.registry.DefaultPlan, l.Now().Unix())
		if err != nil {
			return err
		} else if added == 0 {
			return ErrNameTaken
		}
		account, err = l.Account(ctx, id)
		return err
	})
	return account, err
}

// Account returns the account that has an id.
func (l *Ledger) Account(ctx context.Context, id string) (Account, error) {
	return l.current(ctx, `WHERE id = $1`, id)
}

// Named returns the account that has a name.
func (l *Ledger) Named(ctx context.Context, name string) (Account, error) {
	return l.current(ctx, `WHERE name = $1`, name)
}

// Accounts returns every account, by name.
func (l *Ledger) Accounts(ctx context.Context) ([]Account, error) {
	all, err := store.All(l.db.Query(ctx, selectAccount+`ORDER BY name`), (*Account).columns)
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = l.Account(ctx, all[i].ID)
	}
	return all, err
}

// current reads an account, and writes only if it is due for renewal.
func (l *Ledger) current(ctx context.Context, where, key string) (Account, error) {
	a, err := l.read(ctx, where, key)
	if err != nil || !l.due(a) {
		return a, err
	}
	return l.change(ctx, a.ID, func(context.Context, *Account) error { return nil })
}

func (l *Ledger) read(ctx context.Context, where, key string) (a Account, err error) {
	err = l.db.Query(ctx, selectAccount+where, key).Scan(a.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		return a, ErrNoAccount
	}
	if plan, ok := l.registry.Plan(a.Plan.Name); ok {
		a.Plan = plan
	} else {
		fallback, _ := l.registry.Plan(l.registry.DefaultPlan)
		a.Plan.Title, a.Plan.Concurrency = a.Plan.Name, fallback.Concurrency
	}
	if a.PeriodStart = a.planSince; a.Payment == "" {
		a.PeriodStart, _ = period(a.planSince, a.PeriodEnd.Add(-time.Second))
	}
	return a, err
}

// change locks an account, renews it if that is due, lets edit change it, and saves it.
func (l *Ledger) change(ctx context.Context, id string, edit func(context.Context, *Account) error) (a Account, err error) {
	err = l.db.Tx(ctx, func(ctx context.Context) (err error) {
		if a, err = l.read(ctx, `WHERE id = $1`+l.db.ForUpdate, id); err != nil {
			return err
		}
		before := a
		if l.due(a) {
			if err := l.renew(ctx, &a); err != nil {
				return err
			}
		}
		if err := edit(ctx, &a); err != nil || a == before {
			return err
		}
		_, err = l.db.Exec(ctx, `UPDATE accounts SET plan = $2, plan_since = $3, period_end = $4,
			balance = $5, expiring = $6, held = $7, running = $8, entries = $9, overdue = $10, payment = $11 WHERE id = $1`,
			a.ID, a.Plan.Name, a.planSince.Unix(), a.PeriodEnd.Unix(), a.Balance, a.Expiring, a.Held, a.Running, a.entries, a.overdue, a.Payment)
		return err
	})
	return a, err
}

// Grant adds credits that never expire, or takes some back if credits is negative.
// A grant whose reference the account has had before changes nothing.
func (l *Ledger) Grant(ctx context.Context, id string, credits int64, reference, note string) (Account, error) {
	return l.change(ctx, id, func(ctx context.Context, a *Account) error {
		switch earlier, err := l.referenced(ctx, id, reference); {
		case err == nil && earlier != credits:
			return fmt.Errorf("the reference %q was used for a grant of %d credits: choose another", reference, earlier)
		case !errors.Is(err, sql.ErrNoRows):
			return err
		case reference == "" || credits == 0 || credits > maxBalance-a.Balance:
			return fmt.Errorf("a grant needs a reference and some credits, and may raise a balance to %d at most", int64(maxBalance))
		case credits < a.Held-a.Balance:
			return fmt.Errorf("only %d credits can be taken back", a.Balance-a.Held)
		}
		a.Expiring = min(a.Expiring, a.Balance+credits)
		return l.add(ctx, a, Entry{Kind: granted, Credits: credits, Subject: note, reference: reference})
	})
}
