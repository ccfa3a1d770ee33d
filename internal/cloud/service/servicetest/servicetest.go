// Package servicetest runs replicas of the service as real processes, for tests and benchmarks.
package servicetest

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"miniagentic/internal/cloud/accounts"
	"miniagentic/internal/cloud/ledger"
	"miniagentic/internal/cloud/registry"
	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
)

// Site is a database and a registry, which replicas share.
type Site struct {
	DB     *store.DB
	Ledger *ledger.Ledger
	// Env is the program's environment.
	Env []string

	t       testing.TB
	program string
}

// New sets up a site for the program at a path. An empty registry means the built-in one.
func New(t testing.TB, program, database, registryText string) *Site {
	t.Helper()
	s := &Site{t: t, program: program, DB: storetest.Open(t, database)}
	var file string
	if registryText != "" {
		file = filepath.Join(t.TempDir(), "registry.yaml")
		s.check(os.WriteFile(file, []byte(registryText), 0o600))
	}
	reg, err := registry.Load(file)
	s.check(err)
	s.Ledger = ledger.New(s.DB, reg)
	s.Env = append(os.Environ(), "MINIAGENTIC_CLOUD_DATABASE="+database, "MINIAGENTIC_CLOUD_REGISTRY="+file)
	return s
}

func (s *Site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// User adds a user who has some credits, and returns the account's id and an API key.
func (s *Site) User(credits int64) (account, key string) {
	s.t.Helper()
	ctx, users := s.t.Context(), accounts.New(s.DB, s.Ledger, accounts.Options{})
	account, err := users.Create(ctx, rand.Text()+"@example.com")
	s.check(err)
	_, err = s.Ledger.Grant(ctx, account, credits, "start", "")
	s.check(err)
	key, err = users.NewKey(ctx, account, "test")
	s.check(err)
	return account, key
}

// Command returns a run of the program on this site.
func (s *Site) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.program, args...)
	cmd.Env = s.Env
	return cmd
}

// Replica is a running service.
type Replica struct {
	*exec.Cmd
	// URL is its address, and Metrics that of its metrics if it was given one.
	URL, Metrics string

	site *Site
	log  string
}

// Serve starts a replica on a free port, which is killed when the test ends.
func (s *Site) Serve(args ...string) *Replica {
	s.t.Helper()
	r := &Replica{Cmd: s.Command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...), site: s, log: filepath.Join(s.t.TempDir(), "log")}
	log, err := os.Create(r.log)
	s.check(err)
	defer log.Close()
	r.Stderr = log
	s.check(r.Start())
	s.t.Cleanup(r.Kill)
	Await(s.t, "the service to listen", func() bool {
		for lines := bufio.NewScanner(strings.NewReader(r.Log())); lines.Scan(); {
			var line struct{ For, URL string }
			switch err := json.Unmarshal(lines.Bytes(), &line); {
			case err != nil && strings.HasPrefix(lines.Text(), "Error:"):
				s.t.Fatal(r.Log())
			case line.For == "metrics":
				r.Metrics = line.URL
			case line.For == "service":
				r.URL = line.URL
			}
		}
		return r.URL != ""
	})
	return r
}

// Log returns what the replica has logged.
func (r *Replica) Log() string {
	text, err := os.ReadFile(r.log)
	r.site.check(err)
	return string(text)
}

// Kill ends the replica with no warning.
func (r *Replica) Kill() {
	_ = r.Process.Kill() // it may have ended
	_ = r.Wait()
}

// Await polls for a change that another process makes.
func Await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
