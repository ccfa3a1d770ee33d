package billing

import (
	"context"
	"slices"
	"time"

	"github.com/stripe/stripe-go/v87"
)

// planKey, in a subscription's metadata, keeps its plan when the operator changes that plan's price.
const planKey = "mini_agentic_plan"

// subscriptions returns a customer's standing by each subscription to a plan: newest first, but the unpaid ones last.
func (b *Billing) subscriptions(ctx context.Context, customer string) ([]Customer, error) {
	var live, unpaid []Customer
	for s, err := range b.stripe.V1Subscriptions.List(ctx, &stripe.SubscriptionListParams{Customer: &customer}).All(ctx) {
		if err != nil {
			return nil, err
		}
		c := b.describe(s)
		if _, ours := b.registry.Plan(c.Plan); !ours {
			continue
		}
		if c.invoice, err = b.paidInvoice(ctx, s.ID); err != nil {
			return nil, err
		}
		if c.State = standing(s, c); c.Subscribed() {
			live = append(live, c)
		} else if c.State == Unpaid {
			unpaid = append(unpaid, c)
		}
	}
	return slices.Concat(live, unpaid), nil
}

func (b *Billing) describe(s *stripe.Subscription) Customer {
	c := Customer{subscription: s.ID, Plan: s.Metadata[planKey]}
	for _, item := range s.Items.Data {
		c.periodStart, c.PeriodEnd = time.Unix(item.CurrentPeriodStart, 0), time.Unix(item.CurrentPeriodEnd, 0)
		for _, plan := range b.registry.Plans {
			if plan.StripePrice == item.Price.ID {
				c.Plan = plan.Name
			}
		}
	}
	return c
}

// paidInvoice returns the invoice for a subscription's present period, or "" until it is paid.
// The status does not tell: Stripe starts a period as active, and charges for it later.
func (b *Billing) paidInvoice(ctx context.Context, subscription string) (string, error) {
	for invoice, err := range b.stripe.V1Invoices.List(ctx, &stripe.InvoiceListParams{Subscription: &subscription}).All(ctx) { // newest first
		switch {
		case err != nil:
			return "", err
		case invoice.BillingReason != stripe.InvoiceBillingReasonSubscriptionCreate && invoice.BillingReason != stripe.InvoiceBillingReasonSubscriptionCycle:
		case invoice.Status == stripe.InvoiceStatusPaid:
			return invoice.ID, nil
		default:
			return "", nil
		}
	}
	return "", nil
}

func standing(s *stripe.Subscription, c Customer) State {
	active := s.Status == stripe.SubscriptionStatusActive || s.Status == stripe.SubscriptionStatusTrialing
	behind := s.Status == stripe.SubscriptionStatusPastDue || s.Status == stripe.SubscriptionStatusUnpaid
	switch {
	case s.Status == stripe.SubscriptionStatusPaused, behind && c.invoice == "":
		return Unpaid
	case !active && !behind:
		return ""
	case c.invoice == "":
		return Pending
	case s.CancelAtPeriodEnd || s.CancelAt != 0 && s.CancelAt <= c.PeriodEnd.Unix():
		return Ending
	}
	return Renewing
}
