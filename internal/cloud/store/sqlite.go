package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const (
	sqliteConnections = 5
	sqliteOptions     = "_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)" +
		"&_pragma=foreign_keys(ON)&_pragma=temp_store(MEMORY)&_txlock=immediate"
	largestBatch = 128
)

// sqlite reads from a pool and writes through one connection. Transactions that
// wait for it together are committed together, and so share one fsync.
type sqlite struct {
	*prepared
	pool *sql.DB
	conn *sql.Conn

	waiting atomic.Int64
	mu      sync.Mutex
	writer  *prepared
	open    *batch
}

// batch is one of SQLite's transactions, in which each of ours is a savepoint.
type batch struct {
	size int
	err  error
	done chan struct{}
}

func openSQLite(ctx context.Context, path string) (*DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+sqliteOptions)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(sqliteConnections)
	pool.SetMaxIdleConns(sqliteConnections)
	s := &sqlite{pool: pool, prepared: &prepared{prepare: pool.PrepareContext}}
	if err = migrate(ctx, pool, goose.DialectSQLite3); err == nil {
		s.conn, err = pool.Conn(ctx)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	s.writer = &prepared{prepare: s.conn.PrepareContext}
	return &DB{engine: s}, nil
}

// createPrivate makes a missing file, whose mode SQLite also gives to its log.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func (s *sqlite) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writer.close()
	return errors.Join(s.conn.Close(), s.pool.Close())
}

func (s *sqlite) transact(ctx context.Context, work func(querier) error) error {
	b, err := s.join(ctx, work)
	<-b.done
	return cmp.Or(b.err, err)
}

// join runs work in the open batch, and commits that unless someone else is about to join.
func (s *sqlite) join(ctx context.Context, work func(querier) error) (b *batch, err error) {
	s.waiting.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting.Add(-1)

	step := func(statement string) {
		if b.err == nil {
			_, b.err = s.writer.ExecContext(ctx, statement)
		}
	}
	if b = s.open; b == nil {
		b = &batch{done: make(chan struct{})}
		s.open = b
		step("BEGIN IMMEDIATE")
	}
	b.size++
	succeeded := false
	defer func() { // also after a panic
		if !succeeded {
			step("ROLLBACK TO work")
			if b.err != nil { // SQLite gave up the whole batch, as when the disk is full
				b.err = cmp.Or(err, b.err)
			}
		}
		step("RELEASE work")
		if b.err == nil && b.size < largestBatch && s.waiting.Load() > 0 {
			return
		}
		if step("COMMIT"); b.err != nil {
			_, _ = s.writer.ExecContext(ctx, "ROLLBACK") // SQLite may have done so itself
		}
		s.open = nil
		close(b.done)
	}()
	if step("SAVEPOINT work"); b.err == nil {
		err = work(s.writer)
		succeeded = err == nil
	}
	return b, err
}

// prepared compiles each query once.
type prepared struct {
	prepare    func(context.Context, string) (*sql.Stmt, error)
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := p.prepare(ctx, query)
	if err == nil {
		p.statements.Store(query, statement)
	}
	return statement, err
}

func (p *prepared) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

// QueryContext ignores cancellation, which would cost the connection and all that it has compiled.
func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	ctx = context.WithoutCancel(ctx)
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args...)
}

func (p *prepared) close() {
	for _, statement := range p.statements.Range {
		statement.(*sql.Stmt).Close()
	}
}
