package handlers

import (
	"cmp"
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// kind is a Kind as permissions spell it.
type kind string

const (
	kindProject      kind = "project"
	kindAgent        kind = "agent"
	kindInboxMessage kind = "inbox_message"
	kindSession      kind = "session"
	kindUser         kind = "user"
	kindRole         kind = "role"
	kindRoleBinding  kind = "role_binding"
	kindCredential   kind = "credential"
	kindSettings     kind = "project_settings"
	kindAPIToken     kind = "api_token"
	kindApproval     kind = "approval"
	kindSchedule     kind = "scheduled_session"
	kindApplication  kind = "application"
)

var kindByParameter = map[string]kind{
	"project_id": kindProject, "agent_id": kindAgent, "session_id": kindSession, "user_id": kindUser, "role_id": kindRole,
	"binding_id": kindRoleBinding, "credential_id": kindCredential, "settings_id": kindSettings, "token_id": kindAPIToken,
	"sched_id": kindSchedule, "application_id": kindApplication, "approval_id": kindApproval,
}

// target is the object that a request names, in the request's words. The zero target is the platform.
type target struct {
	kind    kind
	key     string // an id or a name
	project string // the one in which an agent or a schedule is looked for
}

// stamped reports whether the rights stamp changes when the target would be found elsewhere, or not at all.
func (t target) stamped() bool {
	return t.kind == kindProject || t.kind == kindAgent || t.kind == kindSession
}

// located is a target that exists.
type located struct {
	kind kind
	id   string
	at   policy.Place
}

// locate finds a target, or fails with pgx.ErrNoRows.
func locate(ctx context.Context, queries *db.Queries, t target) (located, error) {
	switch t.kind {
	case kindProject:
		exists, err := queries.ProjectExists(ctx, t.key)
		if err == nil && !exists {
			err = pgx.ErrNoRows
		}
		return located{t.kind, t.key, policy.Place{Project: t.key}}, err
	case kindAgent:
		agent, err := queries.AgentFind(ctx, db.AgentFindParams{ProjectID: t.project, IDOrName: t.key})
		return located{t.kind, agent.ID, policy.Place{Project: agent.ProjectID, Agent: agent.ID}}, err
	case kindSession:
		session, err := queries.SessionHead(ctx, t.key)
		return located{t.kind, session.ID, placeOfHead(&session)}, err
	case kindUser:
		user, err := queries.UserFind(ctx, t.key)
		return located{t.kind, user.ID, policy.Place{User: user.Username}}, err
	case kindRole:
		role, err := queries.RoleFind(ctx, t.key)
		return located{kind: t.kind, id: role.ID}, err
	case kindRoleBinding:
		binding, err := queries.RoleBindingGet(ctx, t.key)
		return located{t.kind, binding.ID, placeOfBinding(&binding)}, err
	case kindCredential:
		credential, err := queries.CredentialFind(ctx, t.key)
		return located{t.kind, credential.ID, policy.Place{Credential: credential.ID}}, err
	case kindSettings:
		settings, err := queries.ProjectSettingsFind(ctx, t.key)
		return located{t.kind, settings.ID, policy.Place{Project: settings.ProjectID}}, err
	case kindApproval:
		approval, err := queries.ApprovalGet(ctx, t.key)
		return located{t.kind, approval.ID, sessionPlace(approval.ProjectID, approval.AgentID, approval.SessionID)}, err
	case kindSchedule:
		schedule, err := queries.ScheduledSessionFind(ctx, db.ScheduledSessionFindParams{ProjectID: t.project, Key: t.key})
		return located{t.kind, schedule.ID, placeOfSchedule(&schedule)}, err
	case kindApplication:
		application, err := queries.ApplicationFind(ctx, t.key)
		return located{t.kind, application.ID, policy.Place{Project: orZero(application.AtProjectID)}}, err
	case kindAPIToken:
		token, err := queries.APITokenFind(ctx, db.APITokenFindParams{Key: t.key, UserID: callOf(ctx).caller.Name})
		return located{t.kind, token.ID, policy.Place{User: token.UserID}}, err
	}
	return located{}, nil
}

func sessionPlace(project string, agent *string, id string) policy.Place {
	return policy.Place{Project: project, Agent: orZero(agent), Session: id}
}

func placeOfHead(session *db.SessionHeadRow) policy.Place {
	return sessionPlace(session.ProjectID, session.AgentID, session.ID)
}

// visibleTo reports whether the caller may know that the object exists.
func (l located) visibleTo(grants *policy.Grants) bool {
	switch l.kind {
	case "", kindRole:
		return true
	case kindProject:
		return grants.Touch(l.id)
	case kindApproval:
		return grants.Allow("session_message:list", l.at)
	case kindSchedule:
		return grants.Allow("agent:read", l.at)
	}
	return grants.Allow(string(l.kind)+":read", l.at)
}

func (t target) notFound() *apierr.Error {
	if t.kind == kindAgent && t.project != "" {
		return apierr.NotFound.New("project %.64q has no agent %.64q, or none that you may see", t.project, t.key)
	}
	return notFound(strings.ReplaceAll(cmp.Or(string(t.kind), "object"), "_", " "), t.key)
}

func notFound(kind, id string) *apierr.Error {
	return apierr.NotFound.New("there is no %s %.64q, or none that you may see", kind, id)
}
