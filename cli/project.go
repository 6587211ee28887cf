package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// addProjectSwitch adds what concerns the current project to the commands for projects.
func (a *app) addProjectSwitch(project *cobra.Command) {
	run := func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return a.showProject()
		}
		return a.switchProject(cmd.Context(), args[0])
	}
	project.Use, project.Short, project.Args = "project [NAME]", "Choose the current project, or work with projects", cobra.MaximumNArgs(1)
	makeRunnable(project, run)
	names := a.complete(binding.Input{Name: binding.Project})
	project.Example, project.ValidArgsFunction = "  acpctl project shop", names
	project.AddCommand(
		&cobra.Command{Use: "set NAME", Short: "Choose the current project", Example: "  acpctl project set shop", Args: cobra.ExactArgs(1), RunE: run, ValidArgsFunction: names},
		&cobra.Command{Use: "current", Short: "Show the current project", Example: "  acpctl project current", Args: cobra.NoArgs, RunE: run},
	)
}

func (a *app) showProject() error {
	if err := a.loadSettings(); err != nil {
		return err
	}
	name, err := a.currentProject()
	if err != nil {
		return err
	}
	return a.printer("").Print(name)
}

func (a *app) switchProject(ctx context.Context, name string) error {
	if err := a.connect(); err != nil {
		return err
	}
	project, err := call[client.Project](ctx, a, requestFor("getProject", name))
	if err != nil {
		return err
	}
	if err := a.setSetting("project", project.Name); err != nil {
		return err
	}
	a.Remark("The current project is now %s.", project.Name)
	return nil
}
