package handlers

import (
	"cmp"
	"context"
	"reflect"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/internal/gitops"
)

const (
	defaultRevision   = "main"
	defaultRetryLimit = 3
)

var applications = listing[db.Application, oas.Application]{
	kind: "Application", table: "applications", order: "name", show: showApplication,
	scopes: map[policy.Scope]string{policy.Project: "at_project_id"},
	derived: search.Columns{
		"health_status": {SQL: "(CASE operation_phase WHEN 'Running' THEN 'Progressing' ELSE health_status END)", Type: search.Text},
	},
}

func showApplication(app *db.Application) oas.Application {
	shown := rows.Application(app)
	shown.RetryLimit.SetTo(app.RetryLimit) // zero is not its default
	if app.OperationPhase == syncRunning {
		shown.HealthStatus = gitops.Progressing
	}
	return shown
}

// ListApplications lists applications by name.
func (s *Server) ListApplications(ctx context.Context, _ oas.ListApplicationsParams) (*oas.ApplicationList, error) {
	page, err := applications.list(ctx, s)
	return (*oas.ApplicationList)(page), err
}

// GetApplication returns an application.
func (s *Server) GetApplication(ctx context.Context, _ oas.GetApplicationParams) (*oas.Application, error) {
	return s.calledApplication(ctx)
}

func (s *Server) calledApplication(ctx context.Context) (*oas.Application, error) {
	app, err := s.db.ApplicationFind(ctx, callOf(ctx).found.id)
	return new(showApplication(&app)), err
}

// CreateApplication creates an application, whose first refresh is due at once.
func (s *Server) CreateApplication(ctx context.Context, req *oas.ApplicationCreate) (*oas.Application, error) {
	defer prompt(s.gitWork)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Application, error) {
		app := rows.NewApplication(newID())
		rows.ApplyApplicationCreate(&app, req)
		app.RetryLimit = req.RetryLimit.Or(defaultRetryLimit)
		err := t.saveApplication(ctx, &app, &db.Application{})
		return new(showApplication(&app)), err
	})
}

// UpdateApplication changes the fields that the request holds. Existing clients also ask for a sync
// or a refresh with it, which is no edit.
func (s *Server) UpdateApplication(ctx context.Context, req *oas.ApplicationPatch, _ oas.UpdateApplicationParams) (*oas.Application, error) {
	edit := *req
	edit.OperationPhase, edit.SyncStatus = oas.OptString{}, oas.OptString{}
	defer prompt(s.gitWork)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Application, error) {
		app, err := t.lockApplication(ctx)
		if err = cmp.Or(err, checkMatch(ctx, app.UpdatedAt)); err == nil && !reflect.ValueOf(edit).IsZero() {
			err = t.editApplication(ctx, &app, &edit)
		}
		if err == nil && req.SyncStatus.Value == gitops.Unknown {
			app.SyncStatus = gitops.Unknown
			if app.DueAt, err = t.ApplicationHasten(ctx, app.ID); err == nil {
				err = t.reportApplication(ctx, &app)
			}
		}
		if err == nil && req.OperationPhase.Value == syncRunning {
			err = t.queueSync(ctx, &app, newSync(&app, triggerManual))
		}
		return new(showApplication(&app)), err
	})
}

// lockApplication returns the call's application, and decides again, since it may have moved.
func (t *tx) lockApplication(ctx context.Context) (db.Application, error) {
	c := callOf(ctx)
	app, err := t.ApplicationLock(ctx, c.found.id)
	if err != nil {
		return app, err
	}
	c.found.at.Project = orZero(app.AtProjectID)
	return app, c.decide()
}

func (t *tx) editApplication(ctx context.Context, app *db.Application, edit *oas.ApplicationPatch) error {
	before := *app
	if rows.ApplyApplicationPatch(app, edit); edit.RetryLimit.Null {
		app.RetryLimit = defaultRetryLimit
	}
	if err := changeKeys(edit, app.Labels, app.Annotations); err != nil {
		return err
	}
	return t.saveApplication(ctx, app, &before)
}

func sameDestination(a, b *db.Application) bool {
	return a.DestinationAmbientURL == b.DestinationAmbientURL && a.DestinationProject == b.DestinationProject
}

func sameSource(a, b *db.Application) bool {
	return a.SourceRepoURL == b.SourceRepoURL && a.SourceTargetRevision == b.SourceTargetRevision && a.SourcePath == b.SourcePath
}

// saveApplication makes the caller the application's last editor.
func (t *tx) saveApplication(ctx context.Context, app, before *db.Application) (err error) {
	app.SourceTargetRevision, app.LastEditor = cmp.Or(app.SourceTargetRevision, defaultRevision), callOf(ctx).caller.Name
	if err := t.placeApplication(ctx, app, before); err != nil {
		return err
	}
	if err := t.checkApplication(ctx, app); err != nil {
		return err
	}
	if !sameDestination(app, before) {
		if err := t.ApplicationObjectsRelease(ctx, app.ID); err != nil {
			return err
		}
	}
	if !sameDestination(app, before) || !sameSource(app, before) {
		app.FollowedRevision = ""
	}
	t.about(kindApplication, app.ID)
	t.event.ProjectID = cmp.Or(t.event.ProjectID, orZero(app.AtProjectID))
	name := app.Name
	*app, err = t.ApplicationSave(ctx, db.ApplicationSaveParams{
		ID: app.ID, Name: name, SourceRepoURL: app.SourceRepoURL, SourceTargetRevision: app.SourceTargetRevision,
		SourcePath: app.SourcePath, SourceCredentialID: app.SourceCredentialID, SourceKnownHosts: app.SourceKnownHosts,
		DestinationAmbientURL: app.DestinationAmbientURL, DestinationProject: app.DestinationProject, CredentialID: app.CredentialID,
		AtProjectID: app.AtProjectID, AutoSync: app.AutoSync, AutoPrune: app.AutoPrune, SelfHeal: app.SelfHeal,
		SyncOptions: app.SyncOptions, RetryLimit: app.RetryLimit, Labels: app.Labels, Annotations: app.Annotations,
		LastEditor: app.LastEditor, FollowedRevision: app.FollowedRevision,
	})
	if violates(err, "applications_name") {
		return apierr.Conflict.New("an application named %q exists already: choose another name", name)
	}
	return err
}

// DeleteApplication deletes an application, and leaves what it managed for another to claim.
func (s *Server) DeleteApplication(ctx context.Context, _ oas.DeleteApplicationParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		app, err := t.lockApplication(ctx)
		if err != nil {
			return err
		}
		return cmp.Or(t.ApplicationDelete(ctx, app.ID), t.ApplicationObjectsRelease(ctx, app.ID))
	})
}
