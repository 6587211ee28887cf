package cli

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/internal/binding"
)

// samples are the values that examples give to inputs.
var samples = map[string]string{
	binding.Project: "shop", "agent_id": "fixer", "application_id": "shop-fleet", "credential_id": "shop-github", "role_id": "starter",
	"sched_id": "nightly", "settings_id": "shop", "token_id": "nightly", "user_id": "bob", "username": "bob",
	"description": `"What it is for."`, "git_url": "https://example.com/workflow.git", "message": `"Go on."`, "model": "claude-sonnet-4-6",
	"name": "nightly", "path": "notes.md", "prompt": `"Make the tests pass."`, "remoteUrl": "https://example.com/shop.git",
	"repo_name": "shop", "url": "https://example.com/shop.git",
}

// example returns the schema's example, or else makes up the least that the operation needs.
func example(cmd *cobra.Command, op binding.Operation) string {
	if op.Example != "" {
		return strings.TrimSpace(op.Example)
	}
	words := strings.Fields(cmd.CommandPath())
	if own := slices.IndexFunc(op.Commands, func(spelling string) bool { return spells(cmd, spelling) }); own >= 0 {
		words = []string{words[0], op.Commands[own]}
	}
	for _, name := range op.Args {
		if in, _ := op.Input(name); in.Required {
			words = append(words, sample(in))
		}
	}
	for _, in := range op.Inputs {
		if in.Required && in.Name != binding.Project && !slices.Contains(op.Args, in.Name) {
			words = append(words, "--"+in.Flag(), sample(in))
		}
	}
	if in, ok := someChange(op); ok {
		words = append(words, "--"+in.Flag(), sample(in))
	}
	return strings.Join(words, " ")
}

// spells reports whether a spelling, in the singular or the plural, leads to a command.
func spells(cmd *cobra.Command, spelling string) bool {
	found, _, _ := cmd.Root().Find(strings.Fields(spelling))
	return found == cmd
}

// someChange picks a field for a patch that would otherwise be empty.
func someChange(op binding.Operation) (binding.Input, bool) {
	fields := slices.DeleteFunc(slices.Clone(op.Inputs), func(in binding.Input) bool { return in.In != binding.Body || in.Name == binding.Project })
	if op.Method != http.MethodPatch || len(fields) == 0 || slices.ContainsFunc(fields, func(in binding.Input) bool { return in.Required || in.Default != "" }) {
		return binding.Input{}, false
	}
	if in, ok := op.Input("description"); ok {
		return in, true
	}
	return fields[max(0, slices.IndexFunc(fields, func(in binding.Input) bool { return in.Type == binding.String }))], true
}

func sample(in binding.Input) string {
	switch {
	case in.Enum != nil:
		return in.Enum[0]
	case in.Type == binding.Map:
		return "env=prod"
	case in.Type == binding.JSON:
		return "'[]'"
	case in.Type == binding.Time:
		return "2027-06-30T00:00:00Z"
	}
	return cmp.Or(samples[in.Name], `"$`+placeholder(in.Name)+`"`)
}

// addExamples indents every command's example, and makes one for each that came from operations and has none.
func (a *app) addExamples() {
	for cmd, ops := range a.bound {
		var examples []string
		for _, op := range slices.Backward(ops) {
			examples = append(examples, example(cmd, op))
		}
		cmd.Example = "  " + strings.ReplaceAll(strings.Join(examples, "\n"), "\n", "\n  ")
	}
}
