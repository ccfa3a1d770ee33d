package accounts

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"net/netip"
	"time"

	"miniagentic/internal/cloud/store"
)

const (
	wrongPassword = "The email address or the password is wrong."
	staleReset    = "This link has been used or has expired. Ask the operator for a new one."
)

// Create makes a user who has no password until they follow a reset link.
func (a *Accounts) Create(ctx context.Context, email string) (account string, err error) {
	if email, err = spellEmail(email); err != nil {
		return "", err
	}
	err = a.db.Tx(ctx, func(ctx context.Context) error {
		opened, err := a.ledger.Open(ctx, email)
		if account = opened.ID; err == nil {
			_, err = a.Uninvite(ctx, email)
		}
		if err == nil {
			_, err = a.db.Exec(ctx, `INSERT INTO users (account, password) VALUES ($1, '')`, account)
		}
		return err
	})
	return account, err
}

// SignIn returns a new session.
func (a *Accounts) SignIn(ctx context.Context, client netip.Addr, email, password string) (token string, err error) {
	if email, err = spellEmail(email); err != nil {
		return "", err
	}
	err = a.withPassword(ctx, client, email, password, func(ctx context.Context, account string) (err error) {
		token, err = a.issue(ctx, account, session, "")
		return err
	})
	return token, err
}

// ChangePassword signs every browser out, and returns a new session.
func (a *Accounts) ChangePassword(ctx context.Context, client netip.Addr, email, current, chosen string) (token string, err error) {
	if err := a.Try(ctx, Limit{"new password " + email, 20, time.Hour}); err != nil {
		return "", err
	}
	hash, err := a.hashNew(ctx, chosen)
	if err != nil {
		return "", err
	}
	err = a.withPassword(ctx, client, email, current, func(ctx context.Context, account string) (err error) {
		token, err = a.setPassword(ctx, account, hash)
		return err
	})
	return token, err
}

// withPassword runs work in a transaction, if the password is right and still is by then.
func (a *Accounts) withPassword(ctx context.Context, client netip.Addr, email, password string, work func(ctx context.Context, account string) error) error {
	var account, stored string
	check := func() error {
		err := a.db.Query(ctx, `SELECT account, password FROM users JOIN accounts ON id = account WHERE name = $1`, email).Scan(&account, &stored)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if right, err := a.matches(ctx, stored, password); right || err != nil {
			return err
		}
		return refuse(http.StatusForbidden, wrongPassword)
	}
	// One client reaches its own limits long before it could lock an account's owner out.
	err := a.guess(ctx, check,
		Limit{"passwords from " + network(client), 50, 15 * time.Minute},
		Limit{"passwords from " + network(client) + " for " + email, 10, 15 * time.Minute},
		Limit{"passwords for " + email, 100, time.Hour})
	if err != nil {
		return err
	}
	return a.db.Tx(ctx, func(ctx context.Context) error {
		if latest, err := a.lockUser(ctx, account); err != nil {
			return err
		} else if latest != stored {
			return refuse(http.StatusForbidden, wrongPassword)
		}
		return work(ctx, account)
	})
}

// lockUser returns the password hash of a user who is not disabled.
func (a *Accounts) lockUser(ctx context.Context, account string) (hash string, err error) {
	err = a.db.Query(ctx, `SELECT password FROM users WHERE account = $1 AND disabled = 0`+a.db.ForUpdate, account).Scan(&hash)
	return hash, orRefuse(err, http.StatusForbidden, "This account is disabled. The operator can enable it again.")
}

// setPassword, in a transaction, replaces an account's sessions and reset links with one new session.
func (a *Accounts) setPassword(ctx context.Context, account, hash string) (string, error) {
	if _, err := a.db.Exec(ctx, `UPDATE users SET password = $2 WHERE account = $1`, account, hash); err != nil {
		return "", err
	}
	if _, err := a.db.Exec(ctx, `DELETE FROM tokens WHERE account = $1 AND kind IN ($2, $3)`, account, string(session), string(reset)); err != nil {
		return "", err
	}
	return a.issue(ctx, account, session, "")
}

// NewReset returns the token of a link that lets its holder choose the account's password, once, within a day.
func (a *Accounts) NewReset(ctx context.Context, account string) (string, error) {
	return a.issue(ctx, account, reset, "")
}

// Resetting returns the account that a reset link is for.
func (a *Accounts) Resetting(ctx context.Context, link string) (string, error) {
	account, err := a.owner(ctx, link, reset, reset)
	if err == nil && account == "" {
		err = refuse(http.StatusNotFound, staleReset)
	}
	return account, err
}

// Reset uses up a reset link, and returns a new session. Whoever knew the old
// password may not be the owner, so all that they could have let in is revoked.
func (a *Accounts) Reset(ctx context.Context, link, chosen string) (token string, err error) {
	account, err := a.Resetting(ctx, link)
	if err != nil {
		return "", err
	}
	hash, err := a.hashNew(ctx, chosen)
	if err != nil {
		return "", err
	}
	err = a.db.Tx(ctx, func(ctx context.Context) (err error) {
		old, err := a.lockUser(ctx, account)
		if err == nil {
			_, err = a.Resetting(ctx, link)
		}
		if err == nil && old != "" {
			err = a.revokeAll(ctx, account)
		}
		if err == nil {
			token, err = a.setPassword(ctx, account, hash)
		}
		return err
	})
	return token, err
}

// Disable revokes an account's sessions, terminals and keys, and lets it have no more. Its credits stay.
func (a *Accounts) Disable(ctx context.Context, account string) error {
	return a.db.Tx(ctx, func(ctx context.Context) error {
		if _, err := a.db.Exec(ctx, `UPDATE users SET disabled = 1 WHERE account = $1`, account); err != nil {
			return err
		}
		return a.revokeAll(ctx, account)
	})
}

// revokeAll includes the terminals that are approved and have yet to fetch their tokens.
func (a *Accounts) revokeAll(ctx context.Context, account string) error {
	_, err := a.db.Exec(ctx, `UPDATE devices SET state = $2 WHERE account = $1`, account, denied)
	if err == nil {
		_, err = a.db.Exec(ctx, `DELETE FROM tokens WHERE account = $1`, account)
	}
	return err
}

// Enable lets a disabled user sign in again.
func (a *Accounts) Enable(ctx context.Context, account string) error {
	_, err := a.db.Exec(ctx, `UPDATE users SET disabled = 0 WHERE account = $1`, account)
	return err
}

// Disabled returns the addresses of the disabled users.
func (a *Accounts) Disabled(ctx context.Context) ([]string, error) {
	rows := a.db.Query(ctx, `SELECT name FROM users JOIN accounts ON id = account WHERE disabled = 1 ORDER BY name`)
	return store.All(rows, func(email *string) []any { return []any{email} })
}
