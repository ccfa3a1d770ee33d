package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/ledger"
)

// visit is one request for a page. Templates read its exported fields.
type visit struct {
	*site
	ctx    context.Context
	w      http.ResponseWriter
	r      *http.Request
	client netip.Addr
	status int

	Origin, Path string
	// Account is nil until the visitor signs in.
	Account *ledger.Account
	// Problem says why the visitor's form was refused.
	Problem string
	// Page is what one page alone shows.
	Page any
}

// message is a page that says one thing, and leads on.
type message struct{ Title, Text, Link, LinkText string }

func (s *site) handler(serve func(*visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := &visit{site: s, ctx: r.Context(), w: w, r: r, client: s.Accounts.Client(r), status: http.StatusOK, Origin: s.Accounts.Origin(r), Path: r.URL.Path}
		err := v.begin()
		if err == nil {
			err = serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	})
}

func (v *visit) begin() error {
	if err := v.r.ParseForm(); err != nil {
		return &accounts.Refusal{Status: http.StatusBadRequest, Message: "That form is too long, or damaged. Go back and try again."}
	}
	id, err := v.Accounts.Session(v.ctx, v.session())
	if err != nil || id == "" {
		return err
	}
	account, err := v.Ledger.Account(v.ctx, id)
	if err == nil {
		v.Account = &account
	}
	return err
}

func (v *visit) fail(err error) {
	if !v.refused(err) {
		v.Log.Error("page failed", "path", v.Path, "error", err)
		v.status, v.Problem = http.StatusInternalServerError, "The service failed. Try again in a moment; its operator can find the cause in the log."
	}
	page := message{"That did not work", v.Problem, "/", "Go to the home page"}
	if v.status == http.StatusNotFound {
		page.Title = "Not found"
	}
	v.Problem = ""
	if err := v.show("message", page); err != nil {
		http.Error(v.w, page.Text, v.status)
	}
}

// refused notes an error for the page, if it is the visitor's to read.
func (v *visit) refused(err error) bool {
	refusal, ok := errors.AsType[*accounts.Refusal](err)
	if !ok {
		return false
	}
	v.status, v.Problem = refusal.Status, refusal.Message
	if refusal.RetryAfter > 0 {
		v.w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter.Seconds())))
	}
	return true
}

// form shows its page again, with the reason, if submit is refused.
func form(submit, page func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		err := submit(v)
		if v.refused(err) {
			return page(v)
		}
		return err
	}
}

// private has a stranger sign in first, and brings them back.
func private(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		switch {
		case v.Account != nil:
			return serve(v)
		case v.r.Method == http.MethodPost:
			return v.redirect("/signin")
		}
		return v.redirect("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
	}
}

func (v *visit) show(name string, page any) error {
	v.Page = page
	var html bytes.Buffer
	if err := v.pages[name].Execute(&html, v); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = html.WriteTo(v.w) // only a visitor who has left fails it
	return nil
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func (*visit) notFound() error {
	return &accounts.Refusal{Status: http.StatusNotFound, Message: "There is no page at this address."}
}

// Field is a value of the query or the form.
func (v *visit) Field(name string) string { return v.r.Form.Get(name) }

func secure(origin string) bool { return strings.HasPrefix(origin, "https:") }

// cookie, over HTTPS, has the prefix that keeps other subdomains from setting it.
func (v *visit) cookie() *http.Cookie {
	cookie := &http.Cookie{Name: "mini-agentic", Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure(v.Origin)}
	if cookie.Secure {
		cookie.Name = "__Host-" + cookie.Name
	}
	return cookie
}

func (v *visit) session() string {
	if cookie, err := v.r.Cookie(v.cookie().Name); err == nil {
		return cookie.Value
	}
	return ""
}

// switchSession ends the browser's session, gives it another unless token is empty, and leads it on.
func (v *visit) switchSession(token, path string) error {
	if old := v.session(); old != "" {
		if err := v.Accounts.Revoke(v.ctx, old); err != nil {
			return err
		}
	}
	cookie := v.cookie()
	cookie.Value, cookie.MaxAge = token, int(accounts.SessionLife.Seconds())
	if token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
	return v.redirect(path)
}
