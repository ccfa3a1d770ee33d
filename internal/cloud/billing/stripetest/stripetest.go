// Package stripetest stands in for the part of Stripe's API that billing uses.
package stripetest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v87"

	"miniagentic/internal/cloud/billing"
)

// Subscription is one that a customer has paid for at Checkout.
type Subscription struct {
	ID, Customer, Price, Plan, Status string
	PeriodStart, PeriodEnd            time.Time
	CancelAtPeriodEnd                 bool
	// Invoices are oldest first.
	Invoices []*Invoice
}

// Invoice is a bill for a subscription.
type Invoice struct{ Reason, Status string }

// Bill adds an invoice.
func (sub *Subscription) Bill(reason, status string) *Invoice {
	invoice := &Invoice{reason, status}
	sub.Invoices = append(sub.Invoices, invoice)
	return invoice
}

// Renew starts the next period as Stripe does: with a draft of its invoice, and no change of status.
func (sub *Subscription) Renew() *Invoice {
	sub.PeriodStart, sub.PeriodEnd = sub.PeriodEnd, sub.PeriodEnd.AddDate(0, 1, 0)
	return sub.Bill("subscription_cycle", "draft")
}

// Stripe is a server until its test ends.
type Stripe struct {
	Options billing.Options

	mu            sync.Mutex
	checkouts     map[string]Subscription
	subscriptions []*Subscription
	afterList     func()
}

type object = map[string]any

// New starts a stand-in.
func New(t testing.TB) *Stripe {
	s := &Stripe{checkouts: map[string]Subscription{}}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.Options = billing.Options{Key: "sk_test_local", WebhookSecret: "whsec_local", URL: server.URL}
	for pattern, serve := range map[string]func(*http.Request) object{
		"POST /v1/customers":                     func(*http.Request) object { return object{"id": "cus_" + rand.Text()} },
		"POST /v1/checkout/sessions":             s.checkout,
		"POST /v1/checkout/sessions/{id}/expire": s.expire,
		"POST /v1/billing_portal/sessions":       s.portal,
		"GET /v1/subscriptions":                  s.list,
		"GET /v1/invoices":                       s.invoices,
		"DELETE /v1/subscriptions/{id}":          s.cancel,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			body, pause := serve(r), s.afterList
			if r.Method == http.MethodGet && pause != nil {
				s.afterList = nil
				defer pause() // the answer is still in the server's buffer
			}
			s.mu.Unlock()
			status := http.StatusBadRequest
			if r.Header.Get("Authorization") != "Bearer "+s.Options.Key {
				status, body = http.StatusUnauthorized, nil
			}
			if body == nil {
				w.WriteHeader(status)
				body = object{"error": object{"type": "invalid_request_error", "message": "refused"}}
			}
			if err := json.NewEncoder(w).Encode(body); err != nil {
				t.Error(err)
			}
		})
	}
	return s
}

func (s *Stripe) checkout(r *http.Request) object {
	if r.FormValue("mode") != "subscription" || r.FormValue("line_items[0][quantity]") != "1" || r.FormValue("success_url") == "" {
		return nil
	}
	id := "cs_" + rand.Text()
	s.checkouts[id] = Subscription{
		ID: "sub_" + rand.Text(), Customer: r.FormValue("customer"), Status: "active",
		Price: r.FormValue("line_items[0][price]"), Plan: r.FormValue("subscription_data[metadata][mini_agentic_plan]"),
	}
	return object{"id": id, "url": s.Options.URL + "/pay/" + id}
}

func (s *Stripe) expire(r *http.Request) object {
	if _, open := s.checkouts[r.PathValue("id")]; !open {
		return nil
	}
	delete(s.checkouts, r.PathValue("id"))
	return object{"status": "expired"}
}

func (s *Stripe) portal(r *http.Request) object {
	return object{"url": s.Options.URL + "/portal/" + r.FormValue("customer")}
}

func (s *Stripe) list(r *http.Request) object {
	data := []object{}
	for _, sub := range slices.Backward(s.subscriptions) {
		if sub.Customer == r.FormValue("customer") && sub.Status != "canceled" {
			data = append(data, object{
				"id": sub.ID, "status": sub.Status, "cancel_at_period_end": sub.CancelAtPeriodEnd, "metadata": object{"mini_agentic_plan": sub.Plan},
				"items": object{"data": []object{{
					"price": object{"id": sub.Price}, "current_period_start": sub.PeriodStart.Unix(), "current_period_end": sub.PeriodEnd.Unix(),
				}}},
			})
		}
	}
	return object{"object": "list", "data": data}
}

func (s *Stripe) invoices(r *http.Request) object {
	data := []object{}
	for _, sub := range s.subscriptions {
		for i, invoice := range slices.Backward(sub.Invoices) {
			if sub.ID == r.FormValue("subscription") {
				data = append(data, object{"id": fmt.Sprint("in_", sub.ID, i), "billing_reason": invoice.Reason, "status": invoice.Status})
			}
		}
	}
	return object{"object": "list", "data": data}
}

func (s *Stripe) cancel(r *http.Request) object {
	for _, sub := range s.subscriptions {
		if sub.ID == r.PathValue("id") && sub.Status != "canceled" {
			sub.Status = "canceled"
			return object{"id": sub.ID}
		}
	}
	return nil
}

// Pay completes the Checkout at an address for a month from now, or returns nil if it is not open.
func (s *Stripe) Pay(url string, now time.Time) *Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	sub, open := s.checkouts[path.Base(url)]
	if !open {
		return nil
	}
	delete(s.checkouts, path.Base(url))
	sub.PeriodStart, sub.PeriodEnd = now, now.AddDate(0, 1, 0)
	sub.Bill("subscription_create", "paid")
	s.subscriptions = append(s.subscriptions, &sub)
	return &sub
}

// DelayList holds back the next list of subscriptions, which grows stale, until meanwhile has run.
func (s *Stripe) DelayList(meanwhile func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.afterList = meanwhile
}

// Event is a webhook about a subscription as it is now. Each call of the result makes a signed delivery.
func (s *Stripe) Event(kind string, sub *Subscription) func() *http.Request {
	payload := fmt.Appendf(nil, `{"id":"evt_%s","object":"event","api_version":%q,"type":%q,"data":{"object":{"id":%q,"customer":%q,"status":%q}}}`,
		rand.Text(), stripe.APIVersion, kind, sub.ID, sub.Customer, sub.Status)
	return func() *http.Request {
		r := httptest.NewRequest(http.MethodPost, "/stripe/webhook", bytes.NewReader(payload))
		r.Header.Set("Stripe-Signature", stripe.GenerateTestSignedPayload(&stripe.UnsignedPayload{Payload: payload, Secret: s.Options.WebhookSecret}).Header)
		return r
	}
}
