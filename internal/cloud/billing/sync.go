package billing

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v87"

	"miniagentic/internal/cloud/store"
)

const (
	largestEvent = 1 << 20
	syncTries    = 5
)

var errOvertaken = errors.New("the subscription is being updated by another request")

// Webhook takes Stripe's events. When it fails, Stripe sends the event again.
func (b *Billing) Webhook(log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			Data struct{ Object struct{ Customer string } }
		}
		payload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestEvent))
		if err == nil {
			err = stripe.ValidatePayload(payload, r.Header.Get("Stripe-Signature"), b.webhookSecret)
		}
		if err == nil {
			err = json.Unmarshal(payload, &event)
		}
		if err != nil {
			http.Error(w, "not an event signed with STRIPE_WEBHOOK_SECRET: "+err.Error(), http.StatusBadRequest)
			return
		}
		var account string
		if err = b.db.Query(r.Context(), `SELECT account FROM customers WHERE customer = $1`, event.Data.Object.Customer).Scan(&account); err == nil {
			err = b.Sync(r.Context(), account)
		}
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			log.Error("webhook failed", "account", account, "error", err)
			http.Error(w, "the event could not be handled; send it again", http.StatusInternalServerError)
		}
	})
}

// Sweep makes up for lost webhooks: it asks about each subscription daily, and hourly while a payment is due.
func (b *Billing) Sweep(ctx context.Context) error {
	now := b.ledger.Now()
	rows := b.db.Query(ctx, `SELECT account FROM customers WHERE subscription <> '' AND (checked < $1 OR checked < $2 AND (period_end < $3 OR state = $4))`,
		now.Add(-24*time.Hour).Unix(), now.Add(-time.Hour).Unix(), now.Unix(), string(Pending))
	due, err := store.All(rows, func(account *string) []any { return []any{account} })
	for _, account := range due {
		err = errors.Join(err, b.Sync(ctx, account))
	}
	return err
}

// Sync gives an account the plan that Stripe says it has paid for.
func (b *Billing) Sync(ctx context.Context, account string) (err error) {
	for range syncTries {
		if err = b.syncOnce(ctx, account); !errors.Is(err, errOvertaken) {
			break
		}
	}
	return err
}

func (b *Billing) syncOnce(ctx context.Context, account string) error {
	before, err := b.Customer(ctx, account)
	if err != nil || before.ID == "" {
		return err
	}
	subscriptions, err := b.subscriptions(ctx, before.ID)
	if err != nil {
		return err
	}
	if len(subscriptions) == 0 {
		return b.save(ctx, before, Customer{})
	}
	if err := b.save(ctx, before, subscriptions[0]); err != nil || !subscriptions[0].Paid() {
		return err
	}
	for _, replaced := range subscriptions[1:] {
		if _, err := b.stripe.V1Subscriptions.Cancel(ctx, replaced.subscription, nil); !ended(err) {
			return err
		}
	}
	return nil
}

// save records what Stripe said, unless a fresher answer may have been saved meanwhile.
func (b *Billing) save(ctx context.Context, before, after Customer) error {
	if before.subscription == after.subscription && before.PeriodEnd.Equal(after.PeriodEnd) {
		after.Plan = before.Plan // a period is billed at the price that it began with
	}
	return b.db.Tx(ctx, func(ctx context.Context) error {
		saved, err := b.db.Exec(ctx, `UPDATE customers SET subscription = $3, plan = $4, state = $5, period_end = $6, checked = $7,
			version = version + 1 WHERE account = $1 AND version = $2`,
			before.account, before.version, after.subscription, after.Plan, string(after.State), max(0, after.PeriodEnd.Unix()), b.ledger.Now().Unix())
		switch {
		case err != nil || saved == 0:
			return cmp.Or(err, errOvertaken)
		case after.Paid():
			return b.ledger.Buy(ctx, before.account, after.Plan, after.invoice, after.periodStart, after.PeriodEnd)
		case after.State == Pending:
			return nil
		}
		return b.lapse(ctx, before.account)
	})
}

// lapse takes an account off a plan that it bought, but not off one that the operator gave it.
func (b *Billing) lapse(ctx context.Context, id string) error {
	account, err := b.ledger.Account(ctx, id)
	if err == nil && account.Payment != "" {
		_, err = b.ledger.SetPlan(ctx, id, b.registry.DefaultPlan)
	}
	return err
}
