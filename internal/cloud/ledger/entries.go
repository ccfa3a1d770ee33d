package ledger

import (
	"context"
	"time"

	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
)

// Kind says why a balance changed.
type Kind string

// The kinds of Entry.
const (
	Debited Kind = "debit"   // a request was made; Subject is the model
	granted Kind = "grant"   // Subject is the operator's note
	renewed Kind = "renewal" // a period began; Subject is the plan
	expired Kind = "expiry"  // a period ended with some of its credits unused
)

// Entry is one change of a balance.
type Entry struct {
	At   time.Time
	Kind Kind
	// Credits is negative if the balance fell.
	Credits int64
	Subject string
	registry.Tokens

	// reference, if there is one, keeps the change from being made twice.
	reference string
}

// add appends an entry to a locked account.
func (l *Ledger) add(ctx context.Context, a *Account, e Entry) error {
	a.Balance += e.Credits
	a.entries++
	_, err := l.db.Exec(ctx, `INSERT INTO entries (account, number, at, kind, credits, subject, reference, input, cache_read, cache_write, output)
		VALUES ($1, $2, $3, $4, $5, $6, NULLIF($7, ''), $8, $9, $10, $11)`,
		a.ID, a.entries, l.Now().Unix(), string(e.Kind), e.Credits, e.Subject, e.reference, e.Input, e.CacheRead, e.CacheWrite, e.Output)
	return err
}

// referenced returns the credits of the entry that has a reference, or sql.ErrNoRows.
func (l *Ledger) referenced(ctx context.Context, id, reference string) (credits int64, err error) {
	err = l.db.Query(ctx, `SELECT credits FROM entries WHERE account = $1 AND reference = $2`, id, reference).Scan(&credits)
	return credits, err
}

// Activity returns an account's latest entries, newest first.
func (l *Ledger) Activity(ctx context.Context, id string, count int) ([]Entry, error) {
	rows := l.db.Query(ctx, `SELECT at, kind, credits, subject, input, cache_read, cache_write, output
		FROM entries WHERE account = $1 ORDER BY number DESC LIMIT $2`, id, count)
	return store.All(rows, func(e *Entry) []any {
		return []any{store.Time(&e.At), &e.Kind, &e.Credits, &e.Subject, &e.Input, &e.CacheRead, &e.CacheWrite, &e.Output}
	})
}

// Usage is what an account spent on one model in one day, in UTC.
type Usage struct {
	Day               time.Time
	Model             string
	Requests, Credits int64
	registry.Tokens
}

// Usage returns an account's usage from the day of first to the day of last,
// oldest first. Days with none are left out.
func (l *Ledger) Usage(ctx context.Context, id string, first, last time.Time) ([]Usage, error) {
	rows := l.db.Query(ctx, `SELECT day, model, requests, credits, input, cache_read, cache_write, output
		FROM daily_usage WHERE account = $1 AND day BETWEEN $2 AND $3 ORDER BY day, model`, id, day(first), day(last))
	return store.All(rows, func(u *Usage) []any {
		return []any{store.Time(&u.Day), &u.Model, &u.Requests, &u.Credits, &u.Input, &u.CacheRead, &u.CacheWrite, &u.Output}
	})
}

func (l *Ledger) debit(ctx context.Context, a *Account, model string, credits int64, used registry.Tokens) error {
	a.Expiring, a.overdue = max(0, a.Expiring-credits), max(0, a.overdue-credits)
	if err := l.add(ctx, a, Entry{Kind: Debited, Credits: -credits, Subject: model, Tokens: used}); err != nil {
		return err
	}
	_, err := l.db.Exec(ctx, `INSERT INTO daily_usage AS u (account, day, model, requests, credits, input, cache_read, cache_write, output)
		VALUES ($1, $2, $3, 1, $4, $5, $6, $7, $8) ON CONFLICT (account, day, model) DO UPDATE SET requests = u.requests + 1,
		credits = u.credits + $4, input = u.input + $5, cache_read = u.cache_read + $6, cache_write = u.cache_write + $7, output = u.output + $8`,
		a.ID, day(l.Now()), model, credits, used.Input, used.CacheRead, used.CacheWrite, used.Output)
	return err
}

func day(t time.Time) int64 { return t.Truncate(24 * time.Hour).Unix() }

// Audit returns the names of the accounts whose balance is not the sum of their
// entries, or whose held credits are not the sum of their reservations.
func (l *Ledger) Audit(ctx context.Context) ([]string, error) {
	rows := l.db.Query(ctx, `SELECT name FROM accounts a
		WHERE (balance, entries) <> (SELECT COALESCE(SUM(credits), 0), COUNT(*) FROM entries WHERE account = a.id)
		OR (held, running) <> (SELECT COALESCE(SUM(credits), 0), COUNT(*) FROM reservations WHERE account = a.id) ORDER BY name`)
	return store.All(rows, func(name *string) []any { return []any{name} })
}
