package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"miniagentic/internal/cloud/store"
)

// Kind says what a token opens. It starts the token, so that a leaked one can be recognised.
type Kind string

// The kinds of token. Only the first two can spend credits.
const (
	Terminal Kind = "terminal"
	Key      Kind = "key"
	session  Kind = "session"
	reset    Kind = "reset"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

const (
	resetLife   = 24 * time.Hour
	mostTokens  = 100
	longestName = 60
)

// Token describes a terminal or an API key.
type Token struct {
	ID   string
	Name string
	// Ending is the last characters of the secret, by which its owner can tell it.
	Ending  string
	Created time.Time
}

// Authenticate returns the account that a terminal's token or an API key may
// spend from, or "" if there is none. It is one read by primary key: whatever
// ends a token deletes its row.
func (a *Accounts) Authenticate(ctx context.Context, token string) (account string, err error) {
	return a.owner(ctx, token, Terminal, Key)
}

// Session returns the account that a browser is signed in to, or "".
func (a *Accounts) Session(ctx context.Context, token string) (account string, err error) {
	return a.owner(ctx, token, session, session)
}

func (a *Accounts) owner(ctx context.Context, token string, kind, orKind Kind) (account string, err error) {
	err = a.db.Query(ctx, `SELECT account FROM tokens WHERE hash = $1 AND kind IN ($2, $3) AND (expires IS NULL OR expires > $4)`,
		digest(token), string(kind), string(orKind), a.now()).Scan(&account)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return account, err
}

// NewKey makes an API key, which cannot be shown again.
func (a *Accounts) NewKey(ctx context.Context, account, name string) (string, error) {
	return a.issue(ctx, account, Key, cmp.Or(label(name), "API key"))
}

// issue makes a token while its user is locked, so that none outlives being disabled.
func (a *Accounts) issue(ctx context.Context, account string, kind Kind, name string) (string, error) {
	token := "ma_" + string(kind) + "_" + rand.Text()
	life := map[Kind]time.Duration{session: SessionLife, reset: resetLife}[kind]
	err := a.db.Tx(ctx, func(ctx context.Context) error {
		if _, err := a.lockUser(ctx, account); err != nil {
			return err
		}
		var count int
		if err := a.db.Query(ctx, `SELECT COUNT(*) FROM tokens WHERE account = $1 AND kind = $2`, account, string(kind)).Scan(&count); err != nil {
			return err
		} else if life == 0 && count >= mostTokens {
			return refuse(http.StatusConflict, fmt.Sprintf("An account can have %d %ss. Revoke one on the account page first.", mostTokens, kind))
		}
		_, err := a.db.Exec(ctx, `INSERT INTO tokens (hash, account, kind, id, name, ending, created, expires) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			digest(token), account, string(kind), rand.Text(), name, token[len(token)-4:], a.now(), sql.NullInt64{Int64: a.after(life), Valid: life != 0})
		return err
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// Tokens returns an account's terminals or its keys, newest first.
func (a *Accounts) Tokens(ctx context.Context, account string, kind Kind) ([]Token, error) {
	rows := a.db.Query(ctx, `SELECT id, name, ending, created FROM tokens WHERE account = $1 AND kind = $2 ORDER BY created DESC, id`, account, string(kind))
	return store.All(rows, func(t *Token) []any { return []any{&t.ID, &t.Name, &t.Ending, store.Time(&t.Created)} })
}

// Revoke ends any token, a session included. An unknown one is no error.
func (a *Accounts) Revoke(ctx context.Context, token string) error {
	_, err := a.db.Exec(ctx, `DELETE FROM tokens WHERE hash = $1`, digest(token))
	return err
}

// RevokeID ends one of an account's Tokens.
func (a *Accounts) RevokeID(ctx context.Context, account, id string) error {
	_, err := a.db.Exec(ctx, `DELETE FROM tokens WHERE account = $1 AND id = $2`, account, label(id))
	return err
}

// label makes a client's text one short line with nothing invisible in it.
func label(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	letters := []rune(strings.Join(words, " "))
	return string(letters[:min(len(letters), longestName)])
}
