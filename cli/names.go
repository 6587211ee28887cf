package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/segmentio/ksuid"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// The inputs that name something of a project. The server knows agents and schedules by name, but not sessions.
var (
	agentInputs   = []string{"agent_id", "agent", "sched_id"}
	sessionInputs = []string{"session_id", "session", "parent_session_id"}
)

// takeProject lets PROJECT/NAME stand for --project PROJECT and NAME.
func (a *app) takeProject(req request) error {
	for _, input := range append(agentInputs, sessionInputs...) {
		project, name, qualified := strings.Cut(req.text(input), "/")
		switch {
		case !qualified:
			continue
		case project == "" || name == "":
			return usagef("%q lacks a part: write PROJECT/NAME, or only the name", req.text(input))
		case a.override.Project != "" && a.override.Project != project:
			return usagef("%q is not in project %s: name one project", req.text(input), a.override.Project)
		}
		a.override.Project, req.values[input] = project, name
	}
	return nil
}

// findSessions replaces a session's name with its id, and an agent's with that of its newest session.
// What names neither is left for the server to refuse.
func (a *app) findSessions(ctx context.Context, req request) error {
	for _, input := range sessionInputs {
		name := req.text(input)
		if _, err := ksuid.Parse(name); err == nil || name == "" {
			continue
		}
		id, err := a.sessionNamed(ctx, name)
		if id == "" && err == nil {
			id, err = a.sessionOfAgent(ctx, req, name)
		}
		if err != nil {
			return err
		} else if id != "" {
			req.values[input] = id
		}
	}
	return nil
}

func (a *app) sessionNamed(ctx context.Context, name string) (id string, err error) {
	find := requestFor("listSessions")
	find.values["search"], find.values["size"] = "name = "+literal(name), int64(10)
	if a.settings.Project != "" {
		find.values[binding.Project] = a.settings.Project
	}
	found, err := call[client.SessionList](ctx, a, find)
	switch {
	case err != nil || len(found.Items) == 0:
		return "", err
	case len(found.Items) == 1:
		return found.Items[0].ID, nil
	}
	var choices strings.Builder
	for _, session := range found.Items {
		fmt.Fprintf(&choices, "\n  %s  %s, in project %s", session.ID, session.Phase, session.ProjectID)
	}
	return "", usagef("%d sessions are named %q: give an id%s", found.Total, name, &choices)
}

func (a *app) sessionOfAgent(ctx context.Context, req request, name string) (id string, err error) {
	switch agent, err := a.homeAgent(ctx, name); {
	case err != nil || agent.AgentID == "":
		return "", err
	case agent.SessionID == "":
		return "", exitf(exitNotFound, "the agent %s has no session yet: start one with acpctl run", name)
	case req.ID == "deleteSession": // which is the newest can change before the request arrives
		return "", exitf(exitNotFound, "%s is an agent: give the id of the session to delete, from acpctl agent sessions", name)
	default:
		return agent.SessionID, nil
	}
}

// homeAgent returns an agent with its newest session, or nothing if the project has no such agent.
func (a *app) homeAgent(ctx context.Context, agent string) (none client.HomeAgent, err error) {
	if a.settings.Project == "" {
		return none, nil
	}
	home, err := call[client.ProjectHome](ctx, a, requestFor("getProjectHome", a.settings.Project))
	for _, found := range home.Agents {
		if found.AgentName == agent || found.AgentID == agent {
			return found, nil
		}
	}
	return none, err
}

// literal makes text a value of the search language.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
