package handlers

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/gitops"
)

// placeApplication puts an application in its destination project or at the platform, if the caller may have it there.
func (t *tx) placeApplication(ctx context.Context, app, before *db.Application) error {
	if app.AtProjectID = nil; app.DestinationAmbientURL == "" {
		if project, err := t.ProjectHold(ctx, app.DestinationProject); err == nil {
			app.AtProjectID = &project.ID
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
	}
	if sameDestination(app, before) || callOf(ctx).grants.Allow("application:create", policy.Place{Project: orZero(app.AtProjectID)}) {
		return nil
	}
	return apierr.Forbidden.New("destination_project must be a project that you own: any other, a new one or a remote one takes the role gitops:admin")
}

var projectName = regexp.MustCompile(`^[a-z][a-z0-9-]*[a-z0-9]$`)

// checkApplication refuses what could never sync, and gives credentials and the destination the spelling that is stored.
func (t *tx) checkApplication(ctx context.Context, app *db.Application) error {
	if _, err := fleet.ParseSyncOptions(app.SyncOptions); err != nil {
		return apierr.Invalid.New("sync_options %v", err)
	}
	if err := fleet.CheckSourcePath(app.SourcePath); err != nil {
		return apierr.Invalid.New("source_path %v", err)
	}
	if !projectName.MatchString(app.DestinationProject) {
		return apierr.Invalid.New("destination_project must be a project's name: lowercase letters, digits and inner hyphens")
	}
	source, remote, err := namedCredentials(ctx, t.Queries, callOf(ctx).grants, app)
	if err != nil {
		return err
	}
	app.SourceCredentialID, app.CredentialID = orNil(source.ID), orNil(remote.ID)
	err = sourceOf(app, withToken(&source, "")).Check(t.config.Guard)
	switch {
	case err == nil && app.DestinationAmbientURL != "":
		app.DestinationAmbientURL, err = gitops.Remote{URL: app.DestinationAmbientURL, Credential: withToken(&remote, "")}.Check(t.config.Guard)
	case err == nil && app.CredentialID != nil:
		return apierr.Invalid.New("credential_id is for destination_ambient_url: set both or neither, and name a repository's credential in source_credential_id")
	}
	if err != nil {
		return apierr.Invalid.New("%v", err)
	}
	return nil
}

func sourceOf(app *db.Application, credential *gitops.Credential) gitops.Source {
	return gitops.Source{URL: app.SourceRepoURL, Revision: app.SourceTargetRevision, KnownHosts: app.SourceKnownHosts, Credential: credential}
}

func withToken(credential *db.Credential, token string) *gitops.Credential {
	if credential.ID == "" {
		return nil
	}
	return &gitops.Credential{Provider: credential.Provider, URL: credential.URL, Token: token}
}

// namedCredentials returns an application's credentials, if the user owns them. One that it does not name has no ID.
func namedCredentials(ctx context.Context, queries *db.Queries, user *policy.Grants, app *db.Application) (source, remote db.Credential, err error) {
	owned := func(field string, key *string) (db.Credential, error) {
		if key == nil {
			return db.Credential{}, nil
		}
		credential, err := queries.CredentialFind(ctx, *key)
		switch at := (policy.Place{Credential: credential.ID}); {
		case errors.Is(err, pgx.ErrNoRows), err == nil && !user.Allow("credential:read", at):
			err = apierr.NotFound.New("%s: %v: name one of your own", field, notFound("credential", *key))
		case err == nil && !user.OwnsCredential(credential.ID):
			err = apierr.Forbidden.New("%s: only an owner of credential %q may sync with it: name one of your own", field, credential.Name)
		}
		return credential, err
	}
	source, sourceErr := owned("source_credential_id", app.SourceCredentialID)
	remote, remoteErr := owned("credential_id", app.CredentialID)
	return source, remote, cmp.Or(sourceErr, remoteErr)
}
