package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/billing"
	"miniagentic/internal/cloud/billing/stripetest"
	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store/storetest"
)

const (
	email    = "user@example.com"
	password = "a long password"
)

// rig is the pages of the example registry, and one visitor.
type rig struct {
	*testing.T
	Options
	stripe *stripetest.Stripe
	url    string
	client *http.Client
}

func newRig(t *testing.T, changes ...func(*Options)) *rig {
	r := &rig{T: t, stripe: stripetest.New(t)}
	db := storetest.Open(t, storetest.SQLite(t))
	reg, err := registry.Parse(registry.Example)
	r.check(err)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	r.Options = Options{Registry: reg, Ledger: ledger.New(db, reg), Releases: t.TempDir(), Log: log}
	r.Accounts = accounts.New(db, r.Ledger, accounts.Options{SignUp: accounts.Open})
	r.Billing, err = billing.New(db, r.Ledger, reg, r.stripe.Options)
	r.check(err)
	for _, change := range changes {
		change(&r.Options)
	}
	pages, err := New(r.Options)
	r.check(err)
	mux := http.NewServeMux()
	mux.Handle("/", pages)
	r.Accounts.Mount(mux, log)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r.stranger()
}

// stranger returns another visitor, with no cookies.
func (r rig) stranger() *rig {
	jar, err := cookiejar.New(nil)
	r.check(err)
	r.client = &http.Client{Jar: jar}
	return &r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// page is where a request ended up, after any redirects.
type page struct {
	*testing.T
	status     int
	header     http.Header
	path, html string
}

// send makes a request, whose headers are names and values in turn.
func (r *rig) send(method, path, form string, headers ...string) page {
	r.Helper()
	req, err := http.NewRequest(method, r.url+path, strings.NewReader(form))
	r.check(err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := r.client.Do(req)
	r.check(err)
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	r.check(err)
	return page{r.T, response.StatusCode, response.Header, response.Request.URL.RequestURI(), string(html)}
}

func (r *rig) get(path string) page { return r.send(http.MethodGet, path, "") }

// post submits a form, whose fields are names and values in turn.
func (r *rig) post(path string, fields ...string) page {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return r.send(http.MethodPost, path, form.Encode())
}

func (r *rig) signUp() ledger.Account {
	r.Helper()
	r.post("/signup", "email", email, "password", password).want(http.StatusOK, "Credits left")
	account, err := r.Ledger.Named(r.Context(), email)
	r.check(err)
	return account
}

// startLogin returns a terminal's secret and its code.
func (r *rig) startLogin(name string) (secret, code string) {
	answer := r.post("/oauth/device", "client_id", "mini-agentic", "name", name)
	return answer.find(`"device_code":"(.*?)"`), answer.find(`"user_code":"(.*?)"`)
}

func (r *rig) poll(secret string) page {
	return r.post("/oauth/token", "client_id", "mini-agentic", "grant_type", "urn:ietf:params:oauth:grant-type:device_code", "device_code", secret)
}

// want checks the status, and that the page has each text, or lacks one that starts with "!".
func (p page) want(status int, texts ...string) page {
	p.Helper()
	if p.status != status {
		p.Errorf("%s: got status %d, want %d", p.path, p.status, status)
	}
	for _, text := range texts {
		if rest, lacks := strings.CutPrefix(text, "!"); strings.Contains(p.html, rest) == lacks {
			p.Errorf("%s: want %q in:\n%s", p.path, text, p.html)
		}
	}
	return p
}

func (p page) find(pattern string) string {
	p.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(p.html)
	if match == nil {
		p.Fatalf("%s: no %s in:\n%s", p.path, pattern, p.html)
	}
	return match[1]
}
