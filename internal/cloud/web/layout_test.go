package web

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/web/browsertest"
)

// flaws lists what would get in a visitor's way.
const flaws = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "it scrolls sideways",
	getComputedStyle(document.body).display != "flex" && "its style sheet did not load",
	document.querySelectorAll("h1").length != 1 && "it needs one main heading",
	...[...document.images].map(e => !e.naturalWidth && e.src + " did not load"),
	...[...document.querySelectorAll("input, select")].map(e => e.checkVisibility() && !e.labels.length && e.name + " has no label"),
].filter(Boolean).join("; ")`

// TestEveryPageFitsEveryScreen saves pictures in the folder that MINIAGENTIC_TEST_SCREENSHOTS names, if any.
func TestEveryPageFitsEveryScreen(t *testing.T) {
	t.Parallel()
	b, r := browsertest.Start(t), newRig(t)
	inspect := func(name, title string) {
		t.Helper()
		if got := b.Text("h1"); !strings.Contains(got, title) {
			t.Fatalf("%s has the heading %q, want %q", name, got, title)
		}
		for _, screen := range []struct {
			width  int64
			scheme string
		}{{1280, "light"}, {360, "dark"}, {780, "dark"}} {
			browsertest.Get(b, chromedp.EmulateViewport(screen.width, 800))
			_, err := chromedp.Call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
			})
			r.check(err)
			if found := browsertest.Get(b, chromedp.Evaluate[string](flaws)); found != "" {
				t.Errorf("%s, %d wide: %s", name, screen.width, found)
			}
			if folder := os.Getenv("MINIAGENTIC_TEST_SCREENSHOTS"); folder != "" {
				picture := browsertest.Get(b, chromedp.FullScreenshot(100))
				r.check(os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, screen.width)), picture, 0o600))
			}
		}
	}
	visit := func(name, path, title string) {
		t.Helper()
		b.Open(r.url + path)
		inspect(name, title)
	}

	account := r.signUp()
	link, err := r.Accounts.NewReset(t.Context(), account.ID)
	r.check(err)
	r.check(os.WriteFile(filepath.Join(r.Releases, "mini-agentic_linux_amd64.tar.gz"), nil, 0o600))
	visit("home", "/", "Local by default")
	visit("pricing", "/pricing", "Pricing")
	visit("credits", "/credits", "Credits")
	visit("security", "/security", "Security")
	visit("releases", "/releases/", "Downloads")
	visit("missing", "/nowhere", "Not found")
	visit("reset", "/reset?token="+link, "Choose a password")
	visit("signup", "/signup", "Create your account")
	visit("signin", "/account", "Sign in")
	b.Focus("#email")
	b.Type(email + "\t" + password)
	b.Enter("#password")
	inspect("account-new", "Account")

	r.useForWeeks(account)
	secret, code := r.startLogin("workstation")
	visit("code", "/device?code=BBBB-BBBB", "Approve a terminal")
	visit("device", "/device?code="+code, "Approve this terminal")
	b.Enter("[value=approve]")
	inspect("approved", "Terminal approved")
	r.poll(secret).want(ok)
	b.Open(r.url + "/account")
	b.Focus("#name")
	b.Type(strings.Repeat("long", 15))
	b.Enter("#name")
	inspect("key", "API key")
	visit("account", "/account", "Account")
	visit("pricing-paid", "/pricing", "Pricing")
}

// useForWeeks buys a plan, and spends from it on some of the next days.
func (r *rig) useForWeeks(account ledger.Account) {
	ctx, start := r.Context(), time.Now()
	r.stripe.Pay(r.post("/billing/checkout", "plan", "starter").header.Get("Refresh"), start)
	r.check(r.Billing.Sync(ctx, account.ID))
	for i, size := range []int64{3, 9, 5, 0, 0, 7, 12, 4, 8, 0, 10, 6} {
		r.Ledger.Now = func() time.Time { return start.AddDate(0, 0, i) }
		if size > 0 {
			request := ledger.Request{Model: r.Registry.Models[i%3], Prompt: 200_000, Reply: 20_000}
			reservation, _, err := r.Ledger.Reserve(ctx, account.ID, request, time.Minute)
			r.check(err)
			_, _, err = r.Ledger.Settle(ctx, reservation, registry.Tokens{Input: size * 10_000, Output: size * 1000})
			r.check(err)
		}
	}
}
