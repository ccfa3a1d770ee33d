package web

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/cloud/accounts"
)

const (
	ok        = http.StatusOK
	bad       = http.StatusBadRequest
	forbidden = http.StatusForbidden
	missing   = http.StatusNotFound
)

func TestPublicPagesFollowTheRegistry(t *testing.T) {
	r := newRig(t)
	for _, path := range []string{"/", "/pricing", "/credits"} {
		r.get(path).want(ok, "Example prices")
	}
	r.get("/pricing").want(ok, "$10<", "35,000 credits a month", "Choose Pro")
	r.get("/credits?intent=hard+problems").want(ok, "/model claude-sonnet-4-5", "!/model gpt-5-mini")
	for _, query := range []string{"count=0", "count=1.5", "count=100001", "model=none", "task=none"} {
		r.get("/credits?"+query).want(bad, `role="alert"`, `!id="estimate"`)
	}

	for code, price := range map[string]string{"EUR": "€12.50<", "JPY": "¥1,250<"} {
		r = newRig(t, func(o *Options) {
			o.Billing, o.Releases = nil, ""
			o.Registry.Example, o.Registry.Models, o.Registry.Currency, o.Registry.Plans[1].Price = false, nil, code, 1250
		})
		r.get("/pricing").want(ok, price, "!Example prices", "!Choose Pro")
	}
	r.get("/").want(ok, "!install.sh")
	r.get("/credits").want(ok, "no models yet")
	r.get("/install.sh").want(missing)
	r.post("/billing/checkout").want(missing)
}

func TestSigningUpInAndOut(t *testing.T) {
	r := newRig(t)
	r.post("/signup", "email", email, "password", "short").want(bad, "10 to 256", `value="`+email, "!short\"")
	r.signUp()
	r.get("/account").want(ok, `id="balance">0<`)
	cookies := r.client.Jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1"})
	r.post("/signout")
	r.send(http.MethodGet, "/account", "", "Cookie", cookies[0].String()).want(ok, "<h1>Sign in")
	r.post("/signin", "email", email, "password", "not the password").want(forbidden, "is wrong")

	for next, want := range map[string]string{
		"/device?x=1": "/device?x=1", "//elsewhere.example/": "/account", `/\elsewhere.example`: "/account", "https://elsewhere.example/pricing": "/pricing",
	} {
		visitor := r.stranger()
		visitor.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		if got := visitor.post("/signin", "email", email, "password", password, "next", next).header.Get("Location"); got != want {
			t.Errorf("next=%s led to %s, want %s", next, got, want)
		}
	}
}

func TestInvitationAndResetLinks(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Accounts.SignUp = accounts.ByInvitation })
	r.get("/").want(ok, "!/signup")
	r.post("/signup", "email", email, "password", password).want(forbidden, "by invitation")
	invitation, err := r.Accounts.Invite(t.Context(), accounts.Invitation{Email: email, Plan: "starter"})
	r.check(err)
	r.get("/signup?invitation="+invitation).want(ok, email, invitation)
	r.post("/signup", "invitation", invitation, "password", password).want(ok, `id="balance">8,000<`)

	account, err := r.Ledger.Named(t.Context(), email)
	r.check(err)
	link, err := r.Accounts.NewReset(t.Context(), account.ID)
	r.check(err)
	other := r.stranger()
	other.post("/reset", "token", link, "password", "short").want(bad, email, link)
	other.post("/reset", "token", link, "password", "another password").want(ok, "Credits left")
	other.get("/reset?token="+link).want(missing, "has been used")
	r.get("/account").want(ok, "<h1>Sign in")
}

func TestKeysTerminalsAndPassword(t *testing.T) {
	r := newRig(t)
	r.signUp()
	const markup = `<img src=x>"`
	key := r.post("/account/keys", "name", markup).find(`id="key">(.*?)<`)
	id := r.get("/account").want(ok, "&lt;img", "!<img src=x", "!"+key).find(`name="id" value="(.*?)"`)
	r.post("/account/revoke", "id", id).want(ok, "Revoked", "!&lt;img")

	secret, code := r.startLogin(markup)
	r.get("/device?code=BBBB-BBBB").want(missing, "code is wrong")
	r.get("/device?code="+strings.ToLower(code)).want(ok, code, "&lt;img", "!<img src=x")
	r.poll(secret).want(bad, "authorization_pending")
	r.post("/device", "code", code).want(ok, "Terminal denied")
	r.poll(secret).want(bad, "access_denied")

	r.post("/account/password", "current", "not the password", "password", "another password").want(forbidden, "is wrong")
	r.post("/account/password", "current", password, "password", "another password").want(ok, "password is changed")
}

func TestFormsNeedASessionAndOurOwnOrigin(t *testing.T) {
	r := newRig(t)
	r.signUp()
	for path := range strings.FieldsSeq("/device /account/keys /account/revoke /account/password /billing/checkout /billing/portal") {
		r.stranger().post(path).want(ok, "<h1>Sign in")
		r.send(http.MethodPost, path, "", "Sec-Fetch-Site", "same-site").want(forbidden, "another site")
	}
	r.send(http.MethodPost, "/signin", "", "Origin", "https://elsewhere.example").want(forbidden, "another site")
	r.post("/account/keys", "name", strings.Repeat("x", largestForm)).want(bad, "too long")
}

func TestHeadersOverHTTPS(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Accounts.URL = "https://cloud.example" })
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	form := url.Values{"email": {email}, "password": {password}}.Encode()
	header := r.send(http.MethodPost, "/signup", form, "Origin", "https://cloud.example").header
	for name, want := range map[string]string{
		"Set-Cookie": "HttpOnly; Secure; SameSite=Lax", "Content-Security-Policy": "default-src 'none'", "Cache-Control": "no-store", "Strict-Transport-Security": "max-age",
	} {
		if !strings.Contains(header.Get(name), want) {
			t.Errorf("got %s: %s, want %s", name, header.Get(name), want)
		}
	}
}

func TestBuyingAPlan(t *testing.T) {
	r := newRig(t)
	r.signUp()
	r.post("/billing/portal").want(missing, "no subscription")
	r.post("/billing/checkout", "plan", "free").want(missing, "not for sale")
	address := strings.TrimPrefix(r.post("/billing/checkout", "plan", "pro").header.Get("Refresh"), "0; url=")
	r.get("/billing/paid").want(ok, "when Stripe confirms", `id="balance">0<`)
	subscription := r.stripe.Pay(address, time.Now())
	r.get("/billing/paid").want(ok, "subscription is active", `id="balance">35,000<`, "Manage billing")
	r.get("/pricing").want(ok, "!Choose Pro", "Choose Starter", "no refund")
	r.post("/billing/portal").want(ok, r.stripe.Options.URL+"/portal/"+subscription.Customer)

	subscription.CancelAtPeriodEnd = true
	r.get("/billing/paid").want(ok, "Cancelled: it ends on")
	subscription.CancelAtPeriodEnd = false
	subscription.Renew()
	r.get("/billing/paid").want(ok, "when Stripe confirms", "!Renews on", `id="balance">35,000<`)
	subscription.Status = "past_due"
	r.get("/billing/paid").want(ok, "payment failed", `id="balance">0<`)
}

func TestReleases(t *testing.T) {
	r := newRig(t)
	outside := filepath.Join(t.TempDir(), "outside")
	for _, path := range []string{filepath.Join(r.Releases, "checksums.txt"), filepath.Join(r.Releases, ".env"), outside} {
		r.check(os.WriteFile(path, []byte("the contents"), 0o600))
	}
	r.get("/releases/").want(ok, "checksums.txt", "!.env")
	r.get("/releases/checksums.txt").want(ok, "the contents")
	for _, script := range []string{"/install.sh", "/install.ps1"} {
		r.get(script).want(ok, "'"+r.url+"/releases'")
	}
	climb, err := filepath.Rel(r.Releases, outside)
	r.check(err)
	for _, name := range []string{".env", "absent", url.PathEscape(climb)} {
		r.get("/releases/" + name).want(missing)
	}
	if os.Symlink(outside, filepath.Join(r.Releases, "link")) == nil {
		r.get("/releases/link").want(missing)
	}
}

func TestTheAccountPageSumsThePeriod(t *testing.T) {
	r := newRig(t)
	r.useForWeeks(r.signUp())
	// The dearest day has 120,000 tokens in at 3,000 credits a million, and 12,000 out at 15,000.
	r.get("/account").want(ok, `id="spent">890<`, `id="balance">7,110<`, "In 9 requests", "The highest is 540", `y="0%"`, "−540", "120,000 tokens in, 12,000 out")
}
