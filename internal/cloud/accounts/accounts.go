// Package accounts knows who is asking: passwords, sessions, invitations, API
// keys and the terminals' device flow. Secrets are stored only as hashes, and
// all state is in the database, so any replica can answer any request.
package accounts

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"net/http"
	"net/mail"
	"net/netip"
	"runtime"
	"strings"
	"time"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/store"
)

// Policy says who may sign up.
type Policy string

// The policies.
const (
	Open         Policy = "open"
	ByInvitation Policy = "invitation"
	Closed       Policy = "closed"
)

// Options are the operator's choices.
type Options struct {
	SignUp Policy
	// URL is the service's public address. If it is empty, each request's own is used.
	URL string
	// Proxies are the addresses whose X-Forwarded headers are believed.
	Proxies []netip.Prefix
}

// Accounts is the users of one database. It is safe for concurrent use.
type Accounts struct {
	Options
	db     *store.DB
	ledger *ledger.Ledger
	// hashers bounds the memory and the cores that passwords take from metered requests.
	hashers chan struct{}
}

// New returns the users of a ledger's accounts. They share its clock.
func New(db *store.DB, l *ledger.Ledger, options Options) *Accounts {
	return &Accounts{Options: options, db: db, ledger: l, hashers: make(chan struct{}, min(4, (runtime.GOMAXPROCS(0)+1)/2))}
}

// Refusal is an error that is the user's to read.
type Refusal struct {
	// Status is the HTTP status that suits it.
	Status     int
	Message    string
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return r.Message }

func refuse(status int, message string) error { return &Refusal{Status: status, Message: message} }

// orRefuse turns a missing row into a refusal.
func orRefuse(err error, status int, message string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return refuse(status, message)
	}
	return err
}

// Sweep deletes whatever has expired. It waits for no row, so it cannot deadlock with a request.
func (a *Accounts) Sweep(ctx context.Context) error {
	for _, table := range []string{"tokens", "invitations", "devices", "attempts"} {
		stale := `SELECT hash FROM ` + table + ` WHERE expires < $1` + a.db.SkipLocked
		if _, err := a.db.Exec(ctx, `DELETE FROM `+table+` WHERE hash IN (`+stale+`)`, a.now()); err != nil {
			return err
		}
	}
	return nil
}

func (a *Accounts) now() int64 { return a.ledger.Now().Unix() }

func (a *Accounts) after(d time.Duration) int64 { return a.ledger.Now().Add(d).Unix() }

// digest needs no salt or stretching: the secrets that it hides are random and long.
func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// spellEmail checks an address, and gives the spelling by which its account is named.
func spellEmail(typed string) (string, error) {
	email := strings.ToLower(strings.TrimSpace(typed))
	// Only ASCII, as in browsers, so that no one can pass for another with a look-alike letter.
	foreign := strings.ContainsFunc(email, func(r rune) bool { return r <= ' ' || r > '~' })
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email || foreign || len(email) > 254 {
		return "", refuse(http.StatusBadRequest, "Enter an email address, such as name@example.com.")
	}
	return email, nil
}
