package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/billing"
	"miniagentic/internal/cloud/web"
	"miniagentic/internal/home"
)

// siteFlags are the operator's choices about accounts and pages.
type siteFlags struct {
	url, signUp, releases string
	proxies               []string
}

func (f *siteFlags) declare(flags *pflag.FlagSet) {
	declareURL(flags, &f.url)
	flags.StringVar(&f.signUp, "sign-up", string(accounts.Open), "`WHO` may sign up: open, invitation or closed")
	flags.StringVar(&f.releases, "releases", "", "a `FOLDER` of release files to serve, with the scripts that install them")
	flags.StringSliceVar(&f.proxies, "trusted-proxy", nil, "the `ADDRESS` or network of a proxy whose X-Forwarded headers are believed")
}

func declareURL(flags *pflag.FlagSet, value *string) {
	flags.StringVar(value, "url", "", "the public `URL` of the service (MINIAGENTIC_CLOUD_PUBLIC_URL)")
}

// publicURL is the origin that the operator gave, or "".
func publicURL(flag string) (string, error) {
	given := strings.TrimRight(cmp.Or(flag, os.Getenv("MINIAGENTIC_CLOUD_PUBLIC_URL")), "/")
	origin := strings.ToLower(given)
	if u, err := url.Parse(origin); given != "" && (err != nil || u.Host == "" || origin != "https://"+u.Host && origin != "http://"+u.Host) {
		return "", fmt.Errorf("the public URL is %q, but must look like https://cloud.example.com, with no path", given)
	}
	return origin, nil
}

func (f *siteFlags) options() (options accounts.Options, err error) {
	options.SignUp = accounts.Policy(f.signUp)
	if !slices.Contains([]accounts.Policy{accounts.Open, accounts.ByInvitation, accounts.Closed}, options.SignUp) {
		return options, fmt.Errorf("--sign-up is %q, but must be open, invitation or closed", f.signUp)
	}
	for _, text := range f.proxies {
		network, err := netip.ParsePrefix(strings.TrimSpace(text))
		if address, notAddress := netip.ParseAddr(strings.TrimSpace(text)); notAddress == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return options, fmt.Errorf("--trusted-proxy is %q, but must look like 127.0.0.1 or 10.0.0.0/8", text)
		}
		options.Proxies = append(options.Proxies, network)
	}
	if f.releases = home.Expand(f.releases); f.releases != "" {
		if _, err := os.ReadDir(f.releases); err != nil {
			return options, fmt.Errorf("--releases must name a folder: %w", err)
		}
	}
	options.URL, err = publicURL(f.url)
	return options, err
}

// mountSite adds the pages, billing and the routes by which people get their tokens.
func (s *server) mountSite(ctx context.Context, mux *http.ServeMux, users *accounts.Accounts) (err error) {
	users.Mount(mux, s.log)

	var sales *billing.Billing
	secret := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
	if stripe := (billing.Options{Key: secret("STRIPE_SECRET_KEY"), WebhookSecret: secret("STRIPE_WEBHOOK_SECRET")}); stripe.Key != "" {
		if sales, err = billing.New(s.db, s.ledger, s.registry, stripe); err != nil {
			return err
		}
		mux.Handle("POST /stripe/webhook", sales.Webhook(s.log))
	}

	pages, err := web.New(web.Options{
		Registry: s.registry, Ledger: s.ledger, Accounts: users, Billing: sales, Log: s.log,
		Releases: s.site.releases,
	})
	if err != nil {
		return err
	}
	mux.Handle("/", pages)
	go s.tidy(ctx, users, sales)
	return nil
}

// tidy runs apart from the ledger's sweep, which must not wait for Stripe.
func (s *server) tidy(ctx context.Context, users *accounts.Accounts, sales *billing.Billing) {
	for tick := time.Tick(5 * time.Minute); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := users.Sweep(ctx)
		if sales != nil {
			err = errors.Join(err, sales.Sweep(ctx))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error("accounts could not be tidied", "error", err)
		}
	}
}
