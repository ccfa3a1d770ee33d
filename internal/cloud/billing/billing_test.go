package billing_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"miniagentic/internal/cloud/billing"
	"miniagentic/internal/cloud/billing/stripetest"
	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
)

// The example registry's allowances.
const starter, pro = 8000, 35000

type event = func() *http.Request

// rig is one account, with a clock that moves only when told to.
type rig struct {
	*testing.T
	*billing.Billing
	ctx      context.Context
	db       *store.DB
	registry *registry.Registry
	ledger   *ledger.Ledger
	stripe   *stripetest.Stripe
	account  ledger.Account
	now      time.Time
}

func each(t *testing.T, test func(r *rig)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		r := &rig{T: t, ctx: t.Context(), db: db, stripe: stripetest.New(t), now: time.Date(2027, 3, 10, 0, 0, 0, 0, time.UTC)}
		var err error
		r.registry, err = registry.Parse(registry.Example)
		r.check(err)
		r.ledger = ledger.New(db, r.registry)
		r.ledger.Now = func() time.Time { return r.now }
		r.Billing, err = billing.New(db, r.ledger, r.registry, r.stripe.Options)
		r.check(err)
		r.account, err = r.ledger.Open(r.ctx, "user@example.com")
		r.check(err)
		test(r)
	})
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) checkout(plan string) (string, error) {
	return r.Checkout(r.ctx, r.account, plan, "https://cloud.example/paid", "https://cloud.example/left")
}

// pay goes through Checkout, and sends no webhook.
func (r *rig) pay(plan string) *stripetest.Subscription {
	r.Helper()
	address, err := r.checkout(plan)
	r.check(err)
	return r.stripe.Pay(address, r.now)
}

func (r *rig) post(req *http.Request) int {
	w := httptest.NewRecorder()
	r.Webhook(slog.New(slog.NewTextHandler(r.Output(), nil))).ServeHTTP(w, req)
	return w.Code
}

// deliver sends each event in turn, twice at once.
func (r *rig) deliver(events ...event) {
	for _, event := range events {
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				if status := r.post(event()); status != http.StatusOK {
					r.Errorf("the webhook answered %d", status)
				}
			})
		}
		both.Wait()
	}
}

func (r *rig) updated(sub *stripetest.Subscription) event {
	return r.stripe.Event("customer.subscription.updated", sub)
}

func (r *rig) nextPeriod(sub *stripetest.Subscription) *stripetest.Invoice {
	r.now = sub.PeriodEnd.Add(time.Minute)
	return sub.Renew()
}

func (r *rig) spend(credits int64) {
	r.Helper()
	request := ledger.Request{Model: registry.Model{Prices: registry.Prices{Output: 1e6}}, Reply: credits}
	reservation, _, err := r.ledger.Reserve(r.ctx, r.account.ID, request, time.Minute)
	r.check(err)
	_, _, err = r.ledger.Settle(r.ctx, reservation, registry.Tokens{Output: credits})
	r.check(err)
}

func (r *rig) want(plan string, balance int64, state billing.State) {
	r.Helper()
	account, err := r.ledger.Account(r.ctx, r.account.ID)
	r.check(err)
	customer, err := r.Customer(r.ctx, r.account.ID)
	r.check(err)
	if account.Plan.Name != plan || account.Balance != balance || customer.State != state {
		r.Errorf("got %s with %d credits, %q; want %s with %d, %q", account.Plan.Name, account.Balance, customer.State, plan, balance, state)
	}
}

func TestASubscriptionsLifeWithEventsRepeatedAndOutOfOrder(t *testing.T) {
	each(t, func(r *rig) {
		sub := r.pay("starter")
		sub.Status = "incomplete"
		created := r.stripe.Event("customer.subscription.created", sub)
		r.deliver(created)
		r.want("free", 0, "")

		sub.Status = "active"
		completed, paid := r.stripe.Event("checkout.session.completed", sub), r.stripe.Event("invoice.paid", sub)
		r.deliver(paid)
		r.spend(100)
		r.deliver(completed, created, paid)
		r.want("starter", starter-100, billing.Renewing)

		r.nextPeriod(sub).Status = "paid"
		renewed := r.stripe.Event("invoice.paid", sub)
		r.deliver(renewed)
		r.spend(5)
		r.deliver(renewed, paid)
		r.want("starter", starter-5, billing.Renewing)

		late := r.nextPeriod(sub)
		sub.Status = "past_due"
		failed := r.stripe.Event("invoice.payment_failed", sub)
		r.deliver(failed, renewed)
		r.want("free", 0, billing.Unpaid)
		sub.Status, late.Status = "active", "paid"
		r.deliver(r.stripe.Event("invoice.paid", sub), failed)
		r.want("starter", starter, billing.Renewing)

		sub.CancelAtPeriodEnd = true
		cancelled := r.updated(sub)
		r.deliver(cancelled)
		r.want("starter", starter, billing.Ending)
		r.nextPeriod(sub)
		sub.Status = "canceled"
		r.deliver(r.stripe.Event("customer.subscription.deleted", sub), cancelled, paid, completed)
		r.want("free", 0, "")
	})
}

func TestAMonthsCreditsWaitForItsPayment(t *testing.T) {
	each(t, func(r *rig) {
		sub := r.pay("starter")
		r.deliver(r.updated(sub))
		r.spend(3000)
		invoice := r.nextPeriod(sub)
		r.want("starter", starter-3000, billing.Renewing)
		r.deliver(r.updated(sub))
		r.want("starter", starter-3000, billing.Pending)

		sub.Price = "price_example_pro"
		sub.Bill("subscription_update", "paid") // which is not for the month
		r.deliver(r.updated(sub))
		r.want("starter", starter-3000, billing.Pending)

		r.now, invoice.Status = r.now.AddDate(0, 0, 5), "paid"
		r.deliver(r.updated(sub))
		r.want("starter", starter, billing.Renewing)
		account, err := r.ledger.Account(r.ctx, r.account.ID)
		if r.check(err); !account.PeriodStart.Equal(sub.PeriodStart) || !account.PeriodEnd.Equal(sub.PeriodEnd) {
			r.Errorf("the period is from %v to %v, which is not Stripe's", account.PeriodStart, account.PeriodEnd)
		}

		r.spend(10)
		sub.Status = "past_due"
		sub.Bill("subscription_update", "open")
		r.deliver(r.updated(sub))
		r.want("starter", starter-10, billing.Renewing)
	})
}

func TestANewPlanWaitsForItsFirstPayment(t *testing.T) {
	each(t, func(r *rig) {
		first, second := r.pay("starter"), r.pay("pro")
		second.Invoices[0].Status = "open" // as with a bank debit
		r.deliver(r.updated(second))
		r.want("starter", starter, billing.Pending)
		if _, err := r.checkout("pro"); err == nil || first.Status != "active" {
			r.Errorf("the old subscription is %s, and buying the new one again gives %v", first.Status, err)
		}
		r.spend(10)
		second.Status = "past_due"
		r.deliver(r.updated(second))
		r.want("starter", starter-10, billing.Renewing)
	})
}

func TestASlowAnswerDoesNotUndoALaterOne(t *testing.T) {
	each(t, func(r *rig) {
		sub := r.pay("pro")
		r.stripe.DelayList(func() {
			sub.Status = "canceled"
			r.deliver(r.updated(sub))
		})
		r.check(r.Sync(r.ctx, r.account.ID))
		r.want("free", 0, "")
	})
}

func TestChangingPlans(t *testing.T) {
	each(t, func(r *rig) {
		forgotten, err := r.checkout("pro")
		r.check(err)
		first := r.pay("starter")
		if r.stripe.Pay(forgotten, r.now) != nil {
			r.Error("an earlier Checkout could still be paid")
		}
		if _, err := r.checkout("starter"); err == nil || !strings.Contains(err.Error(), "already") {
			r.Errorf("buying the same plan before its webhook: got %v", err)
		}
		second := r.pay("pro")
		r.deliver(r.updated(second), r.updated(first))
		r.want("pro", pro, billing.Renewing)
		if first.Status != "canceled" {
			r.Error("the replaced subscription goes on")
		}

		r.spend(pro)
		for _, price := range []string{"price_example_starter", "price_example_pro", "price_example_starter"} {
			second.Price = price
			r.deliver(r.updated(second))
			r.want("pro", 0, billing.Renewing)
		}
		r.nextPeriod(second).Status = "paid"
		r.deliver(r.updated(second))
		r.want("starter", starter, billing.Renewing)
	})
}

func TestTheOperatorsChoicesStand(t *testing.T) {
	each(t, func(r *rig) {
		foreign := r.pay("pro")
		foreign.Price, foreign.Plan = "price_of_another_product", ""
		sub := r.pay("starter")
		r.registry.Plans[1].StripePrice = "price_raised"
		r.deliver(r.updated(sub))
		r.want("starter", starter, billing.Renewing)
		if foreign.Status != "active" {
			r.Error("a subscription to another product was cancelled")
		}

		_, err := r.ledger.SetPlan(r.ctx, r.account.ID, "pro")
		r.check(err)
		sub.Status = "canceled"
		r.deliver(r.updated(sub))
		r.want("pro", pro, "")
	})
}

func TestASweepMakesUpForLostWebhooks(t *testing.T) {
	each(t, func(r *rig) {
		sub := r.pay("starter")
		r.deliver(r.updated(sub))
		r.spend(100)
		r.now = sub.PeriodEnd.Add(-time.Hour)
		r.check(r.Sweep(r.ctx))
		invoice := r.nextPeriod(sub)
		r.check(r.Sweep(r.ctx))
		r.want("starter", starter-100, billing.Pending)
		r.now, invoice.Status = r.now.Add(2*time.Hour), "paid"
		r.check(r.Sweep(r.ctx))
		r.want("starter", starter, billing.Renewing)
		r.nextPeriod(sub)
		sub.Status = "canceled"
		r.check(r.Sweep(r.ctx))
		r.want("free", 0, "")
	})
}

func TestWebhooksThatChangeNothing(t *testing.T) {
	each(t, func(r *rig) {
		sub := r.pay("pro")
		forged := r.updated(sub)()
		forged.Header = r.updated(sub)().Header // the signature of another event
		unsigned := r.updated(sub)()
		unsigned.Header = nil
		stranger := r.updated(&stripetest.Subscription{Customer: "cus_other"})()
		if got := [...]int{r.post(forged), r.post(unsigned), r.post(stranger)}; got != [...]int{400, 400, 200} {
			r.Errorf("got %v", got)
		}

		options := r.stripe.Options
		options.Key = "sk_test_wrong"
		var err error
		r.Billing, err = billing.New(r.db, r.ledger, r.registry, options)
		r.check(err)
		if status := r.post(r.updated(sub)()); status != http.StatusInternalServerError {
			r.Errorf("got %d when Stripe refuses, so the event would not come again", status)
		}
		r.want("free", 0, "")
	})
}
