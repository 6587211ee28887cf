package handlers

import (
	"context"
	"encoding/json"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/internal/gitsource"
)

const (
	syncRunning   = "Running"
	syncSucceeded = "Succeeded"
	syncFailed    = "Failed"

	triggerManual = "manual"
	triggerCommit = "commit"
	triggerDrift  = "drift"

	maxOpenSyncs = 20
	keptSyncs    = 100
)

var applicationSyncs = listing[db.ApplicationSync, oas.ApplicationSync]{
	kind: "ApplicationSync", table: "application_syncs", order: "created_at DESC, id", permanent: true, show: rows.ApplicationSync,
}

// ListApplicationSyncs lists an application's syncs, newest first.
func (s *Server) ListApplicationSyncs(ctx context.Context, _ oas.ListApplicationSyncsParams) (*oas.ApplicationSyncList, error) {
	page, err := applicationSyncs.list(ctx, s, equal("application_id", callOf(ctx).found.id))
	return (*oas.ApplicationSyncList)(page), err
}

// GetApplicationStatus returns what the last refresh or sync found.
func (s *Server) GetApplicationStatus(ctx context.Context, _ oas.GetApplicationStatusParams) (*oas.ApplicationStatus, error) {
	app, err := s.db.ApplicationFind(ctx, callOf(ctx).found.id)
	shown := showApplication(&app)
	status := &oas.ApplicationStatus{
		SyncStatus: shown.SyncStatus, HealthStatus: shown.HealthStatus, SyncRevision: shown.SyncRevision,
		OperationPhase: shown.OperationPhase, OperationMessage: shown.OperationMessage, LastSyncedAt: shown.LastSyncedAt,
		RefreshedAt: shown.RefreshedAt, Conditions: shown.Conditions, ResourceStatus: []oas.ResourceStatus{},
	}
	if app.ResourceStatus != nil {
		err = json.Unmarshal(app.ResourceStatus, &status.ResourceStatus)
	}
	return status, err
}

// SyncApplication stores a sync for any replica to run, and waits for its first attempt.
func (s *Server) SyncApplication(ctx context.Context, body oas.OptSyncRequest, _ oas.SyncApplicationParams) (*oas.Application, error) {
	c, req := callOf(ctx), body.Value
	if err := gitsource.CheckBranch(req.Revision.Value); err != nil {
		return nil, apierr.Invalid.New("revision %v", err)
	} else if req.PruneProject.Value && !req.Prune.Value {
		return nil, apierr.Invalid.New("prune_project deletes the project with all that is in it: send prune too, if that is what you mean")
	}
	id, err := inTx(ctx, s, func(ctx context.Context, t *tx) (string, error) {
		app, err := t.lockApplication(ctx)
		if err != nil {
			return "", err
		}
		if req.PruneProject.Value && !gitOpsAdmin(c.grants) && !c.grants.Allow("project:delete", c.found.at) {
			return "", apierr.Forbidden.New("prune_project takes the right to delete the project: ask an owner")
		}
		sync := newSync(&app, triggerManual)
		sync.Prune, sync.PruneProject = req.Prune.Or(app.AutoPrune), req.PruneProject.Value
		if sync.Pinned = req.Revision.Value; sync.Pinned != "" {
			sync.Actor = c.caller.Name
		}
		return sync.ID, t.queueSync(ctx, &app, sync)
	})
	if err != nil {
		return nil, err
	}
	return s.awaitApplication(ctx, func(*db.Application) (bool, error) {
		sync, err := s.db.ApplicationSyncGet(ctx, id)
		return sync.Message != "", err
	})
}

// RefreshApplication brings the next poll forward, and waits for it.
func (s *Server) RefreshApplication(ctx context.Context, _ oas.RefreshApplicationParams) (*oas.Application, error) {
	asked, err := inTx(ctx, s, func(ctx context.Context, t *tx) (time.Time, error) {
		return t.ApplicationHasten(ctx, callOf(ctx).found.id)
	})
	if err != nil {
		return nil, err
	}
	return s.awaitApplication(ctx, func(app *db.Application) (bool, error) { return !orZero(app.RefreshedAt).Before(asked), nil })
}

// awaitApplication returns the call's application once done says so, or as it is after half a minute.
func (s *Server) awaitApplication(ctx context.Context, done func(*db.Application) (bool, error)) (*oas.Application, error) {
	const patience, longestPause = 30 * time.Second, 250 * time.Millisecond
	prompt(s.gitWork)
	waiting, cancel := context.WithTimeout(s.running, patience)
	defer cancel()
	for pause := 10 * time.Millisecond; waiting.Err() == nil; pause = min(2*pause, longestPause) {
		app, err := s.db.ApplicationFind(ctx, callOf(ctx).found.id)
		if err != nil {
			return nil, err
		}
		if finished, err := done(&app); err != nil {
			return nil, err
		} else if finished {
			break
		}
		time.Sleep(pause)
	}
	return s.calledApplication(ctx)
}

func newSync(app *db.Application, trigger string) db.ApplicationSyncCreateParams {
	return db.ApplicationSyncCreateParams{
		ID: newID(), ApplicationID: app.ID, Trigger: trigger, Actor: app.LastEditor, Generation: app.Generation, Prune: app.AutoPrune,
	}
}

// queueSync stores a sync of an application that is locked.
func (t *tx) queueSync(ctx context.Context, app *db.Application, sync db.ApplicationSyncCreateParams) error {
	if open, err := t.ApplicationSyncsOpen(ctx, app.ID); err != nil {
		return err
	} else if len(open) >= maxOpenSyncs {
		return apierr.TooManyRequests.New("%d syncs of this application are waiting, which is the limit: let them finish", maxOpenSyncs)
	}
	if err := t.ApplicationSyncsTrim(ctx, db.ApplicationSyncsTrimParams{ApplicationID: app.ID, Keep: keptSyncs - 1}); err != nil {
		return err
	}
	if err := t.ApplicationSyncCreate(ctx, sync); err != nil {
		return err
	}
	app.OperationPhase, app.OperationMessage = syncRunning, ""
	return t.reportApplication(ctx, app)
}
