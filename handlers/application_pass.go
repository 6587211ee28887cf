package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/internal/gitops"
)

const (
	firstRetryPause = 2 * time.Second
	// spareAttempts are those beyond retry_limit for a sync that is cut off, perhaps by what it does to the server.
	spareAttempts = 3
)

// pass makes one attempt at the oldest sync, or else refreshes. What goes wrong with either is status, and no error.
func (w *worker) pass(ctx context.Context) error {
	var due *db.ApplicationSync
	err := w.write(ctx, func(t *tx, app *db.Application) (err error) {
		w.app = *app
		due, err = w.beginAttempt(ctx, t, app)
		return err
	})
	switch {
	case err != nil:
		return err
	case due != nil:
		return w.attempt(ctx, due)
	case !w.app.DueAt.After(w.began):
		return w.refresh(ctx)
	}
	return nil
}

// beginAttempt returns the sync that is due, if any, with one more attempt counted.
func (w *worker) beginAttempt(ctx context.Context, t *tx, app *db.Application) (*db.ApplicationSync, error) {
	open, err := t.ApplicationSyncsOpen(ctx, app.ID)
	for i := 0; i < len(open) && err == nil; i++ {
		switch sync := &open[i]; {
		case sync.Generation != app.Generation: // or it would use one user's rights on another's repository
			err = t.withdrawSync(ctx, app, sync, "the application was changed after this sync was asked for")
		case sync.Message != "" && i < len(open)-1:
			err = t.withdrawSync(ctx, app, sync, "a later sync took the place of its next attempt")
		case sync.Attempts > app.RetryLimit+spareAttempts:
			err = t.failSync(ctx, app, sync, fmt.Sprintf("it was begun %d times and never ended: the server's log may say why", sync.Attempts))
		case sync.DueAt.After(w.began):
			return nil, nil
		default:
			sync.Attempts++
			return sync, t.saveSync(ctx, app, sync, 0)
		}
	}
	return nil, err
}

// attempt finishes the commit at which the sync was cut off, if it was. A retry fetches afresh.
func (w *worker) attempt(ctx context.Context, sync *db.ApplicationSync) error {
	found := w.compare(ctx, sync.Actor, cmp.Or(sync.Revision, sync.Pinned), sync)
	if errors.Is(found.err, errLeaseLost) {
		return found.err
	}
	failure, reason := found.err, found.problem
	if failure == nil {
		if failure = found.report.Err(); failure != nil {
			reason = failure.Error()
		}
	}
	return w.write(ctx, func(t *tx, app *db.Application) error {
		assess(app, w.began, found.report, found.problem)
		oneOff := sync.Trigger == triggerManual && sync.Pinned != ""
		follows := !oneOff && found.commit != "" && app.Generation == sync.Generation
		if found.managed != nil {
			if follows {
				app.FollowedRevision = found.commit
			}
			if err := t.keepObjects(ctx, app, found.managed); err != nil {
				return err
			}
		}
		if gitops.Transient(failure) && sync.Attempts <= app.RetryLimit {
			pause := min(firstRetryPause<<min(sync.Attempts-1, 16), w.server.gitOpsPoll())
			sync.Revision, sync.Message = "", fmt.Sprintf("attempt %d failed, and the next is in %v: %s", sync.Attempts, pause, reason)
			return t.saveSync(ctx, app, sync, pause)
		}
		sync.Revision = found.commit
		if follows {
			app.FollowedGeneration = app.Generation
		}
		if failure != nil {
			return t.failSync(ctx, app, sync, reason)
		}
		return t.succeedSync(ctx, app, sync, found.report.Summary())
	})
}

// refresh compares, and asks for a sync if the application's settings call for one.
func (w *worker) refresh(ctx context.Context) error {
	tried, err := w.server.db.ApplicationSyncLastTried(ctx, db.ApplicationSyncLastTriedParams{ApplicationID: w.app.ID, Generation: w.app.Generation})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	found := w.recompare(ctx, "")
	wanted := w.wantedSync(ctx, &found, cmp.Or(tried, w.app.FollowedRevision))
	return w.write(ctx, func(t *tx, app *db.Application) error {
		assess(app, w.began, found.report, found.problem)
		if !app.DueAt.After(w.began) { // unless someone has asked again since
			app.DueAt = w.began.Add(w.server.gitOpsPoll())
		}
		if wanted != nil && app.Generation == wanted.Generation && app.OperationPhase != syncRunning {
			return t.queueSync(ctx, app, *wanted)
		}
		return t.reportApplication(ctx, app)
	})
}

// recompare remembers what failed until the next edit, so that no poll tries the same thing for ever.
func (w *worker) recompare(ctx context.Context, revision string) finding {
	found := w.compare(ctx, w.app.LastEditor, revision, nil)
	var earlier gitops.Report
	if w.app.FollowedGeneration == w.app.Generation && json.Unmarshal(w.app.ResourceStatus, &earlier) == nil {
		found.report.Recall(earlier)
	}
	return found
}

// wantedSync tells the commit that was last tried from FollowedRevision, the last that was applied.
func (w *worker) wantedSync(ctx context.Context, found *finding, tried string) *db.ApplicationSyncCreateParams {
	app := &w.app
	edited := app.FollowedGeneration != app.Generation
	switch {
	case found.commit == "":
		return nil
	case app.AutoSync && (found.commit != tried || edited && found.report.HasWork(app.AutoPrune)):
		return new(newSync(app, triggerCommit))
	case !app.SelfHeal:
		return nil
	}
	heal, drift := newSync(app, triggerDrift), found.report
	if !app.AutoSync || found.err != nil { // healing rolls out no commit that is broken, or that nobody has asked for
		if heal.Pinned = app.FollowedRevision; heal.Pinned == "" {
			return nil
		} else if heal.Pinned != found.commit {
			drift = w.recompare(ctx, heal.Pinned).report
		}
	}
	if found.err != nil { // or what healing could not apply would be forgotten, and tried for ever
		found.report = drift
	}
	if !drift.HasWork(app.AutoPrune) {
		return nil
	}
	return &heal
}
