package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// SetPlan starts a period on a plan now, whose credits replace what is left of the
// old plan's and renew by themselves. If they already do on that plan, it changes nothing.
func (l *Ledger) SetPlan(ctx context.Context, id, plan string) (Account, error) {
	return l.change(ctx, id, func(ctx context.Context, a *Account) error {
		if a.Plan.Name == plan && a.Payment == "" {
			return nil
		}
		a.planSince, a.Payment = l.Now().UTC().Truncate(time.Second), ""
		a.PeriodStart, a.PeriodEnd = period(a.planSince, a.planSince)
		return l.refill(ctx, a, plan)
	})
}

// Buy starts the period of a plan that a payment was for. A payment counts only once.
func (l *Ledger) Buy(ctx context.Context, id, plan, payment string, start, end time.Time) error {
	_, err := l.change(ctx, id, func(ctx context.Context, a *Account) error {
		if _, err := l.referenced(ctx, id, payment); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		a.planSince, a.PeriodEnd, a.Payment = start, end, payment
		return l.refill(ctx, a, plan)
	})
	return err
}

// due reports whether an account's next period should have begun by itself.
func (l *Ledger) due(a Account) bool {
	_, known := l.registry.Plan(a.Plan.Name)
	return known && a.Payment == "" && !l.Now().Before(a.PeriodEnd)
}

// renew starts the period that holds the present; those that passed unused give nothing.
func (l *Ledger) renew(ctx context.Context, a *Account) error {
	a.PeriodStart, a.PeriodEnd = period(a.planSince, l.Now())
	return l.refill(ctx, a, a.Plan.Name)
}

// refill puts an account on a plan, whose credits replace the expiring ones.
func (l *Ledger) refill(ctx context.Context, a *Account, name string) error {
	plan, ok := l.registry.Plan(name)
	if !ok {
		return fmt.Errorf("the registry has no plan named %q", name)
	}
	a.Plan, a.overdue = plan, a.Expiring
	if err := l.expire(ctx, a, plan.Credits); err != nil || plan.Credits == 0 && a.Payment == "" {
		return err
	}
	a.Expiring += plan.Credits
	return l.add(ctx, a, Entry{Kind: renewed, Credits: plan.Credits, Subject: plan.Name, reference: a.Payment})
}

// expire takes away the overdue credits that running requests do not need, given that some more are coming.
func (l *Ledger) expire(ctx context.Context, a *Account, coming int64) error {
	a.overdue = min(a.overdue, a.Expiring)
	credits := min(a.overdue, a.Balance+coming-a.Held)
	if credits == 0 {
		return nil
	}
	a.overdue -= credits
	a.Expiring -= credits
	return l.add(ctx, a, Entry{Kind: expired, Credits: -credits})
}

// period returns the month, counted from since, that holds the time at.
func period(since, at time.Time) (start, end time.Time) {
	at = at.UTC()
	months := (at.Year()-since.Year())*12 + int(at.Month()-since.Month())
	if addMonths(since, months).After(at) {
		months--
	}
	months = max(months, 0)
	return addMonths(since, months), addMonths(since, months+1)
}

// addMonths stops at the last day of a shorter month.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}
