package handlers

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

var sessions = listing[db.Session, oas.Session]{
	kind: "Session", table: "sessions", tally: "session_tally", order: "created_at DESC, id",
	scopes:  map[policy.Scope]string{policy.Project: "project_id", policy.Agent: "agent_id", policy.Session: "id"},
	derived: search.Columns{"kube_cr_name": {SQL: "id", Type: search.Text}, "llm_temperature": shownTemperature},
}

func showSession(session *db.Session) oas.Session {
	shown := rows.Session(session)
	shown.KubeCrName, shown.CostUsd.Value = session.ID, roundCost(session.CostUSD)
	shown.LlmTemperatureSet.SetTo(shown.LlmTemperature.Set)
	shown.LlmTemperature.SetTo(shown.LlmTemperature.Or(defaultTemperature))
	return shown
}

func placeOfSession(session *db.Session) policy.Place {
	return sessionPlace(session.ProjectID, session.AgentID, session.ID)
}

// GetSession returns a session.
func (s *Server) GetSession(ctx context.Context, params oas.GetSessionParams) (*oas.Session, error) {
	session, err := s.db.SessionGet(ctx, params.SessionID)
	return new(showSession(&session)), err
}

// CreateSession creates a session, and starts it unless told not to.
func (s *Server) CreateSession(ctx context.Context, req *oas.SessionCreate, _ oas.CreateSessionParams) (*oas.Session, error) {
	c := callOf(ctx)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Session, error) {
		at := c.found.at
		if req.AgentID.Value != "" {
			found, err := t.findAgent(ctx, "agent_id", at.Project, req.AgentID.Value)
			if err != nil {
				return nil, err
			}
			if at.Agent = found.ID; !c.grants.Allow("agent:start", at) {
				return nil, errForbidden
			}
		}
		project, agent, err := t.lockForStart(ctx, at)
		if err != nil {
			return nil, err
		}
		session := newSession(&project, agent, byCaller(ctx))
		agentID := session.AgentID
		rows.ApplySessionCreate(&session, req)
		session.ProjectID, session.AgentID = at.Project, agentID
		_, err = t.createSession(ctx, &project, agent, &session, req.Start.Or(true))
		return new(showSession(&session)), err
	})
}

// createSession is storeSession for a caller who can be told that a budget is used up.
func (t *tx) createSession(ctx context.Context, project *db.Project, agent *db.Agent, session *db.Session, start bool) (string, error) {
	text, err := t.storeSession(ctx, project, agent, session, start)
	if err == nil && start {
		err = t.refuseOverBudget(ctx, session)
	}
	return text, err
}

// storeSession stores a session with its start context, which it returns, as the first message.
// The agent, if there is one, must be locked.
func (t *tx) storeSession(ctx context.Context, project *db.Project, agent *db.Agent, session *db.Session, start bool) (string, error) {
	if start && agent != nil && agent.CurrentSessionID != nil {
		return "", errAgentBusy(agent)
	}
	if err := cmp.Or(checkSession(session), checkAssignee(ctx, session), t.checkParentSession(ctx, session), t.assignPayers(ctx, project, session)); err != nil {
		return "", err
	}
	session.Phase, session.Conditions = string(oas.PhasePending), phaseReason(oas.PhasePending)
	if !start {
		session.Phase = string(oas.PhaseStopped)
		session.Conditions = wire.Ready(false, "NotStarted", "It was created without being started.")
	} else if err := t.hold(ctx, session); err != nil {
		return "", err
	}
	if err := t.saveSession(ctx, session, streams.Created); err != nil {
		return "", err
	}
	if err := t.noteEvent(ctx, session); err != nil {
		return "", err
	}
	if agent != nil && start {
		if err := t.AgentSetCurrentSession(ctx, db.AgentSetCurrentSessionParams{ID: agent.ID, SessionID: &session.ID}); err != nil {
			return "", err
		}
	}
	gathered, err := gatherStartContext(ctx, t.Queries, project, agent, session.Prompt, session.Hops == 0)
	text := gathered.String()
	if err != nil || text == "" {
		return "", err
	}
	if err := t.InboxDrain(ctx, db.InboxDrainParams{SessionID: &session.ID, Seq: 1, Ids: gathered.inbox.ids()}); err != nil {
		return "", err
	}
	if !start { // it may never run, so it takes them only when it does
		if err := t.markDrained(ctx, session, false); err != nil {
			return "", err
		}
	}
	return text, t.appendMessage(ctx, session, record.TypeUser, text, 0)
}

// UpdateSession changes the fields that the request holds.
func (s *Server) UpdateSession(ctx context.Context, req *oas.SessionPatch, _ oas.UpdateSessionParams) (*oas.Session, error) {
	return s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
		project, assignee, budget := session.ProjectID, session.AssignedUserID, session.BudgetUSD
		rows.ApplySessionPatch(session, req)
		session.ProjectID = project
		err := cmp.Or(
			unchanged("project_id", req.ProjectID.Value, project, "start a session in the other project"),
			changeKeys(req, session.Labels, session.Annotations), checkSession(session),
			checkControls(ctx, project, controls{budget: budget}, controls{budget: session.BudgetUSD}),
		)
		if err == nil && req.ParentSessionID.Set {
			err = t.checkParentSession(ctx, session)
		}
		if err != nil || session.AssignedUserID == assignee {
			return err
		}
		return cmp.Or(t.changeAccess(ctx), checkAssignee(ctx, session))
	})
}

// changeSession locks the call's session and its agent, lets change alter it, and saves it.
func (s *Server) changeSession(ctx context.Context, change func(context.Context, *tx, *db.Session) error) (*oas.Session, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Session, error) {
		session, err := t.lockSession(ctx, callOf(ctx).found.at)
		if err = cmp.Or(err, checkMatch(ctx, session.UpdatedAt)); err != nil {
			return nil, err
		}
		phase, why := session.Phase, whyOf(&session)
		if err := change(ctx, t, &session); err != nil {
			return nil, err
		}
		if session.Phase != phase || whyOf(&session) != why {
			if err := t.noteEvent(ctx, &session); err != nil {
				return nil, err
			}
		}
		err = t.saveSession(ctx, &session, streams.Updated)
		return new(showSession(&session)), err
	})
}

func (t *tx) lockSession(ctx context.Context, at policy.Place) (db.Session, error) {
	if at.Agent != "" {
		if _, err := t.AgentLock(ctx, at.Agent); err != nil {
			return db.Session{}, err
		}
	}
	return t.SessionLock(ctx, at.Session)
}

func (t *tx) saveSession(ctx context.Context, session *db.Session, verb streams.Verb) (err error) {
	session.LLMModel, session.LLMMaxTokens = cmp.Or(session.LLMModel, defaultModel), cmp.Or(session.LLMMaxTokens, defaultMaxTokens)
	if verb == streams.Created {
		t.about(kindSession, session.ID)
	}
	t.announce(streams.Change{Topic: streams.Sessions, ID: session.ID, Verb: verb, Place: placeOfSession(session)})
	*session, err = t.SessionSave(ctx, db.SessionSaveParams(*session))
	return err
}

func checkSession(session *db.Session) error {
	return checkRunSettings(session.RepoURL, session.WorkflowID, session.Repos, session.EnvironmentVariables)
}

func (t *tx) checkParentSession(ctx context.Context, session *db.Session) error {
	if session.ParentSessionID == nil {
		return nil
	}
	parent, err := t.SessionHead(ctx, *session.ParentSessionID)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && (parent.ProjectID != session.ProjectID || parent.ID == session.ID) {
		return apierr.Invalid.New("parent_session_id must name another session of project %q", session.ProjectID)
	}
	return err
}

// DeleteSession deletes a session. The control plane then ends its runner and removes its files.
func (s *Server) DeleteSession(ctx context.Context, params oas.DeleteSessionParams) error {
	at := callOf(ctx).found.at
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		session, err := t.lockSession(ctx, at)
		if err != nil {
			return err
		}
		if err := errors.Join(t.releaseAgent(ctx, &session), t.markDrained(ctx, &session, false)); err != nil {
			return err
		}
		deleted, err := t.deleteSessions(ctx, at.Project, db.SessionDeleteParams{ID: params.SessionID})
		if err != nil {
			return err
		}
		return t.RoleBindingDeleteOn(ctx, db.RoleBindingDeleteOnParams{SessionIds: deleted})
	})
}

func (t *tx) deleteSessions(ctx context.Context, project string, which db.SessionDeleteParams) (ids []string, err error) {
	deleted, err := t.SessionDelete(ctx, which)
	for _, session := range deleted {
		ids = append(ids, session.ID)
		at := sessionPlace(project, session.AgentID, session.ID)
		t.announce(
			streams.Change{Topic: streams.Sessions, ID: session.ID, Verb: streams.Deleted, Place: at},
			streams.Change{Topic: streams.Messages, ID: session.ID, Verb: streams.Deleted},
		)
	}
	for i := 0; i < len(deleted) && err == nil; i++ {
		if gone := deleted[i]; gone.ReportsBack {
			peer := db.Session{ID: gone.ID, AgentID: gone.AgentID, StartedBySessionID: gone.StartedBySessionID, CreatedByUserID: gone.CreatedByUserID, Hops: gone.Hops}
			err = t.tellStarter(ctx, &peer, "The session in which I worked on your task was deleted before I had finished.")
		}
	}
	if err != nil {
		return nil, err
	}
	return ids, errors.Join(t.StagedFilesDeleteOf(ctx, ids), t.ApprovalsDeleteOf(ctx, ids))
}
