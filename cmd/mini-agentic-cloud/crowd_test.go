package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/service/servicetest"
	"miniagentic/internal/cloud/store/storetest"
)

const crowdSize = 500

// generous is an upstream that uses every token that it is allowed. After its
// first event it waits for the channel that pause gives for the request's user, if any.
func generous(pause func(user string) <-chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			User  string
			Limit int `json:"max_tokens"`
		}
		if json.NewDecoder(r.Body).Decode(&req) != nil {
			return
		}
		resume := pause(req.User)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":\"limit %d\"}}]}\n\n", req.Limit)
		w.(http.Flusher).Flush()
		if resume != nil {
			select {
			case <-resume:
			case <-r.Context().Done():
				return
			}
		}
		fmt.Fprintf(w, "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":9,\"completion_tokens\":%d}}\n\ndata: [DONE]\n\n", req.Limit)
	}
}

// crowd is one account behind two replicas on PostgreSQL, or one on SQLite.
type crowd struct {
	*testing.T
	site             *servicetest.Site
	id, key          string
	survivor, victim *servicetest.Replica
}

func eachCrowd(t *testing.T, test func(t *testing.T, gather func(credits int64, upstream http.Handler) crowd)) {
	t.Parallel()
	for name, database := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(credits int64, upstream http.Handler) crowd {
				c := crowd{T: t, site: newSite(t, database(t), upstream)}
				c.id, c.key = c.site.User(credits)
				c.victim = c.site.Serve()
				if c.survivor = c.victim; name == "postgres" {
					c.survivor = c.site.Serve()
				}
				return c
			})
		})
	}
}

// rush sends all the requests at once, the odd ones to the replica that is to be killed.
func (c crowd) rush(answered func(i int, s stream)) {
	var all sync.WaitGroup
	signal := make(chan struct{})
	for i := range crowdSize {
		all.Go(func() {
			<-signal
			answered(i, ask([]string{c.survivor.URL, c.victim.URL}[i%2], c.key, fmt.Sprint(i%2)))
		})
	}
	close(signal)
	all.Wait()
}

// audit runs out the dead replica's leases, checks the books, and returns the debits.
func (c crowd) audit(credits int64) (debits, spent int64) {
	c.site.Serve("--lease", "2s") // which sweeps twice a second
	servicetest.Await(c, "the leases to be swept", func() bool {
		_, err := c.site.DB.Exec(c.Context(), `UPDATE reservations SET expires = 0 WHERE id IN (SELECT id FROM reservations WHERE expires > 0`+c.site.DB.SkipLocked+`)`)
		check(c.T, err)
		return account(c.T, c.site, c.id).Running == 0
	})
	entries, err := c.site.Ledger.Activity(c.Context(), c.id, 2*crowdSize)
	check(c.T, err)
	for _, entry := range entries {
		if entry.Kind == ledger.Debited {
			debits, spent = debits+1, spent-entry.Credits
		}
	}
	wrong, err := c.site.Ledger.Audit(c.Context())
	if a := account(c.T, c.site, c.id); err != nil || wrong != nil || a.Held != 0 || a.Balance < 0 || a.Balance != credits-spent {
		c.Errorf("%d of %d credits were debited, leaving %+v; the audit gives %v, %v", spent, credits, a, wrong, err)
	}
	c.Logf("%d debits took %d of %d credits", debits, spent, credits)
	return debits, spent
}

// Replies are held open here, so every figure is known exactly.
func TestACrowdGetsExactlyWhatTheBalanceCovers(t *testing.T) {
	eachCrowd(t, func(t *testing.T, gather func(int64, http.Handler) crowd) {
		const covered, credits = 300, 300 * replyCost // more than either half of the crowd can take
		resume, never := make(chan struct{}), make(chan struct{})
		c := gather(credits, generous(func(user string) <-chan struct{} { return map[string]chan struct{}{"0": resume, "1": never}[user] }))
		var admitted [2]atomic.Int64
		c.rush(func(i int, s stream) {
			if s.status == http.StatusOK {
				admitted[i%2].Add(1)
			} else if s.status != http.StatusTooManyRequests {
				t.Errorf("got %d %s", s.status, s.text())
			}
			if t.Cleanup(func() { s.Close() }); i%3 == 0 {
				s.Close()
			}
		})
		finishing, doomed := admitted[0].Load(), admitted[1].Load()
		if held := account(t, c.site, c.id).Held; finishing+doomed != covered || held != credits || doomed == 0 {
			t.Fatalf("%d and %d requests hold %d credits", finishing, doomed, held)
		}
		close(resume)
		servicetest.Await(t, "the replies to finish", func() bool { return account(t, c.site, c.id).Running == int(doomed) })
		c.victim.Kill()
		if debits, spent := c.audit(credits); debits != finishing || spent != finishing*replyCost {
			t.Errorf("%d replies were finished", finishing)
		}
	})
}

// Here reservations race with debits, and the replica dies in the midst of both.
func TestACrowdCannotOverspendWhileAReplicaDies(t *testing.T) {
	eachCrowd(t, func(t *testing.T, gather func(int64, http.Handler) crowd) {
		const covered, credits = 151, 150*replyCost + 5
		var forwarded, finished atomic.Int64
		c := gather(credits, generous(func(string) <-chan struct{} {
			forwarded.Add(1)
			return nil
		}))
		c.rush(func(i int, s stream) {
			if i%3 == 0 {
				s.Close()
			} else if strings.Contains(s.text(), "[DONE]") && finished.Add(1) == 10 {
				c.victim.Kill()
			}
		})
		debits, _ := c.audit(credits)
		if finished.Load() < 10 || debits < finished.Load() || debits > forwarded.Load() || debits > covered {
			t.Errorf("%d requests were forwarded, and clients saw %d finish", forwarded.Load(), finished.Load())
		}
	})
}
