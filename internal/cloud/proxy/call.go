package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
)

// How a call was charged.
const (
	charged   = "charged"
	estimated = "estimated" // the upstream gave no usage
	capped    = "capped"    // it used more than was reserved
	failed    = "failed"    // free
	lost      = "lost"      // the database could not be told, so the lease runs out
)

// call is a request from its reservation to its settlement.
type call struct {
	*Proxy
	request
	tally
	w           http.ResponseWriter
	account     string
	reservation ledger.Reservation
	start       time.Time
	lease       atomic.Pointer[time.Timer]
	// status is the upstream's, or 0 if it did not answer.
	status             int
	settled, unflushed bool
}

func (p *Proxy) meter(w http.ResponseWriter, r *http.Request, account string, protocol *protocol) error {
	p.calls.Add(1)
	defer p.calls.Done()
	c := &call{Proxy: p, w: w, account: account}
	body, err := c.reserve(r, protocol)
	if err != nil {
		return err
	}
	p.metrics.running.Inc()
	defer c.settle()

	ctx, cancel := context.WithCancelCause(p.life)
	defer cancel(nil)
	c.keepLease(ctx, cancel)
	defer func() { c.lease.Load().Stop() }()
	return c.forward(ctx, cancel, body)
}

// reserve reads the request, holds its credits, and returns the body to forward.
func (c *call) reserve(r *http.Request, protocol *protocol) ([]byte, error) {
	if !c.uploads.enter(c.account) {
		return nil, ledger.ErrBusy
	}
	defer c.uploads.leave(c.account)
	// Anyone may be able to sign up, so it takes credits to have a large body kept in memory.
	if r.ContentLength < 0 || r.ContentLength > 1<<20 {
		if account, err := c.opts.Ledger.Account(r.Context(), c.account); err == nil && account.Balance == 0 {
			_, _ = io.CopyN(io.Discard, r.Body, maxBody) // or the client may miss the answer
			c.showCredits(account)
			return nil, noCredits(account, request{})
		}
	}
	data, err := readBody(c.w, r)
	if err != nil {
		return nil, err
	}
	req, body, err := c.bound(protocol, r.Header, data)
	if err != nil {
		return nil, err
	}
	reservation, account, err := c.opts.Ledger.Reserve(r.Context(), c.account, req.Request, c.opts.Lease)
	c.showCredits(account)
	if errors.Is(err, ledger.ErrNoCredits) {
		return nil, noCredits(account, req)
	} else if err != nil {
		return nil, err
	}
	c.request, c.reservation, c.start = req, reservation, time.Now()
	return req.encode(body, reservation.Reply), nil
}

func noCredits(account ledger.Account, req request) error {
	cause := "no credits are left"
	if account.Balance > 0 {
		cause = fmt.Sprintf("too few credits are left: %d, and this request needs %d in reserve", account.Balance, req.Model.Prices.Most(req.Prompt, req.LeastReply))
	}
	next := "see the account page, or ask the operator for more"
	if account.Payment != "" && time.Now().After(account.PeriodEnd) {
		next = "the plan renews when this month's payment has been collected"
	} else if account.Plan.Credits > 0 {
		next = "the plan renews on " + account.PeriodEnd.Format(time.DateOnly)
	}
	return refuse(http.StatusPaymentRequired, "%s; %s", cause, next)
}

func (c *call) showCredits(account ledger.Account) {
	if account.ID != "" {
		c.w.Header().Set(creditsHeader, fmt.Sprint(account.Balance))
	}
}

// keepLease extends the reservation until ctx ends. Should it expire all the
// same, nothing pays for the call, which is cut off.
func (c *call) keepLease(ctx context.Context, cancel context.CancelCauseFunc) {
	c.lease.Store(time.AfterFunc(c.opts.Lease/3, func() {
		if err := c.opts.Ledger.Extend(ctx, c.reservation, c.opts.Lease); errors.Is(err, ledger.ErrEnded) {
			cancel(err)
		} else if ctx.Err() == nil {
			c.keepLease(ctx, cancel)
		}
	}))
}

// settle ends the reservation, once: with a debit if the reply is complete.
func (c *call) settle() {
	if c.settled {
		return
	}
	c.settled = true
	outcome, used := charged, c.used.Bounded()
	switch {
	case c.failed || !c.complete:
		outcome, used = failed, registry.Tokens{}
	case used == registry.Tokens{}:
		outcome, used = estimated, registry.Tokens{Input: c.likelyPrompt, Output: min(c.likelyOutput, c.reservation.Reply)}
	case c.Model.Prices.Cost(used) > c.reservation.Credits:
		outcome = capped
	}

	var debit int64
	ctx := context.Background() // neither a hang-up nor a shutdown may stop this
	account, err := backoff.Retry(ctx, func() (account ledger.Account, err error) {
		if outcome == failed {
			account, err = c.opts.Ledger.Release(ctx, c.reservation)
		} else {
			debit, account, err = c.opts.Ledger.Settle(ctx, c.reservation, used)
		}
		if errors.Is(err, ledger.ErrEnded) {
			err = backoff.Permanent(err)
		}
		return account, err
	}, backoff.WithMaxElapsedTime(c.opts.Lease))
	if err != nil {
		outcome = lost
		c.opts.Log.Error("a call could not be settled", "account", c.account, "error", err)
	} else {
		c.showCredits(account)
	}
	c.record(outcome, debit, used)
}

func (c *call) record(outcome string, debit int64, used registry.Tokens) {
	model, took, level := c.Model.Name, time.Since(c.start), slog.LevelInfo
	if outcome != charged {
		level = slog.LevelWarn
	}
	c.metrics.running.Dec()
	c.metrics.calls.WithLabelValues(model, outcome).Inc()
	c.metrics.credits.WithLabelValues(model).Add(float64(debit))
	c.metrics.seconds.WithLabelValues(model).Observe(took.Seconds())
	attrs := []slog.Attr{
		slog.String("account", c.account), slog.String("model", model), slog.String("outcome", outcome), slog.Int("upstream_status", c.status),
		slog.Int64("reserved", c.reservation.Credits), slog.Int64("credits", debit), slog.Int64("ms", took.Milliseconds()),
	}
	for _, count := range []slog.Attr{
		slog.Int64("input", used.Input), slog.Int64("cache_read", used.CacheRead), slog.Int64("cache_write", used.CacheWrite), slog.Int64("output", used.Output),
	} {
		attrs = append(attrs, count)
		c.metrics.tokens.WithLabelValues(model, count.Key).Add(float64(count.Value.Int64()))
	}
	c.opts.Log.LogAttrs(context.Background(), level, "call", attrs...)
}
