package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"

	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
)

// Errors about reservations.
var (
	ErrNoCredits error = refusal("the balance does not cover the request")
	ErrHeld      error = refusal("the account's credits are reserved for its running requests")
	ErrBusy      error = refusal("the account has too many requests running")
	ErrEnded     error = refusal("the reservation has expired or been settled")
)

// Request is the size of a request, in tokens.
type Request struct {
	Model registry.Model
	// Prompt is the most that the prompt can be.
	Prompt int64
	// Reply is the limit asked for, which may be lowered as far as LeastReply.
	Reply, LeastReply int64
}

// Reservation holds credits for a request until it is settled, released or expires.
type Reservation struct {
	// Credits is the most that the request can cost, given that Reply is its limit.
	Credits, Reply int64

	id, account string
	model       registry.Model
}

// Reserve holds the most that a request can cost, for the length of a lease.
// It returns the account also when it refuses.
func (l *Ledger) Reserve(ctx context.Context, id string, req Request, lease time.Duration) (Reservation, Account, error) {
	r := Reservation{id: rand.Text(), account: id, model: req.Model}
	prices, least := req.Model.Prices, max(1, min(req.LeastReply, req.Reply))
	account, err := l.queue(ctx, id, func(ctx context.Context, a *Account) error {
		r.Reply = prices.LongestReply(a.Balance-a.Held, req.Prompt, req.Reply)
		switch {
		case prices.Most(req.Prompt, least) > a.Balance:
			return ErrNoCredits
		case a.Running >= a.Plan.Concurrency:
			return ErrBusy
		case r.Reply < least:
			return ErrHeld
		}
		r.Credits = prices.Most(req.Prompt, r.Reply)
		a.Held += r.Credits
		a.Running++
		_, err := l.db.Exec(ctx, `INSERT INTO reservations (id, account, credits, expires) VALUES ($1, $2, $3, $4)`,
			r.id, id, r.Credits, l.Now().Add(lease).Unix())
		return err
	})
	return r, account, err
}

// Extend starts a reservation's lease again.
func (l *Ledger) Extend(ctx context.Context, r Reservation, lease time.Duration) error {
	found, err := l.db.Exec(ctx, `UPDATE reservations SET expires = $2 WHERE id = $1`, r.id, l.Now().Add(lease).Unix())
	if err == nil && found == 0 {
		return ErrEnded
	}
	return err
}

// Settle ends a reservation with a debit for what was used, but for no more than
// it held. It is safe to try again: a reservation ends only once.
func (l *Ledger) Settle(ctx context.Context, r Reservation, used registry.Tokens) (debit int64, _ Account, _ error) {
	debit = min(r.model.Prices.Cost(used), r.Credits)
	account, err := l.queue(ctx, r.account, func(ctx context.Context, a *Account) error {
		if err := l.end(ctx, a, r.id); err != nil {
			return err
		}
		if err := l.debit(ctx, a, r.model.Name, debit, used.Bounded()); err != nil {
			return err
		}
		return l.expire(ctx, a, 0)
	})
	if err != nil {
		debit = 0
	}
	return debit, account, err
}

// Release ends a reservation with no charge.
func (l *Ledger) Release(ctx context.Context, r Reservation) (Account, error) {
	return l.queue(ctx, r.account, func(ctx context.Context, a *Account) error {
		if err := l.end(ctx, a, r.id); err != nil {
			return err
		}
		return l.expire(ctx, a, 0)
	})
}

func (l *Ledger) end(ctx context.Context, a *Account, reservation string) error {
	var credits int64
	err := l.db.Query(ctx, `DELETE FROM reservations WHERE id = $1 RETURNING credits`, reservation).Scan(&credits)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrEnded
	}
	a.Held -= credits
	a.Running--
	return err
}

// Sweep releases the reservations whose leases have run out, and counts them.
func (l *Ledger) Sweep(ctx context.Context) (released int, err error) {
	rows := l.db.Query(ctx, `SELECT id, account FROM reservations WHERE expires < $1`, l.Now().Unix())
	lapsed, err := store.All(rows, func(r *Reservation) []any { return []any{&r.id, &r.account} })
	for _, r := range lapsed {
		if _, err := l.Release(ctx, r); err == nil {
			released++
		} else if !errors.Is(err, ErrEnded) {
			return released, err
		}
	}
	return released, err
}
