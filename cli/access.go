package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
)

func (a *app) canI(*cobra.Command) action {
	return func(ctx context.Context, req request) error {
		// A session or a credential is found by itself, and need not lie in the current project.
		if (req.has("session_id") || req.has("credential_id")) && !req.has("agent_id") && a.override.Project == "" {
			delete(req.values, binding.Project)
		}
		review, err := call[client.AccessReview](ctx, a, req)
		if err != nil {
			return err
		}
		switch {
		case a.format.Encoded():
			err = a.printValue(review, req.Result)
		case review.Allowed:
			err = a.printer("").Print("yes" + allowedBy(review.By))
		default:
			err = a.printer("").Print("no")
		}
		if err == nil && !review.Allowed {
			return errAnsweredNo
		}
		return err
	}
}

func allowedBy(held *client.HeldRole) string {
	if held == nil {
		return ""
	}
	text := ": " + strings.TrimSpace(held.Role+" on "+held.Scope+" "+held.ScopeID)
	switch {
	case held.BindingID != "":
		text += ", by role binding " + held.BindingID
	case held.Group != "":
		text += ", by group " + held.Group
	}
	return text
}
