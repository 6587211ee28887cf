package cli

import (
	"context"
	"slices"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// showUsage gives a column to each thing that is totalled by, and ends with the sum.
func (a *app) showUsage(ctx context.Context, req request) error {
	if a.format.Encoded() || a.format == view.Names {
		return a.sendAndShow(ctx, req)
	}
	usage, err := call[client.Usage](ctx, a, req)
	if err != nil {
		return err
	} else if len(usage.Items) == 0 {
		a.Remark("Found no calls of a model.")
		return nil
	}
	by, _ := req.values["by"].([]string)
	if len(by) == 0 {
		by = []string{"project", "agent"}
	}
	shape := clibind.Shapes["UsageTotal"]
	table := a.printer(shape.Name)
	if table.Only = slices.Concat(by, shape.Columns[1:]); a.format == view.Wide {
		table.Only = append(table.Only, shape.Wide...)
	}
	rows, err := view.From(usage.Items, shape.Name)
	if err != nil {
		return err
	}
	if err := table.Print(rows); err != nil {
		return err
	}
	a.Remark("In all: $%s", sdk.Dollars(usage.CostUSD))
	if slices.ContainsFunc(usage.Items, func(total client.UsageTotal) bool { return total.UnpricedCalls > 0 }) {
		a.Remark("That leaves out the calls of models that have no price, which -o wide counts.")
	}
	return nil
}
