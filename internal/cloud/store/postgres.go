package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	postgresConnections = 16
	// postgresPatience bounds a transaction, and how long a frozen replica keeps an account locked.
	postgresPatience = 30 * time.Second
)

type postgres struct{ *sql.DB }

func openPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["idle_in_transaction_session_timeout"] = postgresPatience.String()
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	// Replicas that start together take turns to migrate.
	turns, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDB(*config)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	if err := migrate(ctx, pool, goose.DialectPostgres, goose.WithSessionLocker(turns)); err != nil {
		pool.Close()
		return nil, err
	}
	return &DB{engine: postgres{pool}, ForUpdate: " FOR NO KEY UPDATE", SkipLocked: " FOR UPDATE SKIP LOCKED"}, nil
}

func (p postgres) transact(ctx context.Context, work func(querier) error) error {
	ctx, cancel := context.WithTimeout(ctx, postgresPatience)
	defer cancel()
	tx, err := p.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
