package handlers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/internal/gitops"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// The types of an application's conditions. Each is there only while it is true.
const (
	conditionSyncError       = "SyncError"
	conditionComparisonError = "ComparisonError"
	conditionConflict        = "Conflict"
)

// setCondition gives the condition a message, or with none takes it away.
func setCondition(app *db.Application, conditionType, message string) {
	condition := wire.Conditions(app.Conditions).Find(conditionType)
	if condition.Type == "" {
		condition = wire.Condition{Type: conditionType, Status: "True", LastTransitionTime: time.Now().UTC()}
	}
	app.Conditions = slices.DeleteFunc(app.Conditions, func(c wire.Condition) bool { return c.Type == conditionType })
	if condition.Message = message; message != "" {
		app.Conditions = append(app.Conditions, condition)
	}
}

// assess sets the status to what a comparison found. With a problem, there was no comparison.
func assess(app *db.Application, at time.Time, report gitops.Report, problem string) {
	if app.SyncStatus, app.HealthStatus = report.Status(); problem != "" {
		app.SyncStatus, app.HealthStatus = gitops.Unknown, gitops.Unknown
	}
	app.RefreshedAt = &at
	app.ResourceStatus, _ = json.Marshal(append(gitops.Report{}, report...)) // it is all strings
	setCondition(app, conditionComparisonError, problem)
	setCondition(app, conditionConflict, report.Conflict())
}

// reportApplication stores the status of an application that is locked.
func (t *tx) reportApplication(ctx context.Context, app *db.Application) error {
	return t.ApplicationReport(ctx, db.ApplicationReportParams{
		ID: app.ID, SyncStatus: app.SyncStatus, HealthStatus: app.HealthStatus, SyncRevision: app.SyncRevision,
		OperationPhase: app.OperationPhase, OperationMessage: app.OperationMessage, ResourceStatus: app.ResourceStatus,
		Conditions: app.Conditions, LastSyncedAt: app.LastSyncedAt, RefreshedAt: app.RefreshedAt,
		FollowedRevision: app.FollowedRevision, FollowedGeneration: app.FollowedGeneration, DueAt: app.DueAt,
	})
}

// saveSync stores a sync, and shows it as the application's operation. One that is Running is due again after the pause.
func (t *tx) saveSync(ctx context.Context, app *db.Application, sync *db.ApplicationSync, pause time.Duration) error {
	err := t.ApplicationSyncSave(ctx, db.ApplicationSyncSaveParams{
		ID: sync.ID, Revision: sync.Revision, Attempts: sync.Attempts, Phase: sync.Phase, Message: sync.Message, RetrySeconds: pause.Seconds(),
	})
	if err != nil {
		return err
	}
	open, err := t.ApplicationSyncsOpen(ctx, app.ID)
	if err != nil {
		return err
	}
	if app.OperationPhase, app.OperationMessage = sync.Phase, sync.Message; len(open) > 0 {
		app.OperationPhase = syncRunning
	}
	return t.reportApplication(ctx, app)
}

func (t *tx) succeedSync(ctx context.Context, app *db.Application, sync *db.ApplicationSync, summary string) error {
	sync.Phase, sync.Message = syncSucceeded, summary
	app.SyncRevision, app.LastSyncedAt = sync.Revision, new(time.Now())
	setCondition(app, conditionSyncError, "")
	return t.saveSync(ctx, app, sync, 0)
}

// failSync is the one place where a sync is recorded as failed for good.
func (t *tx) failSync(ctx context.Context, app *db.Application, sync *db.ApplicationSync, reason string) error {
	sync.Phase, sync.Message = syncFailed, reason
	setCondition(app, conditionSyncError, reason)
	return errors.Join(t.saveSync(ctx, app, sync, 0), t.notify(ctx, db.NotificationCreateParams{
		ProjectID: orZero(app.AtProjectID), Event: eventSyncFailed, ObjectID: app.ID, Text: "The sync of application " + app.Name + " failed. " + firstLine(reason),
	}))
}

// withdrawSync ends a sync that a user's later request has made pointless, which is nothing to alarm anyone with.
func (t *tx) withdrawSync(ctx context.Context, app *db.Application, sync *db.ApplicationSync, reason string) error {
	sync.Phase, sync.Message = syncFailed, reason
	return t.saveSync(ctx, app, sync, 0)
}
