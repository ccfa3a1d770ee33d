// Package online is the terminal's side of a mini-agentic-cloud service.
package online

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"miniagentic/internal/address"
	"miniagentic/llm"
)

// Service is a service's address, with the token that belongs to it.
type Service struct{ URL, Token string }

// Account is the signed-in user's plan and balance.
type Account struct {
	Name     string    `json:"name"`
	Plan     string    `json:"plan_title"`
	Included int64     `json:"plan_credits"`
	Credits  int64     `json:"credits"`
	RenewsAt time.Time `json:"renews_at"`
}

// Listing is a model of the catalogue.
type Listing struct {
	Name        string `json:"id"`
	Description string `json:"description"`
	Protocol    string `json:"protocol"`
	Window      int    `json:"context_window"`
	Tools       bool   `json:"tools"`
	Vision      bool   `json:"vision"`
	Thinking    bool   `json:"thinking"`
	// Temperature is nil unless the service advises one.
	Temperature *float64 `json:"temperature"`
}

// ErrSignedOut means that there is no token for the service, or no service.
var ErrSignedOut = errors.New("not signed in to an online service; run mini-agentic login URL")

// Account asks for the plan and the credits left.
func (s Service) Account(ctx context.Context) (account Account, err error) {
	err = s.get(ctx, "/v1/account", &account)
	return account, err
}

// Catalogue asks for the models on offer.
func (s Service) Catalogue(ctx context.Context) ([]Listing, error) {
	var page struct{ Data []Listing }
	err := s.get(ctx, "/v1/models", &page)
	return page.Data, err
}

// base returns the address without a trailing slash or /v1, and refuses one
// over which a token would cross the internet in the clear.
func (s Service) base() (string, error) {
	if s.URL == "" {
		return "", ErrSignedOut
	}
	url, err := address.Parse(s.URL)
	if err != nil {
		return "", errors.New("the service's address is not an http or https URL")
	}
	if url.Scheme != "https" && !address.IsPrivate(url.Hostname()) {
		return "", fmt.Errorf("%s is on the internet, so its address must start with https://", url.Host)
	}
	return url.Scheme + "://" + url.Host + strings.TrimSuffix(url.Path, "/v1"), nil
}

// newClient follows no redirect, so that a token stays with its address.
func newClient() *http.Client {
	return &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (s Service) get(ctx context.Context, path string, into any) error {
	if s.Token == "" {
		return ErrSignedOut
	}
	return s.call(ctx, http.MethodGet, path, "", into)
}

func (s Service) call(ctx context.Context, method, path, form string, into any) error {
	base, err := s.base()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, base+path, strings.NewReader(form))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := newClient().Do(request)
	if err != nil {
		return &llm.Error{Kind: llm.Unreachable, Message: fmt.Sprintf("cannot reach %s: %v", base, errors.Unwrap(err)), Hint: "local models still work"}
	}
	defer response.Body.Close()

	switch {
	case response.StatusCode == http.StatusUnauthorized:
		return &llm.Error{Message: base + " does not accept the token", Hint: "run mini-agentic login"}
	case response.StatusCode != http.StatusOK:
		return &llm.Error{Message: base + " answered " + response.Status, Hint: "check the address, or try again later"}
	case json.NewDecoder(io.LimitReader(response.Body, 8<<20)).Decode(into) != nil:
		return &llm.Error{Message: base + " does not answer as mini-agentic-cloud does", Hint: "check the address"}
	}
	return nil
}
