package handlers

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
)

// DefaultGitOpsPoll is how often an application is compared with git.
const DefaultGitOpsPoll = 3 * time.Minute

const (
	gitWorkers = 8                // on each replica
	leaseTime  = 15 * time.Second // how long the application of a replica that crashed waits for another
	passTime   = 15 * time.Minute
)

var errLeaseLost = errors.New("the application was deleted, moved or taken over")

func (s *Server) gitOpsPoll() time.Duration {
	if s.GitOpsPoll <= 0 {
		return DefaultGitOpsPoll
	}
	return s.GitOpsPoll
}

// tendApplications gives a worker to each application that has work due. All that is due is in the database.
func (s *Server) tendApplications(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	busy := make(chan struct{}, gitWorkers)
	s.every(ctx, min(time.Second, s.gitOpsPoll()), s.gitWork, "look for applications to sync", func() error {
		for len(busy) < gitWorkers {
			leased, err := s.db.ApplicationLease(ctx, db.ApplicationLeaseParams{Lease: newID(), Seconds: leaseTime.Seconds()})
			if err != nil {
				return noRowsAsNil(err)
			}
			busy <- struct{}{}
			workers.Go(func() {
				(&worker{server: s, app: leased.Application, began: leased.Began}).run(ctx)
				<-busy
				prompt(s.gitWork)
			})
		}
		return nil
	})
}

// worker makes one pass over an application whose lease it holds.
type worker struct {
	server *Server
	app    db.Application // as it was when the pass began
	began  time.Time      // by the database's clock
}

func (w *worker) run(ctx context.Context) {
	leased, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		defer stop()
		w.keepLease(leased)
	})
	err := w.pass(leased)
	failed := err != nil && leased.Err() == nil && !errors.Is(err, errLeaseLost)
	stop()
	renewing.Wait()
	if failed { // what is left of the lease is the pause before the next pass
		w.server.Log.ErrorContext(ctx, "cannot store an application's status", "application", w.app.Name, "error", err)
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime/5)
	defer cancel()
	_, _ = w.renew(ctx, 0) // or else it runs out
}

func (w *worker) renew(ctx context.Context, term time.Duration) (held bool, err error) {
	renewed, err := w.server.db.ApplicationRenew(ctx, db.ApplicationRenewParams{ID: w.app.ID, Lease: w.app.Lease, Seconds: term.Seconds()})
	return renewed > 0, err
}

// keepLease returns before another worker can have the application.
func (w *worker) keepLease(ctx context.Context) {
	const margin = leaseTime / 5
	for until := time.Now().Add(leaseTime - margin); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(margin, time.Until(until))):
		}
		asked := time.Now()
		renewing, cancel := context.WithDeadline(ctx, until)
		held, err := w.renew(renewing, leaseTime)
		if cancel(); held {
			until = asked.Add(leaseTime - margin)
		} else if err == nil {
			return
		}
	}
}

// write gives do the application as it is now, locked, unless it is no longer this worker's.
func (w *worker) write(ctx context.Context, do func(*tx, *db.Application) error) error {
	s := w.server
	t := &tx{config: &s.Config, policy: s.policy}
	err := pgx.BeginFunc(ctx, s.Pool, func(conn pgx.Tx) error {
		t.Queries = db.New(conn)
		app, err := t.ApplicationLock(ctx, w.app.ID)
		if errors.Is(err, pgx.ErrNoRows) || err == nil && (app.Lease != w.app.Lease || !sameDestination(&app, &w.app)) {
			return errLeaseLost
		} else if err != nil {
			return err
		}
		return do(t, &app)
	})
	if err == nil {
		s.hub.Publish(t.changes...)
	}
	return err
}
