package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// ordinaryAction returns the action of an operation that has no code of its own.
func (a *app) ordinaryAction(cmd *cobra.Command, op binding.Operation) action {
	switch {
	case op.ID == "syncApplication":
		return a.syncApplication
	case op.ID == "getApplicationStatus":
		return a.showApplicationStatus
	case op.ID == "getUsage":
		return a.showUsage
	case op.Paged:
		return a.watchable(cmd, a.listAction(cmd))
	case op.Method == http.MethodDelete:
		return a.deleteAction(cmd)
	}
	describes := slices.Contains(strings.Fields(cmd.CommandPath()), "describe")
	if describes && op.ID == "getSession" {
		return a.describeSession
	}
	return func(ctx context.Context, req request) error {
		if watch, _ := cmd.Flags().GetBool(watchFlag); watch {
			return usagef("--%s applies only to a list: leave out the flag or the argument", watchFlag)
		}
		res, err := a.send(ctx, req)
		if err != nil || res.status == http.StatusNoContent {
			return err
		}
		return a.show(req, res, describes)
	}
}

func (a *app) sendAndShow(ctx context.Context, req request) error {
	res, err := a.send(ctx, req)
	if err != nil {
		return err
	}
	return a.show(req, res, false)
}

// show prints an answer. A change is confirmed in one line, unless a format was asked for.
func (a *app) show(req request, res answer, inFull bool) error {
	shape := clibind.Shapes[req.Result]
	value, err := view.Decode(res.data, shape.Name)
	if err != nil {
		return err
	}
	if object, ok := value.(view.Object); ok && shape.Print != "" {
		// Programs get a text or an array with its envelope, so that they always have an object to parse.
		if _, isObject := object[shape.Print].(view.Object); isObject || !a.format.Encoded() {
			value, shape = object[shape.Print], clibind.Shapes[shape.Nested[shape.Print]]
		}
	}
	if remark := req.Remarks[res.status]; remark != "" {
		a.Remark("%s", remark)
	}
	if view.Empty(value) && !a.format.Encoded() {
		a.Remark("Found none.")
	}
	object, isObject := value.(view.Object)
	isKind := isObject && a.format == view.Default && shape.Columns != nil
	switch {
	case isKind && inFull:
		a.printer(shape.Name).Describe(object)
	case isKind && res.status == http.StatusCreated:
		a.confirmChange(shape.Name, view.Name(object, shape.Name), "created")
		if times, _ := object["next_runs"].([]any); len(times) == 3 {
			a.Remark("It is next due at %v, %v and %v.", times...)
		}
	case isKind && req.Method == http.MethodPatch:
		a.confirmChange(shape.Name, view.Name(object, shape.Name), "updated")
	default:
		return a.printer(shape.Name).Print(value)
	}
	return nil
}

func (a *app) confirmChange(kind, name, change string) {
	a.Out.Print(term.Plain, fmt.Sprintf("%s/%s %s\n", binding.Kebab(kind), term.Line(name), change))
}

func (a *app) listAction(cmd *cobra.Command) action {
	limit := cmd.Flags().Uint("limit", 0, "Show at most this many. The default is all.")
	return func(ctx context.Context, req request) error {
		list, items, err := a.list(ctx, req, *limit)
		switch {
		case err != nil:
			return err
		case a.format.Encoded():
			return a.printer(req.Result).Print(list)
		}
		table := a.printer(req.Result)
		table.Only = req.columns()
		if err := table.Print(items); err != nil {
			return err
		}
		kinds := strings.TrimSuffix(strings.ReplaceAll(binding.Kebab(req.Result), "-", " "), "s") + "s"
		if req.has(binding.Project) {
			kinds += " in project " + req.text(binding.Project)
		}
		if total, _ := list["total"].(int32); int(total) > len(items) {
			a.Remark("Showing %d of %d %s.", len(items), total, kinds)
		} else if len(items) == 0 {
			a.Remark("Found no %s.", kinds)
		}
		return nil
	}
}

func (a *app) deleteAction(cmd *cobra.Command) action {
	confirmed := cmd.Flags().BoolP("confirm", "y", false, "Do not ask first. Only a terminal is asked.")
	return func(ctx context.Context, req request) error {
		var name string
		for _, in := range req.Inputs {
			if in.In == binding.Path {
				name = req.text(in.Name)
			}
		}
		if !*confirmed && a.Interactive() {
			if err := a.askToGoOn(ctx, req.Summary+": "+name); err != nil {
				return err
			}
		}
		res, err := a.send(ctx, req)
		switch {
		case err != nil:
			return err
		case res.status != http.StatusNoContent:
			return a.show(req, res, false)
		case a.format == view.Names:
			a.Out.Print(term.Plain, term.Line(name)+"\n")
		case !a.format.Encoded():
			a.confirmChange(strings.TrimPrefix(req.ID, "delete"), name, "deleted")
		}
		return nil
	}
}

func (a *app) askToGoOn(ctx context.Context, question string) error {
	a.Err.Print(term.Plain, question+"? [y/N] ")
	reply, err := interruptibly(ctx, func() (string, error) { return bufio.NewReader(a.In).ReadString('\n') })
	if reply = strings.ToLower(strings.TrimSpace(reply)); err != nil || reply != "y" && reply != "yes" {
		return errors.New("nothing was deleted")
	}
	return nil
}
