package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/search"
)

const (
	defaultModel     = "claude-sonnet-4-6"
	defaultMaxTokens = 4000
	// defaultTemperature is shown but never stored or sent, since some models refuse any temperature.
	defaultTemperature = 0.7
)

var shownTemperature = search.Column{SQL: fmt.Sprintf("coalesce(llm_temperature, %v)", defaultTemperature), Type: search.Number}

var agents = listing[db.Agent, oas.Agent]{
	kind: "Agent", table: "agents", order: "name, id", show: showAgent,
	scopes:  map[policy.Scope]string{policy.Project: "project_id", policy.Agent: "id"},
	derived: search.Columns{"llm_temperature": shownTemperature},
}

func showAgent(agent *db.Agent) oas.Agent {
	shown := rows.Agent(agent)
	shown.LlmTemperatureSet.SetTo(shown.LlmTemperature.Set)
	shown.LlmTemperature.SetTo(shown.LlmTemperature.Or(defaultTemperature))
	return shown
}

// ListAgents lists a project's agents by name.
func (s *Server) ListAgents(ctx context.Context, params oas.ListAgentsParams) (*oas.AgentList, error) {
	page, err := agents.list(ctx, s, equal("project_id", params.ProjectID))
	return (*oas.AgentList)(page), err
}

// GetAgent returns an agent.
func (s *Server) GetAgent(ctx context.Context, _ oas.GetAgentParams) (*oas.Agent, error) {
	agent, err := s.db.AgentGet(ctx, callOf(ctx).found.at.Agent)
	return new(showAgent(&agent)), err
}

// CreateAgent creates an agent.
func (s *Server) CreateAgent(ctx context.Context, req *oas.AgentCreate, params oas.CreateAgentParams) (*oas.Agent, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Agent, error) {
		if _, err := t.ProjectHold(ctx, params.ProjectID); err != nil {
			return nil, err
		}
		agent := rows.NewAgent(newID())
		rows.ApplyAgentCreate(&agent, req)
		agent.ProjectID, agent.OwnerUserID = params.ProjectID, callOf(ctx).caller.Name
		if err := checkControls(ctx, agent.ProjectID, controls{}, controlsOfAgent(&agent)); err != nil {
			return nil, err
		}
		return t.saveAgent(ctx, &agent)
	})
}

// UpdateAgent changes the fields that the request holds.
func (s *Server) UpdateAgent(ctx context.Context, req *oas.AgentPatch, _ oas.UpdateAgentParams) (*oas.Agent, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Agent, error) {
		agent, err := t.AgentLock(ctx, callOf(ctx).found.at.Agent)
		if err != nil {
			return nil, err
		}
		before := controlsOfAgent(&agent)
		rows.ApplyAgentPatch(&agent, req)
		err = cmp.Or(checkMatch(ctx, agent.UpdatedAt), changeKeys(req, agent.Labels, agent.Annotations), checkControls(ctx, agent.ProjectID, before, controlsOfAgent(&agent)))
		if err != nil {
			return nil, err
		}
		return t.saveAgent(ctx, &agent)
	})
}

func (t *tx) saveAgent(ctx context.Context, agent *db.Agent) (*oas.Agent, error) {
	agent.LLMModel, agent.LLMMaxTokens = cmp.Or(agent.LLMModel, defaultModel), cmp.Or(agent.LLMMaxTokens, defaultMaxTokens)
	if err := cmp.Or(checkRunSettings(agent.RepoURL, agent.WorkflowID, nil, agent.EnvironmentVariables), t.checkParent(ctx, agent)); err != nil {
		return nil, err
	}
	t.about(kindAgent, agent.ID)
	saved, err := t.AgentSave(ctx, db.AgentSaveParams(*agent))
	if violates(err, "agents_name") {
		return nil, apierr.Conflict.New("project %q has an agent named %q already: choose another name", agent.ProjectID, agent.Name)
	}
	return new(showAgent(&saved)), err
}

func (t *tx) checkParent(ctx context.Context, agent *db.Agent) error {
	if agent.ParentAgentID == nil {
		return nil
	}
	parent, err := t.findAgent(ctx, "parent_agent_id", agent.ProjectID, *agent.ParentAgentID)
	if err == nil && parent.ID == agent.ID {
		return apierr.Invalid.New("parent_agent_id must name another agent")
	}
	agent.ParentAgentID = &parent.ID
	return err
}

// findAgent resolves a field that names an agent of the project.
func (t *tx) findAgent(ctx context.Context, field, project, idOrName string) (db.AgentFindRow, error) {
	agent, err := t.AgentFind(ctx, db.AgentFindParams{ProjectID: project, IDOrName: idOrName})
	if errors.Is(err, pgx.ErrNoRows) {
		return agent, apierr.Invalid.New("%s: project %q has no agent %.64q", field, project, idOrName)
	}
	return agent, err
}

// DeleteAgent deletes an agent with its sessions.
func (s *Server) DeleteAgent(ctx context.Context, _ oas.DeleteAgentParams) error {
	at := callOf(ctx).found.at
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		deleted, err := t.AgentDelete(ctx, db.AgentDeleteParams{ID: at.Agent})
		if err != nil || len(deleted) == 0 {
			return cmp.Or(err, pgx.ErrNoRows)
		}
		if err := t.AgentOrphanChildren(ctx, db.AgentOrphanChildrenParams{ProjectID: at.Project, ParentID: &at.Agent}); err != nil {
			return err
		}
		if err := t.ScheduledSessionDelete(ctx, db.ScheduledSessionDeleteParams{AgentID: at.Agent}); err != nil {
			return err
		}
		sessions, err := t.deleteSessions(ctx, at.Project, db.SessionDeleteParams{AgentID: at.Agent})
		if err != nil {
			return err
		}
		return t.RoleBindingDeleteOn(ctx, db.RoleBindingDeleteOnParams{AgentIds: deleted, SessionIds: sessions})
	})
}

// AnnotateAgent changes single annotations.
func (s *Server) AnnotateAgent(ctx context.Context, req *oas.Annotate, _ oas.AnnotateAgentParams) (*oas.Agent, error) {
	return s.UpdateAgent(ctx, &oas.AgentPatch{AnnotationChanges: oas.NewOptNilChanges(req.Changes.Value)}, oas.UpdateAgentParams{})
}
