// Package billing sells plans through Stripe. A webhook is only a hint to ask
// Stripe how a customer stands now, so its order and its repeats do not matter.
package billing

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/stripe/stripe-go/v87"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
)

// Options name a Stripe account.
type Options struct {
	Key, WebhookSecret string
	// URL replaces Stripe's own address, for a stand-in.
	URL string
}

// Billing is the subscriptions of a ledger's accounts. It is safe for concurrent use.
type Billing struct {
	db            *store.DB
	ledger        *ledger.Ledger
	registry      *registry.Registry
	stripe        *stripe.Client
	webhookSecret string
}

// New contacts nothing.
func New(db *store.DB, l *ledger.Ledger, reg *registry.Registry, options Options) (*Billing, error) {
	if options.Key == "" || options.WebhookSecret == "" {
		return nil, errors.New("billing needs both STRIPE_SECRET_KEY and STRIPE_WEBHOOK_SECRET: set both, or neither")
	}
	config := &stripe.BackendConfig{
		EnableTelemetry: new(false),
		HTTPClient:      &http.Client{Timeout: 15 * time.Second},
		LeveledLogger:   &stripe.LeveledLogger{Level: stripe.LevelNull},
	}
	if options.URL != "" {
		config.URL = &options.URL
	}
	client := stripe.NewClient(options.Key, stripe.WithBackends(stripe.NewBackendsWithConfig(config)))
	return &Billing{db, l, reg, client, options.WebhookSecret}, nil
}

// State is how a subscription stands. It is empty if there is none.
type State string

// The states.
const (
	Renewing State = "renewing"
	Pending  State = "pending" // the period has begun, and Stripe has yet to collect its payment
	Ending   State = "ending"  // cancelled, but paid up to the period's end
	Unpaid   State = "unpaid"
)

// Customer is what Stripe last said of an account.
type Customer struct {
	// ID is empty for an account that has never been to Checkout.
	ID        string
	Plan      string
	State     State
	PeriodEnd time.Time

	account, checkout, subscription string
	version                         int64

	// These are not stored. invoice is the one that paid for the period.
	invoice     string
	periodStart time.Time
}

// Paid reports whether the customer has paid for the present period.
func (c Customer) Paid() bool { return c.State == Renewing || c.State == Ending }

// Subscribed reports whether the customer has paid, or is about to.
func (c Customer) Subscribed() bool { return c.Paid() || c.State == Pending }

// Customer reads only the database.
func (b *Billing) Customer(ctx context.Context, account string) (c Customer, err error) {
	err = b.db.Query(ctx, `SELECT account, customer, checkout, subscription, plan, state, period_end, version FROM customers WHERE account = $1`,
		account).Scan(&c.account, &c.ID, &c.checkout, &c.subscription, &c.Plan, &c.State, store.Time(&c.PeriodEnd), &c.version)
	if errors.Is(err, sql.ErrNoRows) {
		return c, nil
	}
	return c, err
}

// Checkout returns the address at which an account can buy a plan. A change of plan
// is a new subscription too, so each new allowance of credits is paid for in full.
func (b *Billing) Checkout(ctx context.Context, account ledger.Account, planName, paidURL, leftURL string) (string, error) {
	plan, _ := b.registry.Plan(planName)
	if plan.StripePrice == "" {
		return "", &accounts.Refusal{Status: http.StatusNotFound, Message: "That plan is not for sale. Choose one on the pricing page."}
	}
	customer, err := b.prepare(ctx, account)
	if err != nil {
		return "", err
	}
	if customer.Subscribed() && customer.Plan == plan.Name {
		return "", &accounts.Refusal{Status: http.StatusConflict, Message: "You already have that plan. Manage it on the account page."}
	}
	session, err := b.stripe.V1CheckoutSessions.Create(ctx, &stripe.CheckoutSessionCreateParams{
		Mode:             stripe.String(stripe.CheckoutSessionModeSubscription),
		Customer:         &customer.ID,
		LineItems:        []*stripe.CheckoutSessionCreateLineItemParams{{Price: &plan.StripePrice, Quantity: new(int64(1))}},
		SubscriptionData: &stripe.CheckoutSessionCreateSubscriptionDataParams{Metadata: map[string]string{planKey: plan.Name}},
		SuccessURL:       &paidURL,
		CancelURL:        &leftURL,
	})
	if err != nil {
		return "", err
	}
	_, err = b.db.Exec(ctx, `UPDATE customers SET checkout = $2 WHERE account = $1`, account.ID, session.ID)
	return session.URL, err
}

// prepare returns a customer who is up to date, and cannot pay a second time in a forgotten tab.
func (b *Billing) prepare(ctx context.Context, account ledger.Account) (Customer, error) {
	customer, err := b.Customer(ctx, account.ID)
	if err != nil {
		return customer, err
	}
	if customer.ID == "" {
		params := &stripe.CustomerCreateParams{Email: &account.Name}
		params.SetIdempotencyKey("customer-" + account.ID)
		created, err := b.stripe.V1Customers.Create(ctx, params)
		if err != nil {
			return customer, err
		}
		if _, err := b.db.Exec(ctx, `INSERT INTO customers (account, customer) VALUES ($1, $2) ON CONFLICT DO NOTHING`, account.ID, created.ID); err != nil {
			return customer, err
		}
	}
	if customer.checkout != "" {
		if _, err := b.stripe.V1CheckoutSessions.Expire(ctx, customer.checkout, nil); !ended(err) {
			return customer, err
		}
	}
	if err := b.Sync(ctx, account.ID); err != nil {
		return customer, err
	}
	return b.Customer(ctx, account.ID)
}

// ended reports whether a call to end something succeeded, or found it over already.
func ended(err error) bool {
	refusal, ok := errors.AsType[*stripe.Error](err)
	return err == nil || ok && (refusal.HTTPStatusCode == http.StatusBadRequest || refusal.HTTPStatusCode == http.StatusNotFound)
}

// Portal returns the address at which a customer changes their card, reads invoices or cancels.
func (b *Billing) Portal(ctx context.Context, account, returnURL string) (string, error) {
	customer, err := b.Customer(ctx, account)
	if err != nil {
		return "", err
	} else if customer.ID == "" {
		return "", &accounts.Refusal{Status: http.StatusNotFound, Message: "You have no subscription. Choose a plan on the pricing page."}
	}
	session, err := b.stripe.V1BillingPortalSessions.Create(ctx, &stripe.BillingPortalSessionCreateParams{Customer: &customer.ID, ReturnURL: &returnURL})
	if err != nil {
		return "", err
	}
	return session.URL, nil
}
