package runnerd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitsource"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/claude"
	"github.com/ambient-fleet/ambient/runnerd/workflow"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// provisioner brings a session's files in line with its settings. Doing so again changes nothing.
type provisioner struct {
	config   runnerspec.Config
	space    workspace.Workspace
	api      *api
	sidecars sidecars
	gate     *gate
}

// setup is a session's settings, made ready for the agent.
type setup struct {
	agent   claude.Config
	repoURL string
	repos   []gitsource.Repo
	notices []record.Notice // say where that differs from what the session asks for
}

func (p provisioner) provision(ctx context.Context, session client.Session) (s setup, err error) {
	s.agent, s.repoURL = p.agentConfig(session), session.RepoURL
	proxies, notices, err := p.sidecars.survey(ctx)
	if err != nil {
		return s, err
	}
	s.notices = notices
	if err := p.space.UseProxies(proxies); err != nil {
		return s, err
	}
	if err := p.space.Prepare(ctx, session.RepoURL); errors.Is(err, workspace.ErrOccupied) {
		s.repoURL = ""
		s.notices = append(s.notices, record.Notice{
			Code: "clone_skipped", Message: "repo_url was not cloned, because the workspace already holds files. A new session would clone it.",
		})
	} else if err != nil {
		return s, fmt.Errorf("prepare the workspace: %w", err)
	}
	if s.repos, err = gitsource.Repos(session.Repos); err != nil {
		s.notices = append(s.notices, record.Notice{Code: "repos_ignored", Message: fmt.Sprintf("repos was ignored, because it %v.", err)})
	} else if err := p.space.SetRepos(ctx, s.repos, filepath.Join(s.agent.Home(), "detached")); err != nil {
		return s, err
	}
	if err := p.copyStagedFiles(ctx); err != nil {
		return s, err
	}
	s.agent.Workflow, err = p.loadWorkflow(ctx, session.WorkflowID)
	s.notices = append(s.notices, s.agent.Notices()...)
	return s, err
}

func (p provisioner) agentConfig(session client.Session) claude.Config {
	variables := p.space.GitVariables(session.BotAccountName)
	maps.Copy(variables, session.EnvironmentVariables)
	config := claude.Config{
		Path:            p.config.ClaudePath,
		Workspace:       p.config.Workspace,
		StateDir:        p.config.StateDir,
		ConversationID:  derivedUUID("conversation", session.ID),
		SearchPath:      os.Getenv("PATH"),
		Key:             p.sidecars.Key,
		BaseURL:         p.sidecars.URL + "/" + runnerspec.RoleModel,
		Gate:            p.gate,
		Vertex:          p.config.Vertex,
		MCPServers:      p.sidecars.mcpServers(session.MCPServers),
		Model:           claude.Model{Name: session.LLMModel, MaxTokens: int(session.LLMMaxTokens)},
		TrustRepository: session.TrustRepository,
		Variables:       variables,
	}
	if session.LLMTemperatureSet {
		config.Model.Temperature = &session.LLMTemperature
	}
	return config
}

// copyStagedFiles copies each upload once, so that a later start leaves the agent's changes to it alone.
func (p provisioner) copyStagedFiles(ctx context.Context) error {
	files, err := p.api.stagedFiles(ctx)
	copied := filepath.Join(p.config.StateDir, "staged")
	if err != nil || len(files) == 0 {
		return err
	}
	if err := os.MkdirAll(copied, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		marker := filepath.Join(copied, file.ID)
		if _, err := os.Stat(marker); err == nil {
			continue
		}
		content, err := p.api.stagedFile(ctx, file.Path)
		if err == nil {
			err = p.space.Write(file.Path, content)
		}
		if err == nil {
			err = os.WriteFile(marker, nil, 0o600)
		}
		if err != nil && ctx.Err() == nil {
			return &runnerspec.Failure{
				Reason:  runnerspec.ReasonStagingFailed,
				Message: fmt.Sprintf("The staged file %.200q could not be put in the workspace: %v. Stage it at another path, and delete this one if it is still staged.", file.Path, err),
			}
		}
	}
	return ctx.Err()
}

func (p provisioner) loadWorkflow(ctx context.Context, id string) (loaded workflow.Workflow, err error) {
	source, err := gitsource.ParseWorkflow(id)
	if err == nil && source.URL != "" {
		var checkout string
		if checkout, err = p.space.Fetch(ctx, source); err != nil {
			return loaded, err
		}
		if loaded, err = workflow.Load(checkout, source.Path); err != nil {
			_ = os.RemoveAll(checkout) // so that the next try sees the repository as it was put right
		}
	}
	if err != nil {
		return loaded, &runnerspec.Failure{Reason: runnerspec.ReasonWorkflowInvalid, Message: fmt.Sprintf("The workflow cannot be used: %v.", err)}
	}
	return loaded, nil
}

// derivedUUID gives every runner of a session the same UUID for the same thing, with nothing to store.
func derivedUUID(kind, id string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte("ambient:"+kind+":"+id)).String()
}
