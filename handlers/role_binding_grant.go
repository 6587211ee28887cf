package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// grant stores a binding that is as the request gave it, if the caller may make it.
func (t *tx) grant(ctx context.Context, b *db.RoleBinding) (*oas.RoleBinding, error) {
	role, err := t.findRole(ctx, "role_id", b.RoleID)
	if err != nil {
		return nil, err
	}
	b.RoleID, b.RoleName = role.ID, role.Name
	if err := checkKeys(b); err != nil {
		return nil, err
	}
	at, err := t.resolveKeys(ctx, b)
	if err != nil {
		return nil, err
	}
	if b.UserID == nil {
		err = checkCredentialUse(ctx, ruleOf(&role), at)
	} else if err = checkGrant(ctx, ruleOf(&role), at); err == nil {
		err = t.resolveUser(ctx, b.UserID)
	}
	if err != nil {
		return nil, err
	}

	saved, err := t.RoleBindingSave(ctx, db.RoleBindingSaveParams(*b))
	if violates(err, "role_bindings_unique") {
		return nil, apierr.Conflict.New("%s exists already", describeBinding(b))
	} else if err != nil {
		return nil, err
	}
	if b.UserID == nil {
		if err := t.checkIntegration(ctx, at.Credential); err != nil {
			return nil, err
		}
		if rival, err := t.CredentialRival(ctx, b.ID); err == nil {
			return nil, apierr.Conflict.New("another credential of that provider is bound there: first delete role binding %s", rival)
		} else if !errors.Is(err, pgx.ErrNoRows) {
			return nil, err
		}
	}
	t.about(kindRoleBinding, b.ID)
	t.event.ProjectID, t.event.Detail = cmp.Or(at.Project, t.event.ProjectID), describeBinding(b)
	return new(rows.RoleBinding(&saved)), nil
}

func checkGrant(ctx context.Context, role policy.Role, at policy.Place) error {
	switch {
	case !callOf(ctx).grants.MayGrant(role, at):
		return errForbidden
	case role.GlobalOnly && at != policy.Place{}:
		return apierr.Invalid.New("%s can be given only with scope global", role.Name)
	}
	return nil
}

func checkCredentialUse(ctx context.Context, role policy.Role, at policy.Place) error {
	switch {
	case role.Internal || !callOf(ctx).grants.MayBind(at.Credential, at.Project):
		return errForbidden
	case role.Name != policy.RoleCredentialViewer:
		return apierr.Invalid.New("user_id is required, unless role_id is %s and the binding lets sessions use the credential", policy.RoleCredentialViewer)
	}
	return nil
}

func (t *tx) checkIntegration(ctx context.Context, id string) error {
	credential, err := t.CredentialFind(ctx, id)
	if err == nil && t.config.NoIntegrations != "" && slices.Contains(wire.Integrations, credential.Provider) {
		return apierr.Conflict.New("%s", t.config.NoIntegrations)
	}
	return err
}

func (t *tx) findRole(ctx context.Context, field, key string) (db.Role, error) {
	role, err := t.RoleFind(ctx, key)
	if errors.Is(err, pgx.ErrNoRows) {
		return role, apierr.Invalid.New("%s: there is no role %.64q; acpctl get roles lists them", field, key)
	}
	return role, err
}

// checkKeys refuses keys that the scope has no use for, since their sender would expect them to narrow the binding.
func checkKeys(b *db.RoleBinding) error {
	scope, forSessions := policy.Scope(b.Scope), b.UserID == nil
	inProject := scope != policy.Global && (scope != policy.Credential || forSessions)
	for _, key := range []struct {
		name    policy.Scope
		value   *string
		allowed bool
	}{
		{policy.Project, b.ProjectID, inProject},
		{policy.Agent, b.AgentID, inProject && scope != policy.Project},
		{policy.Session, b.SessionID, inProject && scope != policy.Project && scope != policy.Agent},
		{policy.Credential, b.CredentialID, scope == policy.Credential},
	} {
		if key.value == nil && key.name == scope {
			return apierr.Invalid.New("%s_id is required with scope %[1]s", scope)
		} else if key.value != nil && !key.allowed {
			return apierr.Invalid.New("%s_id must be empty in this binding of scope %s", key.name, scope)
		}
	}
	switch {
	case forSessions && scope != policy.Credential:
		return apierr.Invalid.New("user_id is required with scope %s", scope)
	case forSessions && b.AgentID != nil && b.ProjectID == nil:
		return apierr.Invalid.New("project_id is required to bind a credential to an agent")
	}
	return nil
}

// resolveKeys turns a binding's keys into ids of objects that the caller may see, and returns where it lies.
func (t *tx) resolveKeys(ctx context.Context, b *db.RoleBinding) (at policy.Place, err error) {
	var which target
	switch project := orZero(b.ProjectID); {
	case b.SessionID != nil:
		which = target{kind: kindSession, key: *b.SessionID}
	case b.AgentID != nil:
		which = target{kind: kindAgent, key: *b.AgentID, project: project}
		if _, err := locate(ctx, t.Queries, target{kind: kindAgent, key: which.key}); err == nil {
			which.project = "" // it is an id, so the wrong project can be told from a missing agent
		}
	case b.ProjectID != nil:
		which = target{kind: kindProject, key: project}
	}
	found, err := t.visible(ctx, which)
	if err != nil {
		return at, err
	}
	at = found.at
	if b.ProjectID != nil && *b.ProjectID != at.Project || b.AgentID != nil && b.SessionID != nil && *b.AgentID != at.Agent {
		return at, apierr.Invalid.New("project_id and agent_id must be those of the %s, which is in project %q", found.kind, at.Project)
	}
	if b.CredentialID != nil {
		credential, err := t.visible(ctx, target{kind: kindCredential, key: *b.CredentialID})
		if err != nil {
			return at, err
		}
		at.Credential, found = credential.id, cmp.Or(found, credential)
	}
	callOf(ctx).found = cmp.Or(found, callOf(ctx).found) // for the audit of a refusal

	b.AtProjectID, b.AtAgentID = orNil(at.Project), orNil(at.Agent)
	b.ProjectID, b.AgentID, b.CredentialID = nil, nil, orNil(at.Credential)
	if found.kind == kindProject || b.UserID == nil {
		b.ProjectID = b.AtProjectID
	}
	if found.kind == kindAgent {
		b.AgentID = b.AtAgentID
	}
	if at.Project != "" {
		_, _, err = t.lockForStart(ctx, at) // so that it cannot be deleted without this binding
	}
	return at, err
}

// resolveUser accepts a user's id for its username. A name that is not known yet may sign in later.
func (t *tx) resolveUser(ctx context.Context, key *string) error {
	if err := authn.CheckUsername(*key); err != nil {
		return apierr.Invalid.New("user_id: %v", err)
	}
	user, err := t.UserFind(ctx, *key)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	*key = user.Username
	return err
}

func describeBinding(b *db.RoleBinding) string {
	place := "everywhere"
	switch {
	case b.SessionID != nil:
		place = "on session " + *b.SessionID
	case b.AgentID != nil:
		place = "on agent " + *b.AgentID
	case b.ProjectID != nil:
		place = "on project " + *b.ProjectID
	case b.UserID != nil && b.CredentialID != nil:
		place = "on credential " + *b.CredentialID
	}
	if b.UserID == nil {
		return fmt.Sprintf("the use of credential %s %s", *b.CredentialID, place)
	}
	return fmt.Sprintf("%s for %s %s", b.RoleName, *b.UserID, place)
}

// checkAssignee treats a session's new assignee as a grant, of the rights that an assignee gets.
func checkAssignee(ctx context.Context, session *db.Session) error {
	if session.AssignedUserID == "" {
		return nil
	}
	if err := authn.CheckUsername(session.AssignedUserID); err != nil {
		return apierr.Invalid.New("assigned_user_id: %v", err)
	}
	if !callOf(ctx).grants.AllowAll(policy.BuiltIn[policy.RoleAssignee].Permissions, placeOfSession(session)) {
		return errForbidden
	}
	return nil
}
