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
	"slices"
	"time"

	"github.com/stripe/stripe-go/v85"

	"miniagentic/internal/cloud/store"
)

const (
	// planKey, in a subscription's metadata, keeps its plan when the operator changes that plan's price.
	planKey      = "mini_agentic_plan"
	largestEvent = 1 << 20
	syncTries    = 5
	// monthSlack is the days by which Stripe's month and the ledger's can end apart, having begun together.
	monthSlack = 4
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

// Sweep makes up for lost webhooks: it asks about each subscription daily, and when its period has ended.
func (b *Billing) Sweep(ctx context.Context) error {
	now := b.ledger.Now()
	rows := b.db.Query(ctx, `SELECT account FROM customers WHERE subscription <> '' AND (checked < $1 OR checked < period_end AND period_end < $2)`,
		now.Add(-24*time.Hour).Unix(), now.Unix())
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

// subscriptions returns a customer's standing by each subscription to a plan: the paid ones first, then the newest.
func (b *Billing) subscriptions(ctx context.Context, customer string) ([]Customer, error) {
	var paid, unpaid []Customer
	for s, err := range b.stripe.V1Subscriptions.List(ctx, &stripe.SubscriptionListParams{Customer: &customer}).All(ctx) { // newest first
		if err != nil {
			return nil, err
		}
		c := b.describe(s)
		if _, ours := b.registry.Plan(c.Plan); ours && c.Paid() {
			paid = append(paid, c)
		} else if ours && c.State == Unpaid {
			unpaid = append(unpaid, c)
		}
	}
	return slices.Concat(paid, unpaid), nil
}

func (b *Billing) describe(s *stripe.Subscription) Customer {
	c := Customer{subscription: s.ID, Plan: s.Metadata[planKey]}
	for _, item := range s.Items.Data {
		c.PeriodEnd = time.Unix(item.CurrentPeriodEnd, 0)
		for _, plan := range b.registry.Plans {
			if plan.StripePrice == item.Price.ID {
				c.Plan = plan.Name
			}
		}
	}
	switch s.Status {
	case stripe.SubscriptionStatusActive, stripe.SubscriptionStatusTrialing:
		c.State = Renewing
		if s.CancelAtPeriodEnd || s.CancelAt != 0 && s.CancelAt <= c.PeriodEnd.Unix() {
			c.State = Ending
		}
	case stripe.SubscriptionStatusPastDue, stripe.SubscriptionStatusUnpaid, stripe.SubscriptionStatusPaused:
		c.State = Unpaid
	}
	return c
}

// save records what Stripe said, unless a fresher answer may have been saved meanwhile.
func (b *Billing) save(ctx context.Context, before, after Customer) error {
	goesOn := before.Paid() && after.Paid() && before.subscription == after.subscription
	if goesOn && before.PeriodEnd.Equal(after.PeriodEnd) {
		after.Plan = before.Plan // else switching prices back and forth at Stripe would refill the credits
	}
	var advanced int64
	if before.subscription == after.subscription && before.PeriodEnd.Equal(after.PeriodEnd) {
		advanced = before.advanced
	}
	return b.db.Tx(ctx, func(ctx context.Context) error {
		saved, err := b.db.Exec(ctx, `UPDATE customers SET subscription = $3, plan = $4, state = $5, period_end = $6, checked = $7, advanced = $8,
			version = version + 1 WHERE account = $1 AND version = $2`,
			before.account, before.version, after.subscription, after.Plan, string(after.State), max(0, after.PeriodEnd.Unix()), b.ledger.Now().Unix(), advanced)
		switch {
		case err != nil || saved == 0:
			return cmp.Or(err, errOvertaken)
		case after.Paid() && (!goesOn || after.Plan != before.Plan):
			return b.join(ctx, before.account, after.Plan, advanced)
		case before.Paid() && !after.Paid():
			return b.lapse(ctx, before, after)
		}
		return nil
	})
}

// join starts a plan's month now, without the credits that were spent of it before it was paid.
func (b *Billing) join(ctx context.Context, id, plan string, advanced int64) error {
	account, err := b.ledger.Account(ctx, id)
	if err == nil && account.Plan.Name == plan { // naming its own plan would change nothing
		_, err = b.ledger.SetPlan(ctx, id, b.registry.DefaultPlan)
	}
	if err == nil {
		_, err = b.ledger.SetPlan(ctx, id, plan)
	}
	if err == nil {
		err = b.ledger.Forfeit(ctx, id, advanced)
	}
	return err
}

// lapse takes an account off the plan that it no longer pays for, but not off another that the operator gave it.
func (b *Billing) lapse(ctx context.Context, before, after Customer) error {
	account, err := b.ledger.Account(ctx, before.account)
	if err != nil || account.Plan.Name != before.Plan {
		return err
	}
	var advanced int64
	// A month of the account's that began before the unpaid one has been paid for.
	if after.State == Unpaid && account.PeriodEnd.After(after.PeriodEnd.AddDate(0, 0, -monthSlack)) {
		advanced = max(0, account.Plan.Credits-account.Expiring)
	}
	if _, err = b.db.Exec(ctx, `UPDATE customers SET advanced = $2 WHERE account = $1`, account.ID, advanced); err == nil {
		_, err = b.ledger.SetPlan(ctx, account.ID, b.registry.DefaultPlan)
	}
	return err
}
