package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// addKeyCommands adds "VERB KIND" for every Kind that has the map, whose entries are each called noun.
func (a *app) addKeyCommands(root *cobra.Command, verb, noun string) {
	for _, op := range clibind.Operations {
		if _, ok := op.Input(noun + "s"); !ok || op.Method != http.MethodPatch {
			continue
		}
		kind := binding.Kebab(op.Result)
		op.Summary = fmt.Sprintf("Set or remove single %ss of the %s", noun, kind)
		op.Description = "KEY=VALUE sets a key and KEY- removes one. The others stay, even if someone is changing them."
		op.Example = fmt.Sprintf("acpctl %s %s NAME env=prod draft-", verb, kind)
		op.Inputs = slices.DeleteFunc(slices.Clone(op.Inputs), func(in binding.Input) bool { return in.In == binding.Body })
		a.bindKeyChanges(group(group(root, verb), kind), op, noun+"_changes")
	}
}

func (a *app) bindKeyChanges(cmd *cobra.Command, op binding.Operation, field string) {
	var changes wire.Changes
	a.bind(cmd, []binding.Operation{op}, func(ctx context.Context, req request) error {
		req.Inputs = append(slices.Clone(req.Inputs), binding.Input{Name: field, In: binding.Body})
		req.values[field] = changes
		return a.sendAndShow(ctx, req)
	})
	patch := cmd.RunE
	cmd.Use = cmd.Name() + " NAME KEY=VALUE|KEY-..."
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) < 2 {
			return usagef("name the %s, and then give KEY=VALUE to set a key or KEY- to remove one", cmd.Name())
		}
		if changes, err = parseChanges(args[1:]); err != nil {
			return err
		}
		return patch(cmd, args[:1])
	}
}

func parseChanges(words []string) (wire.Changes, error) {
	changes := wire.Changes{}
	for _, word := range words {
		if err := checkText("a key or its value", word); err != nil {
			return nil, usagef("%w", err)
		}
		key, text, valid := strings.Cut(word, "=")
		value := &text
		if !valid {
			key, valid = strings.CutSuffix(word, "-")
			value = nil
		}
		if !valid || key == "" {
			return nil, usagef("%q is neither KEY=VALUE nor KEY-", word)
		}
		if _, twice := changes[key]; twice {
			return nil, usagef("the key %q is given twice", key)
		}
		changes[key] = value
	}
	return changes, nil
}
