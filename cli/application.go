package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// destinationProject is the input that --project sets for an application.
const destinationProject = "destination_project"

// chooseDestination lets --project name an application's destination. Only a new one takes the current project.
func (a *app) chooseDestination(req request) (err error) {
	in, takesDestination := req.Input(destinationProject)
	switch {
	case !takesDestination:
	case req.has(in.Name) && a.override.Project != "" && req.text(in.Name) != a.override.Project:
		return usagef("--project and --%s say different things: give one", in.Flag())
	case !req.has(in.Name) && (in.Required || a.override.Project != ""):
		req.values[in.Name], err = a.currentProject()
	}
	return err
}

func (a *app) syncApplication(ctx context.Context, req request) error {
	res, err := a.send(ctx, req)
	if err != nil {
		return err
	}
	var synced client.Application
	switch err := cmp.Or(a.show(req, res, false), json.Unmarshal(res.data, &synced)); {
	case err != nil:
		return err
	case synced.OperationPhase == "Failed":
		return fmt.Errorf("the sync failed: %s\nSee: acpctl application status %s", synced.OperationMessage, synced.Name)
	case synced.OperationPhase == "Running":
		a.Remark("The sync is still running. See: acpctl application status %s", synced.Name)
	}
	return nil
}

func (a *app) showApplicationStatus(ctx context.Context, req request) error {
	if a.format.Encoded() {
		return a.sendAndShow(ctx, req)
	}
	status, err := call[client.ApplicationStatus](ctx, a, req)
	if err != nil {
		return err
	}
	decoded, err := view.From(status, req.Result)
	if err != nil {
		return err
	}
	state := decoded.(view.Object)
	resources, _ := state["resource_status"].([]any)
	delete(state, "resource_status")
	a.printer(req.Result).Describe(state, "sync_status", "health_status", "operation_phase", "operation_message")
	if len(resources) == 0 {
		return nil
	}
	a.Out.Print(term.Plain, "\n")
	if err := a.printer("ResourceStatus").Print(resources); err != nil {
		return err
	}
	for _, resource := range status.ResourceStatus {
		if len(resource.Diff) > 0 {
			a.Out.Print(term.Bold, "\n"+term.Line(binding.Kebab(resource.Kind)+"/"+resource.Name)+" (- live, + git)\n")
		}
		for _, change := range resource.Diff {
			view.Change(a.Out, change.Field, change.Live, change.Desired)
		}
	}
	return nil
}
