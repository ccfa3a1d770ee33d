// Package storetest gives tests an empty database of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"miniagentic/internal/cloud/store"
	"miniagentic/internal/testenv"
)

// Each runs a test on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(t *testing.T, db *store.DB)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, Open(t, SQLite(t))) })
	t.Run("postgres", func(t *testing.T) { test(t, Open(t, Postgres(t))) })
}

// Open opens a database until the test ends.
func Open(t testing.TB, url string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// SQLite returns the path of a new database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "cloud.db") }

// Postgres returns the URL of a new schema on the server that MINIAGENTIC_TEST_POSTGRES names.
func Postgres(t testing.TB) string {
	t.Helper()
	address, err := url.Parse(os.Getenv("MINIAGENTIC_TEST_POSTGRES"))
	if err != nil || address.Scheme == "" {
		testenv.Missing(t, "set MINIAGENTIC_TEST_POSTGRES to a postgres:// URL to test with PostgreSQL")
	}
	server, schema := address.String(), "test_"+strings.ToLower(rand.Text())
	run := func(statement string) {
		ctx := context.WithoutCancel(t.Context())
		conn, err := pgx.Connect(ctx, server)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
