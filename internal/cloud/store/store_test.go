package store_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"miniagentic/internal/cloud/store"
	"miniagentic/internal/cloud/store/storetest"
)

const insert = `INSERT INTO reservations (id, account, credits, expires) VALUES ($2, '', $1, 0)`

func TestTransactionsFailAlone(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		refused := errors.New("refused")
		var all sync.WaitGroup
		for i := range 300 {
			all.Go(func() {
				defer func() { _ = recover() }()
				err := db.Tx(t.Context(), func(ctx context.Context) error {
					if _, err := db.Exec(ctx, insert, i%3, strings.Repeat("x", i)); err != nil || i%3 == 0 {
						return err
					} else if i%3 == 1 {
						panic(refused)
					}
					return refused
				})
				if errors.Is(err, refused) != (i%3 == 2) || i%3 == 0 && err != nil {
					t.Errorf("transaction %d: %v", i, err)
				}
			})
		}
		all.Wait()
		var rows, failed int
		err := db.Query(t.Context(), `SELECT COUNT(*), MAX(credits) FROM reservations`).Scan(&rows, &failed)
		if err != nil || rows != 100 || failed != 0 {
			t.Errorf("got %d rows, up to kind %d: %v", rows, failed, err)
		}
		if err := db.Query(t.Context(), `SELECT 1 FROM accounts`).Scan(&rows); !errors.Is(err, sql.ErrNoRows) {
			t.Errorf("no row gave %v", err)
		}
	})
}

func TestNewerTablesAreRefused(t *testing.T) {
	for name, fresh := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			url := fresh(t)
			if _, err := storetest.Open(t, url).Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`); err != nil {
				t.Fatal(err)
			}
			if _, err := store.Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "version 999") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSQLiteFilesArePrivate(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "é 100% #1")
	if _, err := storetest.Open(t, filepath.Join(folder, "cloud.db")).Exec(t.Context(), insert, 1, "a"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cloud.db", "cloud.db-wal"} {
		if info, err := os.Stat(filepath.Join(folder, name)); err != nil || info.Size() == 0 || runtime.GOOS != "windows" && info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestFullDiskLosesNothing(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	exec := func(query string, args ...any) error {
		_, err := db.Exec(t.Context(), query, args...)
		return err
	}
	if err := errors.Join(exec(insert, 1, "kept"), exec(`PRAGMA max_page_count = 1`)); err != nil {
		t.Fatal(err)
	}
	if err := exec(insert, 2, strings.Repeat("x", 1<<20)); err == nil || !strings.Contains(err.Error(), "full") {
		t.Errorf("got %v", err)
	}
	var sum int
	if err := errors.Join(exec(insert, 4, "later"), db.Query(t.Context(), `SELECT SUM(credits) FROM reservations`).Scan(&sum)); err != nil || sum != 5 {
		t.Errorf("the rows sum to %d: %v", sum, err)
	}
}

func TestBadAddressesKeepTheirPassword(t *testing.T) {
	for _, url := range []string{"mysql://me:secret@db/cloud", "host=db password=secret", "postgres://me:secret@db:port/cloud"} {
		if _, err := store.Open(t.Context(), url); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
