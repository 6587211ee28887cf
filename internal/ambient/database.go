package ambient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/internal/database"
	"github.com/ambient-fleet/ambient/internal/postgres"
)

const embeddedURLFile = "postgres.url"

type databaseFlags struct {
	url  string
	wait time.Duration
}

func (f *databaseFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "database-url", "", "The `URL` of a PostgreSQL 15 or newer. Give one that holds a password as AMBIENT_DATABASE_URL.")
	flags.DurationVar(&f.wait, "database-wait", 0, "How long to keep trying a database that cannot be reached at the start.")
}

// open returns a pool of a database that is fully migrated.
func (f *databaseFlags) open(ctx context.Context) (*pgxpool.Pool, error) {
	if f.url == "" {
		return nil, errors.New("there is no database: give --database-url, or use ambient up, which runs its own")
	}
	deadline := time.Now().Add(f.wait)
	pool, err := database.Open(ctx, f.url)
	for poll := time.Tick(time.Second); err != nil && ctx.Err() == nil && time.Now().Before(deadline); pool, err = database.Open(ctx, f.url) {
		slog.WarnContext(ctx, "waiting for the database", "error", err)
		<-poll
	}
	if err != nil {
		return nil, err
	}
	if err := database.Migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// openBeside is open for a command that may run beside ambient up, and use its PostgreSQL.
func (f *databaseFlags) openBeside(ctx context.Context, dir *dataDir) (*pgxpool.Pool, error) {
	if url, err := os.ReadFile(dir.path(embeddedURLFile)); f.url == "" && err == nil {
		f.url = string(url)
		pool, err := f.open(ctx)
		if errors.Is(err, database.ErrUnreachable) {
			err = fmt.Errorf("%w\nThe database in %s runs only while ambient up does", err, dir.root)
		}
		return pool, err
	}
	return f.open(ctx)
}

func migrateCommand() *cobra.Command {
	var db databaseFlags
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Apply the migrations that a database lacks",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pool, err := db.open(cmd.Context())
			if err != nil {
				return err
			}
			pool.Close()
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "The database is up to date.")
			return err
		},
	}
	db.register(cmd.Flags())
	return cmd
}

// embed runs a PostgreSQL in the data directory, and starts it again whenever it ends.
func (f *databaseFlags) embed(ctx context.Context, dir *dataDir, parts *stack) error {
	options := postgres.Options{Dir: dir.path("postgres"), Log: slog.Default()}
	server, err := postgres.Start(ctx, options)
	if err != nil {
		return err
	}
	f.url = server.URL()
	parts.push(ctx, func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return server.Stop()
			case <-server.Done():
			}
			slog.WarnContext(ctx, "PostgreSQL has ended, and is being started again", "error", server.Err())
			if server, err = postgres.Start(ctx, options); err != nil {
				return err
			}
		}
	})
	return os.WriteFile(dir.path(embeddedURLFile), []byte(f.url), 0o600)
}
