package handlers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// StartAgent creates the agent's session, or returns the one that is active.
func (s *Server) StartAgent(ctx context.Context, req oas.OptAgentStart, _ oas.StartAgentParams) (oas.StartAgentRes, error) {
	// Most turns find the agent active, and taking its lock to see that would wait for the disk.
	if active, err := s.db.AgentActiveSession(ctx, callOf(ctx).found.at.Agent); !errors.Is(err, pgx.ErrNoRows) {
		return &oas.StartAgentOK{Session: showSession(&active)}, err
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (oas.StartAgentRes, error) {
		project, agent, err := t.lockForStart(ctx, callOf(ctx).found.at)
		if err != nil {
			return nil, err
		}
		if agent.CurrentSessionID != nil {
			t.unaudited = true // nothing changes
			active, err := t.SessionGet(ctx, *agent.CurrentSessionID)
			return &oas.StartAgentOK{Session: showSession(&active)}, err
		}
		session := newSession(&project, agent, byCaller(ctx))
		rows.ApplyAgentStart(&session, &req.Value)
		text, err := t.createSession(ctx, &project, agent, &session, req.Value.Start.Or(true))
		return &oas.StartAgentCreated{Created: true, Session: showSession(&session), StartContext: text, StartingPrompt: text}, err
	})
}

// PreviewAgentStart returns the start context and changes nothing.
func (s *Server) PreviewAgentStart(ctx context.Context, params oas.PreviewAgentStartParams) (*oas.StartPreview, error) {
	project, err := s.db.ProjectGet(ctx, params.ProjectID)
	if err != nil {
		return nil, err
	}
	agent, err := s.db.AgentGet(ctx, callOf(ctx).found.at.Agent)
	if err != nil {
		return nil, err
	}
	start, err := gatherStartContext(ctx, s.db, &project, &agent, params.Prompt.Value, true)
	text := start.String()
	return &oas.StartPreview{StartContext: text, StartingPrompt: text}, err
}

// lockForStart makes concurrent starts of one agent take turns. The agent is nil if the place has none.
func (t *tx) lockForStart(ctx context.Context, at policy.Place) (db.Project, *db.Agent, error) {
	project, err := t.ProjectHold(ctx, at.Project)
	if err != nil || at.Agent == "" {
		return project, nil, err
	}
	agent, err := t.AgentLock(ctx, at.Agent)
	return project, &agent, err
}

// newSession returns a session with what its project and its agent, if it has one, hand down.
func newSession(project *db.Project, agent *db.Agent, by cause) db.Session {
	session := rows.NewSession(newID())
	session.ProjectID, session.MCPServers = project.ID, project.MCPServers
	session.CreatedByUserID, session.StartedBySessionID, session.Hops = by.user, by.session, by.hops
	if agent == nil {
		return session
	}
	session.AgentID, session.Name = &agent.ID, fmt.Sprintf("%s-%d", agent.Name, time.Now().Unix())
	session.RepoURL, session.WorkflowID, session.BotAccountName = agent.RepoURL, agent.WorkflowID, agent.BotAccountName
	session.LLMModel, session.LLMTemperature, session.LLMMaxTokens = agent.LLMModel, agent.LLMTemperature, agent.LLMMaxTokens
	session.ResourceOverrides, session.EnvironmentVariables = agent.ResourceOverrides, maps.Clone(agent.EnvironmentVariables)
	session.InactivityTimeout, session.StopOnRunFinished, session.TrustRepository = agent.InactivityTimeout, agent.StopOnRunFinished, agent.TrustRepository
	return session
}
