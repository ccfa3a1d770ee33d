package accounts

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"time"
)

// Limit is how often something may be tried in a window that opens with the first try.
type Limit struct {
	// Key says what is counted, and for whom.
	Key    string
	Tries  int
	Window time.Duration
}

// Try counts a try against some limits, or is refused and counts nothing.
func (a *Accounts) Try(ctx context.Context, limits ...Limit) error {
	return a.db.Tx(ctx, func(ctx context.Context) error {
		for _, limit := range limits {
			var made int
			var expires int64
			err := a.db.Query(ctx, `INSERT INTO attempts AS a (hash, made, expires) VALUES ($1, 1, $2) ON CONFLICT (hash) DO UPDATE SET
				made = CASE WHEN a.expires > $3 THEN a.made + 1 ELSE 1 END, expires = CASE WHEN a.expires > $3 THEN a.expires ELSE $2 END
				RETURNING made, expires`, digest(limit.Key), a.after(limit.Window), a.now()).Scan(&made, &expires)
			if err != nil {
				return err
			}
			if wait := max(1, expires-a.now()); made > limit.Tries {
				message := fmt.Sprintf("There have been too many attempts. Try again in %d min.", (wait+59)/60)
				return &Refusal{http.StatusTooManyRequests, message, time.Duration(wait) * time.Second}
			}
		}
		return nil
	})
}

// guess runs check, and counts it only if it fails. It is counted first and
// given back afterwards, so guesses made all at once are limited too.
func (a *Accounts) guess(ctx context.Context, check func() error, limits ...Limit) error {
	if err := a.Try(ctx, limits...); err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	return a.db.Tx(ctx, func(ctx context.Context) error {
		for _, limit := range limits {
			if _, err := a.db.Exec(ctx, `UPDATE attempts SET made = made - 1 WHERE hash = $1 AND made > 0`, digest(limit.Key)); err != nil {
				return err
			}
		}
		return nil
	})
}

// network is what a limit counts as one client: in IPv6, anyone has a whole /64.
func network(client netip.Addr) string {
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().String()
	}
	return client.String()
}
