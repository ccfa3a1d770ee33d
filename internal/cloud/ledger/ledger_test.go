package ledger

import (
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
	"miniagentic/internal/testenv"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// must stops a test, by a panic, on an error that it does not expect.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// perToken costs a credit for each token.
var perToken = registry.Model{Name: "m", Prices: registry.Prices{Input: 1e6, CacheRead: 1e6, CacheWrite: 1e6, Output: 1e6}}

// book is one account in a ledger whose clock stands still.
type book struct {
	*Ledger
	t   *testing.T
	id  string
	now time.Time
}

func newBook(t *testing.T, db *store.DB) *book {
	b := &book{t: t, now: time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC), Ledger: New(db, &registry.Registry{
		DefaultPlan: "free",
		Plans:       []registry.Plan{{Name: "free", Concurrency: 2}, {Name: "small", Credits: 100, Concurrency: 3}, {Name: "large", Credits: 1000, Concurrency: 9}},
	})}
	b.Now = func() time.Time { return b.now }
	b.id = must(b.Open(t.Context(), rand.Text())).ID
	return b
}

func (b *book) reserve(prompt, reply int64) (Reservation, error) {
	r, _, err := b.Reserve(b.t.Context(), b.id, Request{Model: perToken, Prompt: prompt, Reply: reply}, time.Minute)
	return r, err
}

func (b *book) settle(r Reservation, tokens int64) (int64, error) {
	debit, _, err := b.Settle(b.t.Context(), r, registry.Tokens{Output: tokens})
	return debit, err
}

func (b *book) want(t failer, balance, held int64) Account {
	t.Helper()
	a, wrong := must(b.Account(b.t.Context(), b.id)), must(b.Audit(b.t.Context()))
	if a.Balance != balance || a.Held != held || wrong != nil {
		t.Fatalf("got %d credits with %d held, want %d with %d; the audit fails for %v", a.Balance, a.Held, balance, held, wrong)
	}
	return a
}

func (b *book) fails(err, want error) {
	b.t.Helper()
	if !errors.Is(err, want) {
		b.t.Fatalf("got %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

func each(t *testing.T, test func(*testing.T, *book)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(t, newBook(t, db)) })
}

func TestAccountsAndGrants(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		ctx := t.Context()
		b.fails(second(b.Open(ctx, b.want(t, 0, 0).Name)), ErrNameTaken)
		b.fails(second(b.Named(ctx, "nobody")), ErrNoAccount)
		must(b.Grant(ctx, b.id, 50, "welcome", "hello"))
		must(b.Grant(ctx, b.id, 50, "welcome", "hello"))
		must(b.reserve(10, 10))
		for reference, credits := range map[string]int64{"welcome": 51, "": 1, "none": 0, "held": -31, "huge": 1<<63 - 1, "tiny": -1 << 63} {
			if _, err := b.Grant(ctx, b.id, credits, reference, ""); err == nil {
				t.Errorf("%d credits were granted as %q", credits, reference)
			}
		}
		must(b.Grant(ctx, b.id, -30, "mistake", ""))
		b.want(t, 20, 20)
	})
}

func TestReservations(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		b.fails(second(b.reserve(1, 1)), ErrNoCredits)
		must(b.SetPlan(t.Context(), b.id, "small"))
		whole, lowered := must(b.reserve(10, 20)), must(b.reserve(10, 500))
		if whole.Reply != 20 || lowered.Reply != 60 {
			t.Errorf("the limits are %d and %d", whole.Reply, lowered.Reply)
		}
		b.fails(second(b.reserve(1, 1)), ErrHeld)
		must(b.settle(whole, 9999))
		b.fails(second(b.settle(whole, 1)), ErrEnded)
		b.want(t, 70, 70)
		must(b.Release(t.Context(), lowered))
		for range 3 {
			must(b.reserve(1, 1))
		}
		b.fails(second(b.reserve(1, 1)), ErrBusy)
		b.want(t, 70, 6)
	})
}

func TestLeases(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		must(b.SetPlan(t.Context(), b.id, "small"))
		dead, alive := must(b.reserve(5, 5)), must(b.reserve(10, 10))
		b.now = b.now.Add(40 * time.Second)
		b.fails(b.Extend(t.Context(), alive, time.Minute), nil)
		b.now = b.now.Add(40 * time.Second)
		must(b.Sweep(t.Context()))
		b.fails(b.Extend(t.Context(), dead, time.Minute), ErrEnded)
		b.fails(second(b.settle(dead, 5)), ErrEnded)
		b.want(t, 100, 20)
	})
}

func TestRenewalAndPlans(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		ctx := t.Context()
		must(b.SetPlan(ctx, b.id, "small"))
		must(b.Grant(ctx, b.id, 7, "gift", ""))
		must(b.settle(must(b.reserve(1, 30)), 30))
		must(b.SetPlan(ctx, b.id, "small"))
		b.now = b.want(t, 77, 0).PeriodEnd
		if a := b.want(t, 107, 0); a.PeriodStart.Format(time.DateOnly) != "2027-02-28" || a.PeriodEnd.Format(time.DateOnly) != "2027-03-31" {
			t.Errorf("the period is from %v to %v", a.PeriodStart, a.PeriodEnd)
		}
		b.now = b.now.AddDate(2, 0, 0)
		plans := b.registry.Plans
		b.registry.Plans = plans[:1]
		b.want(t, 107, 0)
		b.registry.Plans = plans
		if a := b.want(t, 107, 0); !a.PeriodEnd.After(b.now) {
			t.Errorf("the period ended on %v", a.PeriodEnd)
		}

		must(b.SetPlan(ctx, b.id, "large"))
		running, failing := must(b.reserve(100, 400)), must(b.reserve(100, 100))
		must(b.SetPlan(ctx, b.id, "free"))
		b.want(t, 700, 700)
		must(b.settle(running, 10))
		b.want(t, 200, 200)
		must(b.Release(ctx, failing))
		b.want(t, 7, 0) // the plan's credits do not outlive the requests that held them
	})
}

func TestReports(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		ctx, first := t.Context(), b.now
		must(b.SetPlan(ctx, b.id, "small"))
		for tokens := range int64(4) {
			must(b.settle(must(b.reserve(1, 9)), tokens+1))
			b.now = b.now.Add(12 * time.Hour)
		}
		usage := must(b.Usage(ctx, b.id, first, first.AddDate(0, 0, 1)))
		if want := (Usage{time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC), "m", 2, 5, registry.Tokens{Output: 5}}); len(usage) != 2 || usage[1] != want {
			t.Errorf("got %+v", usage)
		}
		if latest := must(b.Activity(ctx, b.id, 2)); len(latest) != 2 || latest[0].Credits != -4 || latest[1].Kind != Debited {
			t.Errorf("got %+v", latest)
		}
		name := b.want(t, 90, 0).Name
		must(b.db.Exec(ctx, `UPDATE accounts SET balance = 91`))
		if wrong := must(b.Audit(ctx)); !slices.Equal(wrong, []string{name}) {
			t.Errorf("the audit found %v", wrong)
		}
	})
}

func TestDebitsRoundAsTheEstimateDoes(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		ctx := t.Context()
		must(b.Grant(ctx, b.id, 1e14, "plenty", ""))
		testenv.Property(t, func(t *rapid.T) {
			price, count := rapid.Int64Range(1, 100_000), rapid.Int64Range(0, 200_000)
			model := registry.Model{Prices: registry.Prices{
				Input: price.Draw(t, "input"), CacheRead: price.Draw(t, "read"), CacheWrite: price.Draw(t, "write"), Output: price.Draw(t, "output"),
			}}
			requests := rapid.Int64Range(1, 3).Draw(t, "requests")
			used := registry.Tokens{Input: count.Draw(t, "in"), CacheRead: count.Draw(t, "cached"), CacheWrite: count.Draw(t, "written"), Output: count.Draw(t, "out")}
			before := must(b.Account(ctx, b.id)).Balance
			for range requests {
				r, _, err := b.Reserve(ctx, b.id, Request{Model: model, Prompt: used.Input + used.CacheRead + used.CacheWrite, Reply: used.Output + 1}, time.Minute)
				if _, _, err := b.Settle(ctx, must(r, err), used); err != nil {
					t.Fatal(err)
				}
			}
			_, estimate := model.Prices.Estimate(requests, registry.Tokens{}, used)
			b.want(t, before-estimate, 0)
		})
	})
}

// The tables' own checks fail any step that takes a balance below what is held.
func TestAnyHistoryAddsUp(t *testing.T) {
	each(t, func(t *testing.T, b *book) {
		ctx := t.Context()
		var open []Reservation
		testenv.Property(t, func(t *rapid.T) {
			for _, step := range rapid.SliceOfN(rapid.IntRange(0, 6), 4, 8).Draw(t, "steps") {
				var err error
				switch n := rapid.Int64Range(1, 400).Draw(t, "n"); {
				case step == 0:
					must(b.Grant(ctx, b.id, n, rand.Text(), ""))
				case step == 1:
					must(b.SetPlan(ctx, b.id, b.registry.Plans[n%3].Name))
				case step == 2:
					b.now = b.now.Add(time.Duration(n) * 3 * time.Hour)
				case step == 3 && n%4 == 0:
					must(b.Sweep(ctx))
				case step == 4 && len(open) > 0:
					_, err = b.settle(open[len(open)-1-int(n)%min(len(open), 4)], n)
				default:
					var r Reservation
					r, err = b.reserve(n, n)
					open = append(open, r)
				}
				if !slices.Contains([]error{nil, ErrEnded, ErrBusy, ErrHeld, ErrNoCredits}, err) {
					t.Fatal(err)
				}
			}
			if wrong := must(b.Audit(ctx)); wrong != nil {
				t.Fatal("the entries do not sum to the balance")
			}
		})
	})
}
