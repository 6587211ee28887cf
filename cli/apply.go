package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/manifests"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/fleet/kustomize"
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// source is where apply and diff take their manifests from.
type source struct {
	files         []string
	kustomization string
}

func sourceFlags(cmd *cobra.Command) *source {
	s := &source{}
	cmd.Flags().StringArrayVarP(&s.files, "filename", "f", nil, "A `file`, a directory of YAML files, or - for standard input. It may be repeated. (also --file)")
	addAlias(cmd.Flags(), "filename", "file")
	cmd.Flags().FuncP("kustomize", "k", "A `directory` with a kustomization.yaml.", nonEmpty(&s.kustomization))
	return s
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply (-f FILE | -k DIRECTORY)",
		Short: "Create and change objects so that they match manifests",
		Long: `Create and change objects so that they match manifests.

Every manifest is checked before anything is written. Fields that a manifest leaves out stay as
they are, and nothing is deleted.`,
		Example: "  acpctl apply -f lead.yaml\n  acpctl apply -k overlays/prod --dry-run",
		Args:    cobra.NoArgs,
	}
	from := sourceFlags(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "Say what would be done, and write nothing.")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plan, err := a.plan(cmd.Context(), from)
		if err != nil {
			return err
		} else if *dryRun {
			return a.showItems(plan.Items, " (dry run)")
		}
		var items []fleet.Item
		var failures []error
		for _, result := range plan.Apply(cmd.Context(), fleet.Choices{}) {
			if items = append(items, result.Item); result.Err != nil {
				failures = append(failures, fmt.Errorf("%s: %s: %w", result.Source, a.itemName(result.Item), result.Err))
			}
		}
		return errors.Join(a.showItems(items, ""), manifest.Join(failures))
	}
	return cmd
}

func (a *app) diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff (-f FILE | -k DIRECTORY)",
		Short:   "Show what apply would change, and exit with 1 if there is anything",
		Example: "  acpctl diff -k overlays/prod",
		Args:    cobra.NoArgs,
	}
	from := sourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		plan, err := a.plan(cmd.Context(), from)
		if err != nil {
			return err
		}
		differing := slices.DeleteFunc(plan.Items, func(item fleet.Item) bool { return item.Status == fleet.Unchanged || item.Status == fleet.Skipped })
		if err := a.showDiffs(differing); err != nil || len(differing) == 0 {
			return err
		}
		return errAnsweredNo
	}
	return cmd
}

func (a *app) kustomizeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "kustomize [DIRECTORY]",
		Short:   "Check a kustomization and print its manifests, with no server",
		Example: "  acpctl kustomize overlays/prod",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			built, emptyFiles, err := kustomize.BuildOnDisk(cmd.Context(), append(args, ".")[0])
			if err = cmp.Or(err, fleet.Check(built)); err != nil {
				return err
			}
			for _, file := range emptyFiles {
				a.Remark("warning: %s: it holds no manifests", file)
			}
			for _, m := range built {
				if manifest.SchemaOf(m.Kind) == nil {
					a.Remark("warning: %s: apply skips the kind %q", m.Root.Position, m.Kind)
				}
			}
			text, err := manifest.Marshal(built)
			a.Out.Print(term.Plain, string(text))
			return err
		},
	}
}

func (a *app) manifestSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "manifest-schema",
		Short:   "Print the JSON Schema of manifests, for an editor",
		Example: "  acpctl manifest-schema > ambient.schema.json",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { a.Out.Print(term.Plain, string(manifests.Schema)) },
	}
}

func (a *app) readManifests(ctx context.Context, from *source) (all []fleet.Manifest, emptyFiles []string, err error) {
	if (from.files == nil) == (from.kustomization == "") {
		return nil, nil, usagef("give either -f FILE or -k DIRECTORY")
	} else if from.files == nil {
		return kustomize.BuildOnDisk(ctx, from.kustomization)
	}
	var reader manifest.Reader
	for _, name := range from.files {
		found, err := interruptibly(ctx, func() ([]fleet.Manifest, error) {
			if name == "-" {
				return reader.Read("standard input", a.In)
			}
			return reader.ReadPath(name)
		})
		if err != nil {
			return nil, nil, err
		}
		all = append(all, found...)
	}
	return all, reader.EmptyFiles, nil
}

// plan returns a plan of which no item is known to fail, and warns of what it skips.
func (a *app) plan(ctx context.Context, from *source) (*fleet.Plan, error) {
	found, emptyFiles, err := a.readManifests(ctx, from)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, errors.New("found no manifests: a directory's must be in files that end in .yaml or .yml")
	} else if err := a.connect(); err != nil {
		return nil, err
	}
	plan, err := fleet.NewPlan(ctx, a.api, found, fleet.Options{Project: a.settings.Project, Lookup: os.LookupEnv, EmptyFiles: emptyFiles})
	if errors.Is(err, fleet.ErrNoProject) {
		return nil, usagef("%w\nPass --project, run \"acpctl project NAME\", or put project in the manifest.", err)
	} else if err != nil {
		return nil, err
	}
	var faults []error
	for _, item := range plan.Items {
		if item.Status == fleet.Skipped {
			a.Remark("warning: %s: skipped %s: %s", item.Source, a.itemName(item), item.Note)
		} else if item.Err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", a.itemName(item), item.Err))
		}
	}
	return plan, manifest.Join(faults)
}

// itemName names the project only if it is not the current one.
func (a *app) itemName(item fleet.Item) string {
	name := binding.Kebab(item.Kind) + "/" + item.Name
	if item.Project != "" && a.settings.Project != "" && item.Project != a.settings.Project {
		name += " in project " + item.Project
	}
	return term.Line(name)
}

// applied is an item as programs get it.
type applied struct {
	fleet.Key
	Status fleet.Status   `json:"status"`
	Error  string         `json:"error,omitempty"`
	Diff   []fleet.Change `json:"diff,omitempty"`
}

func (a *app) showItems(items []fleet.Item, suffix string) error {
	shown := []applied{}
	for _, item := range items {
		switch {
		case item.Status == fleet.Skipped:
		case item.Err != nil:
			shown = append(shown, applied{Key: item.Key, Status: "failed", Error: item.Err.Error()})
		case a.format.Encoded():
			shown = append(shown, applied{Key: item.Key, Status: item.Status})
		case a.format == view.Names:
			a.Out.Print(term.Plain, a.itemName(item)+"\n")
		default:
			a.Out.Print(term.Plain, fmt.Sprintf("%s %s%s\n", a.itemName(item), item.Status, suffix))
		}
	}
	if a.format.Encoded() {
		return a.printValue(shown, "")
	}
	return nil
}

func (a *app) showDiffs(items []fleet.Item) error {
	shown := []applied{}
	for _, item := range items {
		switch {
		case a.format.Encoded():
			shown = append(shown, applied{Key: item.Key, Status: item.Status, Diff: item.Diff})
		case a.format == view.Names:
			a.Out.Print(term.Plain, a.itemName(item)+"\n")
		default:
			a.Out.Print(term.Bold, fmt.Sprintf("%s would be %s\n", a.itemName(item), item.Status))
			for _, change := range item.Diff {
				view.Change(a.Out, change.Field, change.Live, change.Desired)
			}
		}
	}
	if a.format.Encoded() {
		return a.printValue(shown, "")
	}
	return nil
}
