package handlers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// grantsOf reads what a caller may do now.
func (s *Server) grantsOf(ctx context.Context, known *memo, caller authn.Identity) (*policy.Grants, error) {
	switch caller.Type {
	case authn.User:
		return s.rememberedGrants(ctx, known, caller)
	case authn.ControlPlane:
		return s.policy.Grants(policy.Bind(policy.RoleControlPlane, policy.Global, policy.Place{})), nil
	case authn.Runner, authn.Sidecar, authn.Gateway:
		return s.sessionGrants(ctx, known, caller)
	}
	return nil, apierr.Unauthenticated.New("the token is of a kind that this server does not know")
}

func (s *Server) rememberedGrants(ctx context.Context, known *memo, user authn.Identity) (*policy.Grants, error) {
	type grantsOf struct{ user, groups string }
	question := grantsOf{user: user.Name}
	if user.Profile != nil {
		question.groups = fmt.Sprintf("%q", user.Profile.Groups)
	}
	if user.Sync != nil {
		known = nil
	}
	return remember(known, question, func() (*policy.Grants, error) { return userGrants(ctx, s.db, s.policy, user) })
}

func userGrants(ctx context.Context, queries *db.Queries, rules *policy.Policy, user authn.Identity) (*policy.Grants, error) {
	var groups []string // nil means those of the last sign-in
	if user.Profile != nil {
		groups = append([]string{}, user.Profile.Groups...)
	}
	stored, err := queries.RoleBindingsOf(ctx, db.RoleBindingsOfParams{Username: user.Name, Groups: groups})
	if err != nil {
		return nil, err
	}
	bindings := make([]policy.Binding, 0, len(stored)+1)
	for _, row := range stored {
		at := policy.Place{Project: row.ProjectID, Agent: row.AgentID, Session: row.SessionID, Credential: row.CredentialID}
		binding := policy.Binding{ID: row.ID, Group: row.GroupName, Role: row.RoleName, Permissions: row.Permissions, Scope: policy.Scope(row.Scope), Place: at}
		if row.RoleName == "" {
			binding = policy.Bind(policy.RoleAssignee, policy.Session, at)
		}
		credentials, err := credentialsSeenThrough(ctx, queries, rules, binding)
		if err != nil {
			return nil, err
		}
		bindings = append(append(bindings, binding), credentials...)
	}
	if user.Sync != nil {
		return syncGrants(ctx, queries, rules, user.Sync, bindings)
	}
	return rules.Grants(append(bindings, policy.Bind(policy.RoleSelf, policy.User, policy.Place{User: user.Name}))...), nil
}

func (t *tx) grantsOfUser(ctx context.Context, username string) (*policy.Grants, error) {
	return userGrants(ctx, t.Queries, t.policy, authn.Identity{Type: authn.User, Name: username})
}

// credentialsSeenThrough lets whoever may read credentials in a project read those that are bound there.
func credentialsSeenThrough(ctx context.Context, queries *db.Queries, rules *policy.Policy, binding policy.Binding) (seen []policy.Binding, err error) {
	const read = "credential:read"
	if binding.Scope != policy.Project || !rules.Permits(binding.Permissions, read) {
		return nil, nil
	}
	ids, err := queries.CredentialsBoundIn(ctx, binding.Place.Project)
	for _, id := range ids {
		binding.Scope, binding.Place, binding.Permissions = policy.Credential, policy.Place{Credential: id}, []string{read}
		seen = append(seen, binding)
	}
	return seen, err
}

// sessionGrants are a runner's or a sidecar's. They last while the runner is its session's, and
// never exceed what the session's creator may do.
func (s *Server) sessionGrants(ctx context.Context, known *memo, caller authn.Identity) (*policy.Grants, error) {
	session, err := s.db.SessionHead(ctx, caller.Name)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && session.RunnerID != caller.RunnerID {
		return nil, apierr.Unauthenticated.New("this runner was replaced, or its session has ended")
	} else if err != nil {
		return nil, err
	}
	creator, err := s.rememberedGrants(ctx, known, authn.Identity{Type: authn.User, Name: session.CreatedByUserID})
	if err != nil {
		return nil, err
	}
	at := placeOfHead(&session)
	if caller.Type != authn.Runner {
		return s.sidecarGrants(ctx, caller, at, creator)
	}
	bindings := []policy.Binding{policy.Bind(policy.RoleRunner, policy.Session, at), policy.Bind(policy.RolePeer, policy.Project, policy.Place{Project: at.Project})}
	if at.Agent != "" {
		// Bound on the agent, the whole role would reach the agent's other sessions.
		onAgent := policy.Bind(policy.RoleRunner, policy.Agent, policy.Place{Project: at.Project, Agent: at.Agent})
		onAgent.Permissions = slices.DeleteFunc(slices.Clone(onAgent.Permissions), func(p string) bool { return strings.HasPrefix(p, "session") })
		bindings = append(bindings, onAgent)
	}
	return s.policy.Grants(bindings...).Within(creator), nil
}

// sidecarGrants reach one credential, for as long as the session gets it.
func (s *Server) sidecarGrants(ctx context.Context, caller authn.Identity, at policy.Place, creator *policy.Grants) (*policy.Grants, error) {
	var bindings []policy.Binding
	if caller.Type == authn.Gateway { // what was spent counts, whatever has become of the creator
		bindings = append(bindings, policy.Bind(policy.RoleGateway, policy.Session, at))
	} else {
		bindings = append(bindings, policy.Bind(policy.RoleSidecar, policy.Session, at))
	}
	if caller.CredentialID != "" && creator.Allow("session_message:create", at) {
		if gets, err := s.sessionGets(ctx, at, caller.CredentialID); err != nil {
			return nil, err
		} else if gets {
			bindings = append(bindings, policy.Bind(policy.RoleTokenReader, policy.Credential, policy.Place{Credential: caller.CredentialID}))
		}
	}
	return s.policy.Grants(bindings...), nil
}
