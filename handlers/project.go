package handlers

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/handlers/streams"
)

var projects = listing[db.Project, oas.Project]{
	kind: "Project", table: "projects", order: "id", show: showProject,
	scopes:  map[policy.Scope]string{policy.Project: "id"},
	derived: search.Columns{"name": {SQL: "id", Type: search.Text}},
}

func showProject(project *db.Project) oas.Project {
	shown := rows.Project(project)
	shown.Name = project.ID
	return shown
}

// ListProjects lists projects by name.
func (s *Server) ListProjects(ctx context.Context, _ oas.ListProjectsParams) (*oas.ProjectList, error) {
	page, err := projects.list(ctx, s)
	return (*oas.ProjectList)(page), err
}

// GetProject returns a project.
func (s *Server) GetProject(ctx context.Context, params oas.GetProjectParams) (*oas.Project, error) {
	project, err := s.db.ProjectGet(ctx, params.ProjectID)
	return new(showProject(&project)), err
}

// CreateProject creates a project together with its owner's binding.
func (s *Server) CreateProject(ctx context.Context, req *oas.ProjectCreate) (*oas.Project, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Project, error) {
		if err := t.ProjectClaim(ctx, req.Name); violates(err, "projects_pkey") {
			return nil, apierr.Conflict.New("a project named %q exists already: choose another name", req.Name)
		} else if err != nil {
			return nil, err
		}
		if err := t.noteSyncedProject(ctx, req.Name); err != nil {
			return nil, err
		}
		project := rows.NewProject(req.Name)
		rows.ApplyProjectCreate(&project, req)
		saved, err := t.saveProject(ctx, &project, "", streams.Created)
		if err != nil {
			return nil, err
		}
		_, err = t.RoleBindingGrant(ctx, db.RoleBindingGrantParams{
			ID: newID(), Role: policy.RoleProjectOwner, Scope: string(policy.Project),
			UserID: &callOf(ctx).caller.Name, ProjectID: &project.ID,
		})
		return saved, err
	})
}

// UpdateProject changes the fields that the request holds.
func (s *Server) UpdateProject(ctx context.Context, req *oas.ProjectPatch, params oas.UpdateProjectParams) (*oas.Project, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Project, error) {
		project, err := t.ProjectLock(ctx, params.ProjectID)
		if err != nil {
			return nil, err
		}
		webhook := orZero(project.WebhookCredentialID)
		rows.ApplyProjectPatch(&project, req)
		err = cmp.Or(
			unchanged("name", req.Name.Value, project.ID, "it is the project's id, so set display_name instead"),
			checkMatch(ctx, project.UpdatedAt), changeKeys(req, project.Labels, project.Annotations),
		)
		if err != nil {
			return nil, err
		}
		return t.saveProject(ctx, &project, webhook, streams.Updated)
	})
}

func (t *tx) saveProject(ctx context.Context, project *db.Project, lastWebhook string, verb streams.Verb) (*oas.Project, error) {
	if err := checkPolicy(project.ApprovalPolicy); err != nil {
		return nil, err
	}
	if project.WebhookCredentialID != nil && *project.WebhookCredentialID != lastWebhook {
		if err := t.nameWebhook(ctx, project); err != nil {
			return nil, err
		}
	}
	t.about(kindProject, project.ID)
	t.event.ProjectID = project.ID
	t.announce(projectChange(project.ID, verb))
	saved, err := t.ProjectSave(ctx, db.ProjectSaveParams(*project))
	return new(showProject(&saved)), err
}

func projectChange(name string, verb streams.Verb) streams.Change {
	return streams.Change{Topic: streams.Projects, ID: name, Verb: verb, Place: policy.Place{Project: name}}
}

// DeleteProject deletes a project with all that is in it.
func (s *Server) DeleteProject(ctx context.Context, params oas.DeleteProjectParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		if err := t.ProjectVacate(ctx, params.ProjectID); err != nil {
			return err
		}
		retiredID, err := t.ProjectDelete(ctx, db.ProjectDeleteParams{ID: params.ProjectID, Suffix: newID()})
		if err != nil {
			return err
		}
		t.event.ProjectID = retiredID
		t.announce(projectChange(params.ProjectID, streams.Deleted))
		if err := t.deleteSettings(ctx, params.ProjectID, retiredID); err != nil {
			return err
		}
		if err := t.ApplicationObjectsReleaseProject(ctx, params.ProjectID); err != nil {
			return err
		}
		agents, err := t.AgentDelete(ctx, db.AgentDeleteParams{ProjectID: retiredID})
		if err != nil {
			return err
		}
		if err := t.ScheduledSessionDelete(ctx, db.ScheduledSessionDeleteParams{ProjectID: retiredID}); err != nil {
			return err
		}
		sessions, err := t.deleteSessions(ctx, params.ProjectID, db.SessionDeleteParams{ProjectID: retiredID})
		if err != nil {
			return err
		}
		return t.RoleBindingDeleteOn(ctx, db.RoleBindingDeleteOnParams{ProjectID: retiredID, AgentIds: agents, SessionIds: sessions})
	})
}

// GetProjectHome says what each agent is doing.
func (s *Server) GetProjectHome(ctx context.Context, params oas.GetProjectHomeParams) (*oas.ProjectHome, error) {
	found, err := s.db.AgentHome(ctx, params.ProjectID)
	home := &oas.ProjectHome{Kind: "ProjectHome", ProjectID: params.ProjectID, Agents: []oas.HomeAgent{}}
	grants := callOf(ctx).grants
	for _, agent := range found {
		at := policy.Place{Project: params.ProjectID, Agent: agent.ID}
		if !grants.Allow("agent:find", at) {
			continue
		}
		shown := oas.HomeAgent{
			AgentID: agent.ID, AgentName: agent.Name, SessionID: optional(agent.SessionID), SessionPhase: optional(agent.Phase),
			InboxUnreadCount: agent.Unread, Summary: optional(agent.Summary), WaitingFor: optional(agent.WaitingFor), Working: oas.NewOptBool(agent.Working),
		}
		if agent.PhaseChangedAt != nil {
			shown.LastActiveAt.SetTo(slices.MaxFunc([]time.Time{*agent.PhaseChangedAt, orZero(agent.LastMessageAt)}, time.Time.Compare).UTC())
		}
		if grants.Allow("session:read", at) {
			shown.CostTodayUsd.SetTo(agent.CostTodayUSD)
		}
		home.Agents = append(home.Agents, shown)
	}
	return home, err
}

// AnnotateProject changes single annotations.
func (s *Server) AnnotateProject(ctx context.Context, req *oas.Annotate, params oas.AnnotateProjectParams) (*oas.Project, error) {
	patch := &oas.ProjectPatch{AnnotationChanges: oas.NewOptNilChanges(req.Changes.Value)}
	return s.UpdateProject(ctx, patch, oas.UpdateProjectParams{ProjectID: params.ProjectID})
}
