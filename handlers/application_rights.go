package handlers

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/sdk"
)

// syncKey finds a sync's identity in the context of its request, where nothing from the network can put one.
type syncKey struct{}

// syncClient returns a client whose calls take the same road as any other.
func (s *Server) syncClient(syncing authn.Identity) (*sdk.Client, error) {
	api := s.Handler(false)
	return sdk.New(sdk.Config{URL: "http://ambient", Transport: inProcess{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		api.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), syncKey{}, syncing)))
	})}})
}

func gitOpsAdmin(user *policy.Grants) bool { return user.Allow("application:create", policy.Place{}) }

// syncGrants cuts a user's bindings down to what a commit may do with them: own the destination project,
// read credentials, and own those that the application created.
func syncGrants(ctx context.Context, queries *db.Queries, rules *policy.Policy, sync *authn.Sync, held []policy.Binding) (*policy.Grants, error) {
	created, err := queries.ApplicationOwnCredentials(ctx, db.ApplicationOwnCredentialsParams{ID: sync.ApplicationID, Lease: sync.Lease})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, apierr.Unauthenticated.New("the application was deleted, or another server has taken it over")
	} else if err != nil {
		return nil, err
	}
	owner := policy.Bind(policy.RoleProjectOwner, policy.Project, policy.Place{Project: sync.Project})
	if gitOpsAdmin(rules.Grants(held...)) {
		held = append(held, owner)
	}
	bindings := []policy.Binding{owner}
	for _, id := range created {
		bindings = append(bindings, policy.Bind(policy.RoleCredentialOwner, policy.Credential, policy.Place{Credential: id}))
	}
	for _, binding := range held {
		if rules.Permits(binding.Permissions, "credential:read") {
			bindings = append(bindings, policy.Bind(policy.RoleCredentialViewer, binding.Scope, binding.Place))
		}
	}
	return rules.Grants(bindings...).Within(rules.Grants(held...)), nil
}

// beyondSync reports whether an operation is closed to every sync. Its grants hold an owner's rights
// over applications only so that git can name a co-owner.
func (c *call) beyondSync() bool {
	if c.rule.On == permissions.SignedIn {
		return !c.rule.Reads && !slices.Contains([]string{"createProject", "createCredential", "createRoleBinding"}, c.operation)
	}
	return strings.HasPrefix(c.rule.Needs, "application:")
}

// noteSyncedProject lets a sync create its destination and no other project, and puts the application there.
func (t *tx) noteSyncedProject(ctx context.Context, name string) error {
	sync := callOf(ctx).caller.Sync
	if sync == nil {
		return nil
	} else if !sync.CreateProject || name != sync.Project {
		return apierr.Forbidden.New("an application creates only its destination_project, with CreateProject=true and as a gitops:admin")
	}
	return t.ApplicationPlace(ctx, db.ApplicationPlaceParams{ID: sync.ApplicationID, Project: name})
}

func (t *tx) noteSyncedCredential(ctx context.Context, id string) error {
	if sync := callOf(ctx).caller.Sync; sync != nil {
		return t.ApplicationCredentialAdd(ctx, db.ApplicationCredentialAddParams{ApplicationID: sync.ApplicationID, CredentialID: id})
	}
	return nil
}

// namingApplication adds to an audit event's detail which application made the call, if one did.
func (c *call) namingApplication(detail string) string {
	if c.caller.Sync == nil {
		return detail
	}
	return strings.TrimSuffix("by application "+c.caller.Sync.ApplicationName+": "+detail, ": ")
}
