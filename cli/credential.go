package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// audience is the sessions that may use a credential. With no field set, it is all of them.
type audience struct {
	project, agentID, sessionID string
	name                        string // for a person
}

// addCredentialBinding adds bind and unbind, which keep the role bindings that have no user.
func (a *app) addCredentialBinding(credential *cobra.Command) {
	add := func(verb, summary string, run func(context.Context, string, audience) error) {
		cmd := &cobra.Command{Use: verb}
		a.bind(cmd, []binding.Operation{{
			Summary: summary,
			Description: `It concerns the whole project, unless you name an agent or a session. For each provider, a session
				gets the credential bound to itself, else to its agent, else to its project, else globally.`,
			Example: fmt.Sprintf("acpctl credential %s shop-github --project shop --agent fixer", verb),
			Args:    []string{"credential_id"},
			Inputs: []binding.Input{
				{Name: "credential_id", Type: binding.String, Required: true, Help: "The credential's name or id."},
				{Name: "agent", Type: binding.String, Aliases: []string{"agent-id"}, Help: "Only this agent's sessions."},
				{Name: "session", Type: binding.String, Aliases: []string{"session-id"}, Help: "Only this session."},
				{Name: "global", Type: binding.Boolean, Help: "The sessions of every project. It is for admins."},
			},
		}}, func(ctx context.Context, req request) error {
			to, err := a.audienceOf(ctx, req)
			if err != nil {
				return err
			}
			return run(ctx, req.text("credential_id"), to)
		})
		credential.AddCommand(cmd)
	}
	add("bind", "Let sessions use a credential", a.bindCredential)
	add("unbind", "Take a credential away from sessions", a.unbindCredential)
}

func (a *app) audienceOf(ctx context.Context, req request) (audience, error) {
	global := req.values["global"] == true
	switch {
	case global && (req.has("agent") || req.has("session") || a.override.Project != ""):
		return audience{}, usagef("--global means every project: leave out --project, --agent and --session")
	case global:
		return audience{name: "every project"}, nil
	case req.has("agent") && req.has("session"):
		return audience{}, usagef("give --agent or --session, not both")
	case req.has("session"):
		session, err := call[client.Session](ctx, a, requestFor("getSession", req.text("session")))
		if err == nil && a.override.Project != "" && a.override.Project != session.ProjectID {
			err = usagef("session %s is in project %s, not %s", session.ID, session.ProjectID, a.override.Project)
		}
		return audience{project: session.ProjectID, sessionID: session.ID, name: "session " + session.ID}, err
	}
	project, err := a.currentProject()
	if err != nil || !req.has("agent") {
		return audience{project: project, name: "project " + project}, err
	}
	get := requestFor("getAgent", req.text("agent"))
	get.values[binding.Project] = project
	agent, err := call[client.Agent](ctx, a, get)
	return audience{project: project, agentID: agent.ID, name: "agent " + agent.Name + " of project " + project}, err
}

// keys returns the fields of the audience's role binding.
func (to audience) keys() map[string]string {
	return map[string]string{binding.Project: to.project, "agent_id": to.agentID, "session_id": to.sessionID}
}

func (a *app) bindCredential(ctx context.Context, credential string, to audience) error {
	req := requestFor("createRoleBinding")
	req.values = map[string]any{"scope": "credential", "role_id": "credential:viewer", "credential_id": credential}
	for key, id := range to.keys() {
		if id != "" {
			req.values[key] = id
		}
	}
	res, err := a.send(ctx, req)
	if err != nil {
		return err
	}
	if a.format != view.Default {
		return a.show(req, res, false)
	}
	a.confirmChange("credential", credential, "bound to "+to.name)
	return nil
}

func (a *app) unbindCredential(ctx context.Context, credential string, from audience) error {
	keys := from.keys()
	if from.agentID != "" || from.sessionID != "" {
		delete(keys, binding.Project) // other clients may have left it out
	}
	terms := []string{"user_id is null"}
	for key, id := range keys {
		terms = append(terms, key+" = "+literal(id))
	}
	find := requestFor("listCredentialRoleBindings", credential)
	find.values["search"] = strings.Join(terms, " and ")
	found, err := call[client.RoleBindingList](ctx, a, find)
	if err != nil {
		return err
	}
	if len(found.Items) == 0 {
		return exitf(exitNotFound, `%s is not bound to %s: "acpctl credential role-bindings" shows where it is`, credential, from.name)
	}
	for _, bound := range found.Items {
		if _, err := a.send(ctx, requestFor("deleteRoleBinding", bound.ID)); err != nil {
			return err
		}
	}
	if !a.format.Encoded() {
		a.confirmChange("credential", credential, "unbound from "+from.name)
	}
	return nil
}
