// Package proxy is the metered API under /v1. It reserves the most that a
// request can cost, passes it to the model's upstream in that upstream's own
// protocol, and settles from the usage in the reply. It keeps no prompt and no
// reply, and logs neither.
package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
)

// creditsHeader gives the balance on a metered response: after its debit, or
// before it if the response is a stream.
const creditsHeader = "X-Credits-Left"

// shortestKey is the least length at which a key can be told from a reply's own words.
const shortestKey = 12

// Options configure a Proxy. All are required.
type Options struct {
	Registry *registry.Registry
	Ledger   *ledger.Ledger
	// Authenticate returns the id of the account that a token or key belongs to, or "" if there is none.
	Authenticate func(ctx context.Context, token string) (account string, err error)
	// Getenv looks up the upstreams' keys.
	Getenv  func(name string) string
	Log     *slog.Logger
	Metrics prometheus.Registerer
	// Lease is how long a reservation outlives a replica that dies.
	Lease time.Duration
	// Stall is how long an upstream may stay silent.
	Stall time.Duration
}

// Proxy is the handler of /v1/.
type Proxy struct {
	opts      Options
	mux       *http.ServeMux
	keys      map[string]string
	transport *http.Transport
	metrics   metrics
	uploads   gate

	// life ends with Close. Calls depend on it and not on their clients, since
	// only a finished reply says what it used.
	life  context.Context
	stop  context.CancelFunc
	calls sync.WaitGroup
}

// New returns a proxy, or says which upstream lacks its key.
func New(opts Options) (*Proxy, error) {
	p := &Proxy{opts: opts, mux: http.NewServeMux(), keys: map[string]string{}, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
		// Each open stream keeps both, and large bodies bypass them.
		ReadBufferSize:  1024,
		WriteBufferSize: 1024,
	}}
	for _, upstream := range opts.Registry.Upstreams {
		if upstream.KeyEnv == "" {
			continue
		}
		p.keys[upstream.Name] = strings.TrimSpace(opts.Getenv(upstream.KeyEnv))
		if len(p.keys[upstream.Name]) < shortestKey {
			return nil, fmt.Errorf("upstream %q: set the variable that its key_env names to a key of %d characters or more, or remove key_env", upstream.Name, shortestKey)
		}
	}
	for _, plan := range opts.Registry.Plans {
		p.uploads.limit = max(p.uploads.limit, plan.Concurrency)
	}
	p.metrics = newMetrics(opts.Metrics)
	p.life, p.stop = context.WithCancel(context.Background())

	for _, protocol := range protocols() {
		p.handle("POST /v1/"+protocol.path, func(w http.ResponseWriter, r *http.Request, account string) error {
			return p.meter(w, r, account, protocol)
		})
	}
	p.handle("GET /v1/models", p.listModels)
	p.handle("GET /v1/models/{name...}", p.showModel)
	p.handle("GET /v1/account", p.showAccount)
	p.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(http.StatusNotFound, "this service has only POST /v1/chat/completions, /v1/responses and /v1/messages, and GET /v1/models and /v1/account").write(w, r)
	})
	return p, nil
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	p.mux.ServeHTTP(w, r)
}

// Close cuts off the calls that are still running, free of charge, and waits for them.
func (p *Proxy) Close() {
	p.stop()
	p.calls.Wait()
	p.transport.CloseIdleConnections()
}

// handle adds a route that needs an account, and whose errors go to the client.
func (p *Proxy) handle(pattern string, serve func(w http.ResponseWriter, r *http.Request, account string) error) {
	p.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		account, err := p.authenticate(r)
		if err == nil {
			err = serve(w, r, account)
		}
		if err == nil || r.Context().Err() != nil {
			return
		}
		refusal := p.explain(err)
		p.metrics.refusals.WithLabelValues(fmt.Sprint(refusal.status)).Inc()
		refusal.write(w, r)
	})
}

func (p *Proxy) authenticate(r *http.Request) (account string, err error) {
	token := r.Header.Get("X-Api-Key")
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); token == "" && strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(bearer)
	}
	if token != "" {
		account, err = p.opts.Authenticate(r.Context(), token)
	}
	if account == "" && err == nil {
		err = ledger.ErrNoAccount
	}
	return account, err
}

// gate bounds how many request bodies an account has in this replica's memory
// before the ledger has counted them.
type gate struct {
	limit  int
	mu     sync.Mutex
	inside map[string]int
}

func (g *gate) enter(account string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside[account] >= g.limit {
		return false
	}
	if g.inside == nil {
		g.inside = map[string]int{}
	}
	g.inside[account]++
	return true
}

func (g *gate) leave(account string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside[account]--; g.inside[account] == 0 {
		delete(g.inside, account)
	}
}
