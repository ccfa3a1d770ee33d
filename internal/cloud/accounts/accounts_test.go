package accounts

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
)

const (
	email    = "user@example.com"
	password = "un mot de passé"
)

var here, elsewhere = netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("192.0.2.2")

// rig is one user, who is signed in, at a time that stands still.
type rig struct {
	*testing.T
	*Accounts
	ctx              context.Context
	time             time.Time
	account, browser string
}

func newRig(t *testing.T, db *store.DB) *rig {
	r := &rig{T: t, ctx: t.Context(), time: time.Now()}
	reg, err := registry.Load("")
	r.check(err)
	r.Accounts = New(db, ledger.New(db, reg), Options{SignUp: Open})
	r.ledger.Now = func() time.Time { return r.time }
	r.browser = r.must(r.Register(r.ctx, here, " User@Example.com ", password, ""))
	r.account = r.must(r.Session(r.ctx, r.browser))
	return r
}

func each(t *testing.T, test func(r *rig)) {
	storetest.Each(t, func(t *testing.T, db *store.DB) { test(newRig(t, db)) })
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) must(text string, err error) string {
	r.Helper()
	r.check(err)
	return text
}

// status is 200 for no error.
func status[T any](_ T, err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	} else if err != nil {
		return http.StatusInternalServerError
	}
	return http.StatusOK
}

func (r *rig) want(what string, got, want any) {
	r.Helper()
	if got != want {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// together counts the calls, made all at once, that give a status.
func together(calls, wanted int, call func(i int) int) int {
	var count atomic.Int64
	var group sync.WaitGroup
	for i := range calls {
		group.Go(func() {
			if call(i) == wanted {
				count.Add(1)
			}
		})
	}
	group.Wait()
	return int(count.Load())
}

func TestSigningUpAndIn(t *testing.T) {
	each(t, func(r *rig) {
		account, err := r.ledger.Named(r.ctx, email)
		r.check(err)
		r.want("credits for signing up", account.Balance, int64(0))
		r.want("the same address", status(r.Register(r.ctx, here, email, password, "")), 409)
		for _, bad := range []string{"", "user", "Name <a@example.com>", "a@example.com\x00", "us\u0435r@example.com"} {
			r.want(bad, status(r.Register(r.ctx, here, bad, password, "")), 400)
		}
		r.want("decomposed accents", status(r.SignIn(r.ctx, here, "USER@example.com", "un mot de passe\u0301")), 200)
		_, wrong := r.SignIn(r.ctx, here, email, "")
		_, unknown := r.SignIn(r.ctx, here, "other@example.com", password)
		r.want("a wrong password and an unknown user", fmt.Sprint(wrong, "|", unknown), wrongPassword+"|"+wrongPassword)

		r.must(r.Create(r.ctx, "new@example.com"))
		r.want("no password yet", status(r.SignIn(r.ctx, here, "new@example.com", "")), 403)
		r.time = r.time.Add(SessionLife)
		r.want("an old session", r.must(r.Session(r.ctx, r.browser)), "")
	})
}

func TestInvitations(t *testing.T) {
	each(t, func(r *rig) {
		invite := func(email string) string { return r.must(r.Invite(r.ctx, Invitation{email, "member"})) }
		register := func(token string) int { return status(r.Register(r.ctx, here, "chosen@example.com", password, token)) }
		replaced, token, withdrawn, late := invite("a@example.com"), invite("A@example.com"), invite("b@example.com"), invite("c@example.com")
		_, err := r.Uninvite(r.ctx, "b@example.com")
		r.check(err)
		r.SignUp = Closed
		r.want("closed", register(token), 403)
		r.SignUp = ByInvitation
		r.want("none, replaced, withdrawn", [...]int{register(""), register(replaced), register(withdrawn)}, [...]int{403, 404, 404})
		r.want("uses", together(3, 200, func(int) int { return register(token) }), 1)
		account, err := r.ledger.Named(r.ctx, "a@example.com")
		r.check(err)
		r.want("the plan", account.Plan.Name, "member")
		r.time = r.time.Add(invitationLife)
		r.want("expired", register(late), 404)
	})
}

func TestEachTokenOpensOneDoor(t *testing.T) {
	each(t, func(r *rig) {
		key, link := r.must(r.NewKey(r.ctx, r.account, " my\x00\u202e\nkey\xff ")), r.must(r.NewReset(r.ctx, r.account))
		doors := func(token string) [3]bool {
			return [3]bool{r.must(r.Authenticate(r.ctx, token)) != "", r.must(r.Session(r.ctx, token)) != "", status(r.Resetting(r.ctx, token)) == 200}
		}
		r.want("a key", doors(key), [3]bool{0: true})
		r.want("a session", doors(r.browser), [3]bool{1: true})
		r.want("a reset link", doors(link), [3]bool{2: true})

		keys, err := r.Tokens(r.ctx, r.account, Key)
		r.check(err)
		r.want("the name", keys[0].Name, "my key\ufffd")
		r.check(r.RevokeID(r.ctx, r.must(r.Create(r.ctx, "other@example.com")), keys[0].ID))
		r.want("a key that another user revoked", doors(key), [3]bool{0: true})

		browser := r.must(r.ChangePassword(r.ctx, here, email, password, "another password"))
		r.want("after a new password", [...][3]bool{doors(key), doors(browser), doors(r.browser), doors(link)}, [4][3]bool{{0: true}, {1: true}})
		link = r.must(r.NewReset(r.ctx, r.account))
		r.want("uses of a reset link", together(3, 200, func(int) int { return status(r.Reset(r.ctx, link, password)) }), 1)

		r.check(r.Disable(r.ctx, r.account))
		r.want("a disabled user's key", doors(key), [3]bool{})
		r.want("their sign-in", status(r.SignIn(r.ctx, here, email, password)), 403)
		r.check(r.Enable(r.ctx, r.account))
		r.want("enabled again", status(r.SignIn(r.ctx, here, email, password)), 200)
		r.want("keys made", together(mostTokens+5, 200, func(int) int { return status(r.NewKey(r.ctx, r.account, "")) }), mostTokens)
	})
}

func TestAResetShutsOutWhoeverHadTheAccount(t *testing.T) {
	each(t, func(r *rig) {
		key := r.must(r.NewKey(r.ctx, r.account, ""))
		device, code, err := r.startDevice(r.ctx, here, "")
		r.check(err)
		r.check(r.Decide(r.ctx, here, r.account, code, true))
		r.must(r.Reset(r.ctx, r.must(r.NewReset(r.ctx, r.account)), password))
		r.want("their key", r.must(r.Authenticate(r.ctx, key)), "")
		state, _, err := r.poll(r.ctx, device)
		r.check(err)
		r.want("the terminal that they approved", state, denied)

		added := r.must(r.Create(r.ctx, "new@example.com"))
		key = r.must(r.NewKey(r.ctx, added, ""))
		r.must(r.Reset(r.ctx, r.must(r.NewReset(r.ctx, added)), password))
		r.want("the operator's key, after a first password", r.must(r.Authenticate(r.ctx, key)), added)
	})
}

func TestAResetAndAPollDoNotDeadlock(t *testing.T) {
	r := newRig(t, storetest.Open(t, storetest.Postgres(t)))
	device, link := r.login(), r.must(r.NewReset(r.ctx, r.account))
	r.check(r.Decide(r.ctx, here, r.account, device.Code, true))
	polled := make(chan reply, 1)
	r.check(r.db.Tx(r.ctx, func(ctx context.Context) error {
		r.must(r.lockUser(ctx, r.account)) // which is a reset's first step
		go func() { polled <- r.pollFor(device) }()
		for waiting := 0; waiting == 0; {
			r.check(r.db.Query(ctx, `SELECT COUNT(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))`).Scan(&waiting))
		}
		_, err := r.Reset(ctx, link, password)
		return err
	}))
	r.want("the poll", <-polled, reply{status: 400, Error: denied})
}

func TestNoSecretIsStored(t *testing.T) {
	path := storetest.SQLite(t)
	r := newRig(t, storetest.Open(t, path))
	device, _, err := r.startDevice(r.ctx, here, "")
	r.check(err)
	secrets := []string{
		password, r.browser, device, r.must(r.NewKey(r.ctx, r.account, "")), r.must(r.NewReset(r.ctx, r.account)),
		r.must(r.Invite(r.ctx, Invitation{Email: "a@example.com"})),
	}
	stored, err := os.ReadFile(path + "-wal")
	r.check(err)
	r.want("a password hash is stored", strings.Contains(string(stored), "$argon2id$v=19$m=19456,t=2,p=1$"), true)
	for _, secret := range secrets {
		r.want(secret+" is stored", strings.Contains(string(stored), secret), false)
	}
}

func TestHashingWaitsItsTurn(t *testing.T) {
	a := New(nil, nil, Options{})
	for range cap(a.hashers) {
		a.hashers <- struct{}{}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := status(a.hashNew(ctx, password)); got != http.StatusServiceUnavailable {
		t.Errorf("got %d with every hasher taken", got)
	}
}

func TestLimitsHoldAcrossReplicas(t *testing.T) {
	each(t, func(r *rig) {
		replicas := []*Accounts{r.Accounts, New(r.db, r.ledger, r.Options)}
		r.must(r.SignIn(r.ctx, here, email, password)) // which is not counted
		r.want("guesses", together(30, 403, func(i int) int { return status(replicas[i%2].SignIn(r.ctx, here, email, "guess")) }), 10)
		r.want("the right password, too late", status(r.SignIn(r.ctx, here, email, password)), 429)
		r.want("the owner, elsewhere", status(r.SignIn(r.ctx, elsewhere, email, password)), 200)

		neighbour := func(i int) netip.Addr { return netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", i)) }
		r.want("sign-ups", together(30, 400, func(i int) int { return status(replicas[i%2].Register(r.ctx, neighbour(i), email, "short", "")) }), 10)
		r.want("devices", together(40, 200, func(i int) int {
			_, _, err := replicas[i%2].startDevice(r.ctx, here, "")
			return status(0, err)
		}), 30)
		r.want("codes", together(20, 404, func(i int) int { return status(replicas[i%2].Device(r.ctx, neighbour(i), r.account, "AAAA")) }), 5)

		r.time = r.time.Add(15 * time.Minute)
		r.want("later", status(r.SignIn(r.ctx, here, email, password)), 200)
		r.time = r.time.Add(SessionLife + time.Second)
		key := r.must(r.NewKey(r.ctx, r.account, ""))
		r.check(r.Sweep(r.ctx))
		var rows int
		r.check(r.db.Query(r.ctx, `SELECT (SELECT COUNT(*) FROM attempts) + (SELECT COUNT(*) FROM devices) + (SELECT COUNT(*) FROM tokens)`).Scan(&rows))
		r.want("rows after a sweep", rows, 1)
		r.want("the key's account", r.must(r.Authenticate(r.ctx, key)), r.account)
	})
}

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	options := Options{Proxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	for _, c := range []struct{ peer, forwarded, host, client, origin string }{
		{"192.0.2.1:1", "192.0.2.9", "cloud.example", "192.0.2.1", "http://cloud.example"},
		{"10.0.0.1:1", "192.0.2.9, 192.0.2.1, 10.0.0.2", "cloud.example", "192.0.2.1", "https://cloud.example"},
		{"[::ffff:10.0.0.1]:1", "[2001:db8::1]:443", "[::1]:8080", "2001:db8::1", "https://[::1]:8080"},
		{"10.0.0.1:1", "192.0.2.9, unknown", "$(x)", "10.0.0.1", "https://localhost"},
		{"192.0.2.1:1", "", `a"<b`, "192.0.2.1", "http://localhost"},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr, r.Host = c.peer, c.host
		r.Header = http.Header{"X-Forwarded-For": strings.SplitN(c.forwarded, ",", 2), "X-Forwarded-Proto": {"https"}}
		if client, origin := options.Client(r).String(), options.Origin(r); client != c.client || origin != c.origin {
			t.Errorf("%+v: got %s at %s", c, client, origin)
		}
	}
}

func BenchmarkAuthenticate(b *testing.B) {
	db := storetest.Open(b, storetest.SQLite(b))
	reg, _ := registry.Load("")
	a := New(db, ledger.New(db, reg), Options{})
	var key string
	err := db.Tx(b.Context(), func(ctx context.Context) error {
		for i := range 10_000 {
			account, err := a.Create(ctx, fmt.Sprint(i, "@example.com"))
			if err == nil {
				key, err = a.NewKey(ctx, account, "")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	for b.Loop() {
		if account, failed := a.Authenticate(b.Context(), key); account == "" {
			b.Fatal(err, failed)
		}
	}
}
