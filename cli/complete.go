package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/internal/binding"
)

const (
	completionTimeout = 3 * time.Second // the shell is frozen meanwhile
	mostCompletions   = 500
)

// lookup is a list that has the values of an input, and the field that tells them apart.
type lookup struct{ list, hint string }

var lookups = map[string]lookup{
	binding.Project:  {"listProjects", "description"},
	"agent":          {"listAgents", "description"},
	"agent_id":       {"listAgents", "description"},
	"application_id": {"listApplications", "sync_status"},
	"approval_id":    {"listApprovals", "summary"},
	"binding_id":     {"listRoleBindings", "role_name"},
	"credential_id":  {"listCredentials", "provider"},
	"role_id":        {"listRoles", "description"},
	"sched_id":       {"listScheduledSessions", "schedule"},
	"session":        {"listSessions", "name"},
	"session_id":     {"listSessions", "name"},
	"token_id":       {"listAPITokens", "expires_at"},
	"user_id":        {"listUsers", "name"},
}

// addCompletions lets a shell complete a command's arguments and flags.
func (a *app) addCompletions(cmd *cobra.Command, f form) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		open := slices.DeleteFunc(slices.Clone(f.ops[0].Args), func(name string) bool { return f.fields[name].given() })
		if len(args) >= len(open) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(f.fields[open[len(args)]].input)(cmd, args, typed)
	}
	for _, field := range f.fields {
		for _, flag := range append([]string{field.input.Flag()}, field.input.Aliases...) {
			if field.input.Name != binding.Project {
				_ = cmd.RegisterFlagCompletionFunc(flag, a.complete(field.input)) // newForm has added the flag
			}
		}
	}
}

// complete offers an input's choices, or the names that the server has for it.
func (a *app) complete(in binding.Input) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		choices := slices.Clone(in.Enum)
		if from, live := lookups[in.Name]; live {
			choices = a.liveNames(cmd.Context(), from, typed)
		}
		if slices.Contains(sessionInputs, in.Name) {
			choices = append(choices, a.liveNames(cmd.Context(), lookups["agent"], typed)...)
		}
		return slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// liveNames returns none if anything fails, since a shell has nowhere to show why.
func (a *app) liveNames(ctx context.Context, from lookup, typed string) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	req, prefix := requestFor(from.list), ""
	_, inProject := req.Input(binding.Project)
	if project, _, qualified := strings.Cut(typed, "/"); qualified && inProject {
		a.override.Project, prefix = project, project+"/"
	}
	if a.connect() != nil {
		return nil
	}
	if inProject && a.settings.Project != "" {
		req.values[binding.Project] = a.settings.Project
	}
	_, items, _ := a.list(ctx, req, mostCompletions)
	for _, item := range items {
		object, _ := item.(view.Object)
		hint, _ := object[from.hint].(string)
		names = append(names, cobra.CompletionWithDesc(prefix+term.Line(view.Name(object, req.Result)), term.Line(hint)))
	}
	return names
}
