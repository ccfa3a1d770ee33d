package web

import (
	"time"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/billing"
)

func (v *visit) pricing() error {
	customer, err := v.customer()
	if err != nil {
		return err
	}
	return v.show("pricing", customer)
}

func (v *visit) customer() (billing.Customer, error) {
	if v.Billing == nil || v.Account == nil {
		return billing.Customer{}, nil
	}
	return v.Billing.Customer(v.ctx, v.Account.ID)
}

// withStripe keeps one user from spending the operator's rate limit at Stripe.
func withStripe(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if err := v.Accounts.Try(v.ctx, accounts.Limit{Key: "billing by " + v.Account.ID, Tries: 30, Window: time.Hour}); err != nil {
			return err
		}
		return serve(v)
	}
}

func (v *visit) checkout() error {
	return v.leave(v.Billing.Checkout(v.ctx, *v.Account, v.Field("plan"), v.Origin+"/billing/paid", v.Origin+"/pricing"))
}

func (v *visit) portal() error {
	return v.leave(v.Billing.Portal(v.ctx, v.Account.ID, v.Origin+"/account"))
}

// leave goes by a page, because the content policy lets no form be redirected to another site.
func (v *visit) leave(address string, err error) error {
	if err != nil {
		return err
	}
	v.w.Header().Set("Refresh", "0; url="+address)
	return v.show("message", message{"On to Stripe", "Stripe handles payments. This service never sees your card.", address, "Continue to Stripe"})
}

// paid is where Checkout leads back to. The webhook may come later.
func (v *visit) paid() error {
	if err := v.Billing.Sync(v.ctx, v.Account.ID); err != nil {
		v.Log.Warn("asking Stripe failed", "account", v.Account.ID, "error", err)
	}
	return v.redirect("/account?done=checkout")
}
