package handlers

import (
	"cmp"
	"context"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/toolpolicy"
)

// controls are the settings that only a project's owner may change.
type controls struct {
	budget         *float64
	period, policy string
}

func (c controls) equal(other controls) bool {
	return (c.budget == nil) == (other.budget == nil) && orZero(c.budget) == orZero(other.budget) &&
		cmp.Or(c.period, "month") == cmp.Or(other.period, "month") && c.policy == other.policy
}

// checkControls lets anyone send back what they read.
func checkControls(ctx context.Context, project string, before, after controls) error {
	if before.equal(after) {
		return nil
	}
	if !callOf(ctx).grants.Allow("project:update", policy.Place{Project: project}) {
		return apierr.Forbidden.New("only an owner of the project may change a budget or an approval policy")
	}
	return checkPolicy(after.policy)
}

func checkPolicy(text string) error {
	if err := toolpolicy.Check(text); err != nil {
		return apierr.Invalid.New("approval_policy cannot be used: %v", err)
	}
	return nil
}

func controlsOfAgent(a *db.Agent) controls {
	return controls{a.BudgetUSD, a.BudgetPeriod, a.ApprovalPolicy}
}
