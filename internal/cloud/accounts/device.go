package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"math/big"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

const (
	deviceLife   = 10 * time.Minute
	pollInterval = 2 // seconds
	// codeLetters has no vowels, so a code spells no word.
	codeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	codeLength  = 8
	staleCode   = "That code is wrong or has expired. Check it, or run mini-agentic login again."
)

// The states of a device. All but the first are errors of RFC 8628.
const (
	approved = "approved"
	pending  = "authorization_pending"
	denied   = "access_denied"
	tooFast  = "slow_down"
	expired  = "expired_token"
)

// Device is a terminal that waits to be approved.
type Device struct {
	// Code is shown both in the terminal and on the page.
	Code string
	// Name is whatever the terminal calls itself. Address is where it asked from.
	Name, Address string
}

// startDevice returns the secret with which the terminal polls, and the code for its user.
func (a *Accounts) startDevice(ctx context.Context, client netip.Addr, name string) (secret, code string, err error) {
	if err := a.Try(ctx, Limit{"devices from " + network(client), 30, deviceLife}); err != nil {
		return "", "", err
	}
	for range codeLength {
		i, _ := rand.Int(rand.Reader, big.NewInt(int64(len(codeLetters)))) // the system's reader does not fail
		code += string(codeLetters[i.Int64()])
	}
	secret, code = "ma_device_"+rand.Text(), spellCode(code)
	_, err = a.db.Exec(ctx, `INSERT INTO devices (hash, code, name, address, state, expires) VALUES ($1, $2, $3, $4, $5, $6)`,
		digest(secret), code, cmp.Or(label(name), "Terminal"), client.String(), pending, a.after(deviceLife))
	return secret, code, err
}

// spellCode forgives case, dashes and spaces.
func spellCode(typed string) string {
	letters := strings.Join(strings.FieldsFunc(strings.ToUpper(typed), func(r rune) bool { return r < 'A' || r > 'Z' }), "")
	half := min(len(letters), codeLength/2)
	return letters[:half] + "-" + letters[half:]
}

// Device finds the terminal whose code a user has typed.
func (a *Accounts) Device(ctx context.Context, client netip.Addr, account, code string) (d Device, err error) {
	find := func() error {
		err := a.db.Query(ctx, `SELECT code, name, address FROM devices WHERE code = $1 AND state = $2 AND expires > $3`,
			spellCode(code), pending, a.now()).Scan(&d.Code, &d.Name, &d.Address)
		return orRefuse(err, http.StatusNotFound, staleCode)
	}
	err = a.guess(ctx, find, Limit{"codes from " + network(client), 25, deviceLife}, Limit{"codes by " + account, 5, deviceLife})
	return d, err
}

// Decide lets the terminal with that code spend an account's credits, or turns it away.
func (a *Accounts) Decide(ctx context.Context, client netip.Addr, account, code string, approve bool) error {
	device, err := a.Device(ctx, client, account, code)
	if err != nil {
		return err
	}
	state := denied
	if approve {
		state = approved
	}
	found, err := a.db.Exec(ctx, `UPDATE devices SET state = $1, account = $2 WHERE code = $3 AND state = $4`, state, account, device.Code, pending)
	if err == nil && found == 0 {
		return refuse(http.StatusNotFound, staleCode)
	}
	return err
}

// poll returns a device's state and, once only, its token.
func (a *Accounts) poll(ctx context.Context, secret string) (state, token string, err error) {
	var account, name string
	hash := digest(secret)
	err = a.db.Query(ctx, `SELECT state, account, name FROM devices WHERE hash = $1 AND expires > $2`, hash, a.now()).Scan(&state, &account, &name)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return expired, "", nil
	case state == approved:
		token, err = a.collect(ctx, hash, account, name)
	case state == pending:
		var inTime int64 // with a second's grace for the network
		inTime, err = a.db.Exec(ctx, `UPDATE devices SET polled = $2 WHERE hash = $1 AND polled <= $3`, hash, a.now(), a.now()-pollInterval+1)
		if inTime == 0 {
			state = tooFast
		}
	}
	return state, token, err
}

// collect trades an approved device for a token. It locks the user before the
// device, as a reset does: in the other order the two could deadlock.
func (a *Accounts) collect(ctx context.Context, hash, account, name string) (token string, err error) {
	err = a.db.Tx(ctx, func(ctx context.Context) (err error) {
		if token, err = a.issue(ctx, account, Terminal, name); err != nil {
			return err
		}
		err = a.db.Query(ctx, `DELETE FROM devices WHERE hash = $1 AND state = $2 RETURNING state`, hash, approved).Scan(new(string))
		return orRefuse(err, http.StatusForbidden, "The approval has been used or withdrawn.")
	})
	return token, err
}
