// Package database connects to PostgreSQL and keeps its schema current.
package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/ambient-fleet/ambient/queries"
)

// DefaultPoolSize applies unless the URL sets pool_max_conns.
const DefaultPoolSize = 10

// Open returns a pool that has reached the database once.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own error quotes the URL, and does not always find the password in it.
		return nil, errors.New("the database URL cannot be read: write it like postgres://user:password@host:5432/ambient")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = DefaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	config.ConnConfig.Tracer = queryTracer{}
	// Abandoning a query costs its connection, so one whose client has left gets a moment to finish.
	config.ConnConfig.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.DeadlineContextWatcherHandler{Conn: conn.Conn(), DeadlineDelay: time.Second}
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return pool, nil
}

// ErrUnreachable is Open's error when the server does not let it in.
var ErrUnreachable = errors.New("cannot reach PostgreSQL")

// Migrate applies the migrations that the database lacks. Replicas that call it together take turns.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	migrations, err := fs.Sub(queries.Migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations, goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	defer provider.Close()
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	return CheckNotNewer(ctx, pool)
}

// CheckNotNewer fails if a newer Ambient has migrated the database. It changes nothing.
func CheckNotNewer(ctx context.Context, pool *pgxpool.Pool) error {
	const undefinedTable = "42P01"
	var have int
	err := pool.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+goose.DefaultTablename).Scan(&have)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == undefinedTable {
		return nil
	} else if err != nil {
		return err
	}
	known, err := queries.Migrations.ReadDir("migrations") // they are numbered from 1, with no gap
	if err == nil && have > len(known) {
		return fmt.Errorf("the database is at version %d, and this Ambient knows only %d: run the newer Ambient that last used it", have, len(known))
	}
	return err
}
