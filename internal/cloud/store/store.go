// Package store is the service's database: a SQLite file, or PostgreSQL for
// several replicas.
//
// One text serves both, in migrations and in queries. Parameters are $1, $2 and
// so on; columns are TEXT or BIGINT; times are Unix seconds; ids are made by the
// program; RETURNING and ON CONFLICT work; and a SUM needs CAST(... AS BIGINT).
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	engine
	// ForUpdate ends a SELECT whose rows no one else may change until the transaction ends.
	// SkipLocked does too, but leaves out the rows that someone else has locked.
	ForUpdate, SkipLocked string
}

// engine is what differs between the two databases.
type engine interface {
	querier
	transact(ctx context.Context, work func(querier) error) error
	Close() error
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens a postgres:// URL or the path of a SQLite file, and brings its tables up to date.
func Open(ctx context.Context, url string) (*DB, error) {
	open := openSQLite
	if scheme, _, isURL := strings.Cut(url, "://"); scheme == "postgres" || scheme == "postgresql" {
		open = openPostgres
	} else if isURL || url == "" || strings.Contains(url, "host=") {
		return nil, errors.New("the database must be a postgres:// URL or the path of a SQLite file")
	}
	db, err := open(ctx, url)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return db, nil
}

type txKey struct{ db *DB }

// Tx runs work in a transaction, which is on disk when Tx returns nil. Whatever
// is called with work's context joins it, another Tx included. Once begun, it
// is not cancelled. On SQLite other writers wait, so work must do nothing slow.
func (db *DB) Tx(ctx context.Context, work func(ctx context.Context) error) error {
	if ctx.Value(txKey{db}) != nil {
		return work(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	return db.transact(ctx, func(tx querier) error { return work(context.WithValue(ctx, txKey{db}, tx)) })
}

func (db *DB) querier(ctx context.Context) querier {
	if tx, ok := ctx.Value(txKey{db}).(querier); ok {
		return tx
	}
	return db.engine
}

// Exec runs a statement, and returns how many rows it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (changed int64, err error) {
	err = db.Tx(ctx, func(ctx context.Context) error {
		result, err := db.querier(ctx).ExecContext(ctx, query, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// Query runs a query. One that writes, with RETURNING, belongs in a Tx.
func (db *DB) Query(ctx context.Context, query string, args ...any) Rows {
	rows, err := db.querier(ctx).QueryContext(ctx, query, args...)
	return Rows{rows, err}
}

// Rows is a query's result, which must be passed to Scan or All.
type Rows struct {
	rows *sql.Rows
	err  error
}

// Scan reads the first row, or returns sql.ErrNoRows.
func (r Rows) Scan(columns ...any) error {
	if r.err != nil {
		return r.err
	}
	if !r.rows.Next() {
		if err := r.rows.Err(); err != nil {
			return err
		}
		return sql.ErrNoRows
	}
	return errors.Join(r.rows.Scan(columns...), r.rows.Close())
}

// All reads every row into the fields that columns points to.
func All[T any](r Rows, columns func(*T) []any) ([]T, error) {
	if r.err != nil {
		return nil, r.err
	}
	defer r.rows.Close()
	var all []T
	for r.rows.Next() {
		var item T
		if err := r.rows.Scan(columns(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, r.rows.Err()
}
