package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"pgregory.net/rapid"

	"miniagentic/internal/cloud/proxy"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/testenv"
)

// TestTheEstimatorAndTheDebitRoundAlike reads a range and its assumptions off the
// page, makes one request of each size through the metered API, and compares the debits.
func TestTheEstimatorAndTheDebitRoundAlike(t *testing.T) {
	t.Parallel()
	var usage []int64
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"usage":{"input_tokens":%d,"cache_read_input_tokens":%d,"cache_creation_input_tokens":%d,"output_tokens":%d}}`,
			usage[0], usage[1], usage[2], usage[3])
	}))
	defer upstream.Close()
	r := newRig(t, func(o *Options) {
		o.Registry.Upstreams = []registry.Upstream{{Name: "local", URL: upstream.URL + "/v1", Protocols: []registry.Protocol{registry.Anthropic}}}
	})
	account := r.signUp().ID
	key, err := r.Accounts.NewKey(t.Context(), account, "")
	r.check(err)
	_, err = r.Ledger.Grant(t.Context(), account, 1e14, "start", "")
	r.check(err)
	api, err := proxy.New(proxy.Options{
		Registry: r.Registry, Ledger: r.Ledger, Authenticate: r.Accounts.Authenticate, Log: slog.New(slog.DiscardHandler),
		Metrics: prometheus.NewRegistry(), Lease: time.Minute, Stall: time.Minute,
	})
	r.check(err)
	defer api.Close()

	balance := func() int64 {
		a, err := r.Ledger.Account(t.Context(), account)
		r.check(err)
		return a.Balance
	}
	debit := func(tokens []int64) int64 {
		usage = tokens
		before, prompt := balance(), strings.Repeat("x", int(tokens[0]+tokens[1]+tokens[2]))
		req := httptest.NewRequest(http.MethodPost, "/v1/messages", strings.NewReader(
			fmt.Sprintf(`{"model":"m","max_tokens":%d,"messages":[{"role":"user","content":"%s"}]}`, tokens[3], prompt)))
		req.Header.Set("X-Api-Key", key)
		answer := httptest.NewRecorder()
		if api.ServeHTTP(answer, req); answer.Code != http.StatusOK {
			t.Fatal(answer.Body)
		}
		return before - balance()
	}

	testenv.Property(t, func(t *rapid.T) {
		price := func() int64 { return rapid.Int64Range(1, 100_000).Draw(t, "price") }
		r.Registry.Models = []registry.Model{{
			Name: "m", Upstream: "local", Prices: registry.Prices{Input: price(), CacheRead: price(), CacheWrite: price(), Output: price()},
			Window: rapid.Int64Range(2000, 60_000).Draw(t, "window"), MaxOutput: rapid.Int64Range(50, 2000).Draw(t, "max output"),
		}}
		task := rapid.SampledFrom(tasks()).Draw(t, "task")
		count := rapid.Int64Range(1, mostTasks).Draw(t, "count")
		page := r.get(fmt.Sprintf("/credits?model=m&task=%s&count=%d", task.Name, count))

		requests := count * numbers(page.find(`id="requests">(.*?)<`))[0]
		light, heavy := requests*debit(numbers(page.find(`>Light<(.*)`))), requests*debit(numbers(page.find(`>Heavy<(.*)`)))
		if shown := numbers(page.find(`id="estimate">(.*?)<`)); shown[0] != min(light, heavy) || shown[len(shown)-1] != max(light, heavy) {
			t.Fatalf("the page shows %v, and the debits came to %d and %d", shown, light, heavy)
		}
	})
}

func numbers(text string) (all []int64) {
	for _, digits := range regexp.MustCompile(`\d+`).FindAllString(strings.ReplaceAll(text, ",", ""), -1) {
		n, _ := strconv.ParseInt(digits, 10, 64)
		all = append(all, n)
	}
	return all
}
