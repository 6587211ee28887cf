package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/gitops"
	"github.com/ambient-fleet/ambient/sdk"
)

// finding is how far a comparison got.
type finding struct {
	commit  string
	report  gitops.Report
	managed []fleet.Record // nil unless something was applied
	err     error
	problem string // err, fit to be shown
}

// compare fetches a revision, or the application's own, and compares it with the destination as a user.
// Given a sync, it applies the difference too.
func (w *worker) compare(ctx context.Context, actor, revision string, sync *db.ApplicationSync) (found finding) {
	ctx, cancel := context.WithTimeout(ctx, passTime)
	defer cancel()
	ends, err := w.connect(ctx, actor)
	if err == nil {
		defer ends.destination.Close()
		ends.source.Revision = cmp.Or(revision, ends.source.Revision)
		err = w.reconcile(ctx, ends, sync, &found)
	}
	if found.err = err; err != nil {
		found.problem = gitops.Line(ends.remote.Redact(err.Error()))
	}
	for i := range found.report {
		found.report[i].Message = ends.remote.Redact(found.report[i].Message)
	}
	return found
}

func (w *worker) reconcile(ctx context.Context, ends ends, sync *db.ApplicationSync, found *finding) error {
	commit, err := ends.source.Fetch(ctx, w.server.Guard)
	if found.commit = commit.ID; err != nil {
		return err
	}
	survey, err := commit.Survey(ctx, path.Clean(w.app.SourcePath), ends.destination, ends.options)
	if err != nil {
		return err
	}
	err = w.write(ctx, func(t *tx, app *db.Application) (err error) {
		if err := checkNoStranger(ctx, t.Queries, app); err != nil { // one may have come during the fetch
			return err
		}
		if sync != nil {
			sync.Revision = commit.ID
			err = cmp.Or(t.claimObjects(ctx, app, survey.Claims()), t.saveSync(ctx, app, sync, 0))
		}
		if err == nil {
			survey.Rivals, err = t.rivalsOf(ctx, app)
		}
		return err
	})
	if err != nil {
		return err
	}
	if sync == nil {
		found.report = survey.Report()
	} else {
		found.report, found.managed = survey.Apply(ctx, sync.Prune, sync.PruneProject)
	}
	return nil
}

// ends are an application's source and destination, as one user may use them.
type ends struct {
	source      gitops.Source
	destination *sdk.Client
	remote      *gitops.Credential // nil if the destination is this server
	options     fleet.Options
}

// connect checks again all that the application's editor was checked for, with the rights that the actor has now.
func (w *worker) connect(ctx context.Context, actor string) (e ends, err error) {
	s, app := w.server, &w.app
	user := authn.Identity{Type: authn.User, Name: actor}
	grants, err := userGrants(ctx, s.db, s.policy, user)
	if err != nil {
		return e, err
	}
	admin := gitOpsAdmin(grants)
	if err := w.checkDestination(ctx, actor, admin); err != nil {
		return e, err
	}
	source, remote, err := namedCredentials(ctx, s.db, grants, app)
	if err != nil {
		return e, fmt.Errorf("as %s: %w", actor, err)
	}
	var sourceErr, remoteErr error
	e.source = sourceOf(app, nil)
	e.source.Credential, sourceErr = w.unseal(ctx, &source)
	e.remote, remoteErr = w.unseal(ctx, &remote)
	if e.options, err = w.options(ctx, admin); cmp.Or(sourceErr, remoteErr, err) != nil {
		return e, cmp.Or(sourceErr, remoteErr, err)
	}
	if app.DestinationAmbientURL != "" {
		e.destination, err = gitops.Remote{URL: app.DestinationAmbientURL, Credential: e.remote}.Dial(s.Guard)
		return e, err
	}
	user.Sync = &authn.Sync{
		ApplicationID: app.ID, ApplicationName: app.Name, Lease: app.Lease,
		Project: app.DestinationProject, CreateProject: admin && e.options.Sync.CreateProject,
	}
	e.destination, err = s.syncClient(user)
	return e, err
}

func lostItsProject(app *db.Application) bool {
	return app.AtProjectID != nil && *app.AtProjectID != app.DestinationProject
}

func (w *worker) checkDestination(ctx context.Context, actor string, admin bool) error {
	if !admin && (w.app.AtProjectID == nil || lostItsProject(&w.app)) {
		return fmt.Errorf("%s is not a gitops:admin, which it takes when the destination is remote, new or was deleted", actor)
	}
	return checkNoStranger(ctx, w.server.db, &w.app)
}

// checkNoStranger refuses a local project that the application was neither saved for nor created.
// A sync that creates one places the application there in the same transaction.
func checkNoStranger(ctx context.Context, queries *db.Queries, app *db.Application) error {
	if app.DestinationAmbientURL != "" || orZero(app.AtProjectID) == app.DestinationProject {
		return nil
	}
	if taken, err := queries.ProjectExists(ctx, app.DestinationProject); !taken {
		return err
	}
	story := "was created after this application, and not by it"
	if lostItsProject(app) {
		story = "was deleted, and another has its name"
	}
	return fmt.Errorf("project %s %s: set destination_project again to sync to that one", app.DestinationProject, story)
}

func (w *worker) unseal(ctx context.Context, credential *db.Credential) (*gitops.Credential, error) {
	if credential.ID == "" {
		return nil, nil
	}
	token, err := w.server.usableToken(ctx, credential)
	return withToken(credential, token), err
}

func (w *worker) options(ctx context.Context, admin bool) (fleet.Options, error) {
	sync, _ := fleet.ParseSyncOptions(w.app.SyncOptions) // they were checked when they were stored
	options := fleet.Options{Project: w.app.DestinationProject, Sync: &sync, Lookup: func(name string) (string, bool) {
		if !admin || !slices.Contains(w.server.GitOpsVariables, name) {
			return "", false
		}
		return os.LookupEnv(name)
	}}
	records, err := w.server.db.ApplicationObjects(ctx, w.app.ID)
	if err != nil {
		return options, err
	}
	return options, json.Unmarshal(records, &options.Sync.Managed)
}
