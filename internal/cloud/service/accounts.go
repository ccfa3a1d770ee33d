package service

import (
	"net/http"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/proxy"
)

// mountAccounts adds the routes by which people get their tokens, and returns the check of those.
func (s *server) mountAccounts(mux *http.ServeMux) (proxy.Authenticate, error) {
	users := accounts.New(s.db, s.ledger, accounts.Options{})
	users.Mount(mux, s.log)
	return users.Authenticate, nil
}
