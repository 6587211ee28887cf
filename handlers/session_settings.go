package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

// checkRunSettings refuses what a runner would have to refuse, while there is someone to tell.
func checkRunSettings(repoURL, workflowID string, repos []byte, variables map[string]string) error {
	if err := gitsource.CheckURL(repoURL); err != nil {
		return apierr.Invalid.New("repo_url %v", err)
	}
	if _, err := gitsource.ParseWorkflow(workflowID); err != nil {
		return apierr.Invalid.New("the workflow's %v", err)
	}
	// Other JSON there is kept for whoever put it there, and the runner says that it ignores it.
	if _, err := gitsource.Repos(repos); err != nil && !errors.Is(err, gitsource.ErrNotRepos) {
		return apierr.Invalid.New("repos %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if err := runnerspec.CheckVariable(name, variables[name]); err != nil {
			return apierr.Invalid.New("environment_variables cannot hold %.64q: %v", name, err)
		}
	}
	return nil
}

// reconfigure changes one setting of a session, and has its runner take it up if it has one.
// If the runner refuses, the setting is put back, so that it cannot fail the next start too.
func reconfigure[T any](ctx context.Context, s *Server, setting func(*db.Session) *T, change func(T) (T, error)) (*oas.Session, error) {
	var before T
	shown, err := s.changeSession(ctx, func(_ context.Context, _ *tx, session *db.Session) (err error) {
		if session.Phase == string(oas.PhaseCreating) { // its runner may or may not have read it
			return errNoRunner(session.Phase)
		}
		before = *setting(session)
		*setting(session), err = change(before)
		return cmp.Or(err, checkSession(session))
	})
	if err != nil || shown.Phase != oas.PhaseRunning {
		return shown, err
	}
	ctx = context.WithoutCancel(ctx) // a caller who hangs up must not leave a refused setting behind
	refusal := s.reload(ctx, nil)
	if refusal == nil {
		return shown, nil
	}
	callOf(ctx).header.Del("If-Match") // which the change itself has outdated
	_, err = s.changeSession(ctx, func(_ context.Context, t *tx, session *db.Session) error {
		*setting(session), t.event.Detail = before, "undone, since the runner refused it"
		return nil
	})
	return nil, cmp.Or(err, refusal)
}

func (s *Server) reload(ctx context.Context, params *client.ReloadSessionParams) error {
	return s.askRunner(ctx, func(ctx context.Context, runner *sdk.Client) error {
		_, err := runner.ReloadSession(ctx, callOf(ctx).found.id, params)
		return err
	})
}

// SetSessionModel changes the model from the next turn on.
func (s *Server) SetSessionModel(ctx context.Context, req *oas.ModelChoice, _ oas.SetSessionModelParams) (*oas.Session, error) {
	return reconfigure(ctx, s, func(session *db.Session) *string { return &session.LLMModel }, func(string) (string, error) { return req.Model, nil })
}

// SetSessionWorkflow chooses the session's workflow, or none.
func (s *Server) SetSessionWorkflow(ctx context.Context, req *oas.Workflow, _ oas.SetSessionWorkflowParams) (*oas.Session, error) {
	return reconfigure(ctx, s, func(session *db.Session) *string { return &session.WorkflowID }, func(string) (string, error) {
		if req.GitURL == "" {
			return "", nil
		}
		id, err := json.Marshal(gitsource.Workflow{URL: req.GitURL, Branch: req.Branch.Value, Path: req.Path.Value})
		return string(id), err
	})
}

// GetWorkflowMetadata returns the stored workflow and, from the runner, what it holds.
func (s *Server) GetWorkflowMetadata(ctx context.Context, params oas.GetWorkflowMetadataParams) (*oas.WorkflowMetadata, error) {
	session, err := s.db.SessionGet(ctx, params.SessionID)
	metadata := new(oas.WorkflowMetadata)
	workflow, _ := gitsource.ParseWorkflow(session.WorkflowID) // it was checked when it was stored
	if metadata.Workflow.SetToNull(); err != nil || workflow.URL == "" {
		return metadata, err
	}
	if metadata.Workflow.SetTo(oas.ActiveWorkflow{GitURL: workflow.URL, Branch: workflow.Branch, Path: workflow.Path}); session.Phase != string(oas.PhaseRunning) {
		return metadata, nil
	}
	return metadata, s.askRunner(ctx, func(ctx context.Context, runner *sdk.Client) error {
		loaded, err := runner.GetWorkflowMetadata(ctx, session.ID)
		metadata.Commands, metadata.Agents = workflowParts(loaded.Commands), workflowParts(loaded.Agents)
		if loaded.Config != nil {
			metadata.Config.SetTo(oas.WorkflowPart{Name: loaded.Config.Name, Description: loaded.Config.Description})
		}
		return err
	})
}

func workflowParts(loaded []client.WorkflowPart) []oas.WorkflowPart {
	parts := make([]oas.WorkflowPart, len(loaded))
	for i, part := range loaded {
		parts[i] = oas.WorkflowPart{Name: part.Name, Description: part.Description}
	}
	return parts
}

// AddSessionRepo adds a repository to the session's repos.
func (s *Server) AddSessionRepo(ctx context.Context, req *oas.Repo, _ oas.AddSessionRepoParams) (*oas.Session, error) {
	added := gitsource.Repo{URL: req.URL, Branch: req.Branch.Value, Name: req.Name.Value, AutoPush: req.AutoPush.Value}.Named()
	if err := added.Check(); err != nil {
		return nil, apierr.Invalid.New("%v", err)
	}
	return s.changeRepos(ctx, func(repos []gitsource.Repo) ([]gitsource.Repo, error) {
		if slices.ContainsFunc(repos, func(r gitsource.Repo) bool { return strings.EqualFold(r.Name, added.Name) }) {
			return nil, apierr.Conflict.New("the session has a repository named %q already: remove it, or give this one another name", added.Name)
		}
		return append(repos, added), nil
	})
}

// RemoveSessionRepo takes a repository out of the session's repos.
func (s *Server) RemoveSessionRepo(ctx context.Context, params oas.RemoveSessionRepoParams) (*oas.Session, error) {
	return s.changeRepos(ctx, func(repos []gitsource.Repo) ([]gitsource.Repo, error) {
		i := slices.IndexFunc(repos, func(r gitsource.Repo) bool { return r.Name == params.RepoName })
		if i < 0 {
			return nil, apierr.NotFound.New("the session's repos has none named %.100q", params.RepoName)
		}
		return slices.Delete(repos, i, i+1), nil
	})
}

func (s *Server) changeRepos(ctx context.Context, change func([]gitsource.Repo) ([]gitsource.Repo, error)) (*oas.Session, error) {
	return reconfigure(ctx, s, func(session *db.Session) *[]byte { return &session.Repos }, func(stored []byte) ([]byte, error) {
		repos, err := gitsource.Repos(stored)
		if err != nil {
			return nil, apierr.Conflict.New("the session's repos %v: correct that first", err)
		}
		if repos, err = change(repos); err != nil {
			return nil, err
		}
		return json.Marshal(repos)
	})
}

// RenameSession changes a session's name.
func (s *Server) RenameSession(ctx context.Context, req *oas.SessionRename, _ oas.RenameSessionParams) (*oas.Session, error) {
	return s.changeSession(ctx, func(_ context.Context, _ *tx, session *db.Session) error {
		session.Name = req.Name
		return nil
	})
}
