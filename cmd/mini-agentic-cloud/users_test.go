package main

import (
	"net/http"
	"strings"
	"testing"

	"miniagentic/internal/cloud/store/storetest"
)

func TestManagingUsers(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), http.NotFoundHandler())
	url := site.Serve("--sign-up", "invitation").URL
	run := func(line string) string {
		output, _ := site.Command(strings.Fields(line)...).CombinedOutput()
		return strings.TrimSpace(string(output))
	}
	get := func(address, key string) string { return send(http.MethodGet, address, key, "").text() }

	contains(t, get(run("users add A@example.com --plan team"), ""), "Choose a password", "a@example.com")
	contains(t, get(run("users reset a@example.com"), ""), "Choose a password")
	key := run("users key a@example.com --name CI")
	contains(t, get(url+"/v1/account", key), `"credits":500`)
	run("users disable a@example.com")
	contains(t, get(url+"/v1/account", key), "revoked")
	contains(t, run("users disabled"), "a@example.com")
	contains(t, run("users key a@example.com"), "disabled")
	run("users enable a@example.com")
	contains(t, run("users key a@example.com"), "ma_key_")

	contains(t, get(url+"/signup", ""), "by invitation")
	invitation := run("users invite b@example.com")
	contains(t, get(invitation, ""), "b@example.com")
	run("users uninvite b@example.com")
	contains(t, get(invitation, ""), "has been used or has expired")

	site.Env = append(site.Env, "MINIAGENTIC_CLOUD_REGISTRY=")
	contains(t, run("registry check"), "scripted") // the one that is served

	const serve = "serve --listen 127.0.0.1:0 "
	for line, want := range map[string]string{
		"users add a@example.com":                 "already a user",
		"users invite a@example.com":              "already a user",
		"users add nobody":                        "email address",
		"users add c@example.com --plan gold":     "plans list",
		"users reset c@example.com":               "users list",
		"users uninvite c@example.com":            "no invitation",
		"usage --from 2027-02-01 --to 2027-01-01": "later than",
		serve + "--sign-up maybe":                 "open, invitation or closed",
		serve + "--trusted-proxy nginx":           "10.0.0.0/8",
		serve + "--url https://a.example/b":       "no path",
		serve + "--releases absent":               "must name a folder",
	} {
		contains(t, run(line), "Error:", want)
	}
}

func TestLinksLeadToThePublicAddress(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), http.NotFoundHandler())
	users := func(args ...string) string {
		output, _ := site.Command(append([]string{"users"}, args...)...).CombinedOutput()
		return string(output)
	}
	contains(t, users("invite", "a@example.com"), "http://127.0.0.1:8080/signup?")
	site.Serve("--trusted-proxy", "127.0.0.1")
	contains(t, users("add", "a@example.com"), "give --url")
	site.Serve("--url", "https://cloud.example/")
	contains(t, users("add", "a@example.com"), "https://cloud.example/reset?")
	contains(t, users("reset", "a@example.com", "--url", "https://other.example"), "https://other.example/reset?")
}

func TestAStripeKeyTurnsBillingOn(t *testing.T) {
	t.Parallel()
	site := newSite(t, storetest.SQLite(t), http.NotFoundHandler())
	site.Env = append(site.Env, "STRIPE_SECRET_KEY=sk_test_local", "STRIPE_WEBHOOK_SECRET=")
	output, _ := site.Command("serve", "--listen", "127.0.0.1:0").CombinedOutput()
	contains(t, string(output), "Error:", "STRIPE_WEBHOOK_SECRET")
	site.Env = append(site.Env, "STRIPE_WEBHOOK_SECRET=whsec_local")
	contains(t, send(http.MethodPost, site.Serve().URL+"/stripe/webhook", "", "{}").text(), "not an event signed")
}
