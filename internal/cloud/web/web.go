// Package web is the service's pages. They are rendered here, run no script
// and load nothing from elsewhere.
package web

import (
	"embed"
	"html/template"
	"log/slog"
	"net/http"

	"miniagentic/install"
	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/billing"
	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
)

//go:embed pages assets
var files embed.FS

const (
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	largestForm   = 16 << 10
)

// Options are what the pages show and change.
type Options struct {
	Registry *registry.Registry
	Ledger   *ledger.Ledger
	Accounts *accounts.Accounts
	// Billing is nil if no plan is sold.
	Billing *billing.Billing
	// Releases is the folder served under /releases/, if any. The install scripts download from it.
	Releases string
	Log      *slog.Logger
}

type site struct {
	Options
	pages map[string]*template.Template
}

// New returns the handler of every page.
func New(options Options) (http.Handler, error) {
	pages, err := parsePages(options.Registry)
	if err != nil {
		return nil, err
	}
	s := &site{options, pages}
	routes := map[string]func(*visit) error{
		"/":                      (*visit).notFound,
		"GET /{$}":               func(v *visit) error { return v.show("home", nil) },
		"GET /security":          func(v *visit) error { return v.show("security", nil) },
		"GET /pricing":           (*visit).pricing,
		"GET /credits":           (*visit).credits,
		"GET /signup":            (*visit).signUpPage,
		"POST /signup":           form((*visit).signUp, (*visit).signUpPage),
		"GET /signin":            (*visit).signInPage,
		"POST /signin":           form((*visit).signIn, (*visit).signInPage),
		"POST /signout":          (*visit).signOut,
		"GET /reset":             (*visit).resetPage,
		"POST /reset":            form((*visit).reset, (*visit).resetPage),
		"GET /device":            private(form((*visit).device, (*visit).codePage)),
		"POST /device":           private(form((*visit).decide, (*visit).codePage)),
		"GET /account":           private((*visit).accountPage),
		"POST /account/keys":     private(form((*visit).newKey, (*visit).accountPage)),
		"POST /account/revoke":   private((*visit).revoke),
		"POST /account/password": private(form((*visit).changePassword, (*visit).accountPage)),
	}
	if s.Billing != nil {
		routes["POST /billing/checkout"] = private(withStripe((*visit).checkout))
		routes["POST /billing/portal"] = private(withStripe((*visit).portal))
		routes["GET /billing/paid"] = private(withStripe((*visit).paid))
	}
	if s.Releases != "" {
		routes["GET /releases/{$}"] = (*visit).releases
		routes["GET /releases/{name...}"] = (*visit).release
		routes["GET /install.sh"], routes["GET /install.ps1"] = script(install.Shell), script(install.PowerShell)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
	})
	for pattern, serve := range routes {
		mux.Handle(pattern, s.handler(serve))
	}
	return s.protect(mux)
}

func (s *site) protect(pages http.Handler) (http.Handler, error) {
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(s.handler(func(*visit) error {
		return &accounts.Refusal{Status: http.StatusForbidden, Message: "That form came from another site, so nothing was done."}
	}))
	if url := s.Accounts.URL; url != "" { // a proxy may pass on another Host
		if err := origins.AddTrustedOrigin(url); err != nil {
			return nil, err
		}
	}
	pages = http.MaxBytesHandler(origins.Handler(pages), largestForm)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if secure(s.Accounts.Origin(r)) {
			header.Set("Strict-Transport-Security", "max-age=31536000")
		}
		pages.ServeHTTP(w, r)
	}), nil
}
