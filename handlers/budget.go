package handlers

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/sdk"
)

// lowShare is how much of a budget is spent when its project is warned.
const lowShare = 0.8

// assignPayers puts a new session under its own budgets, and under all of those that its starter is under.
func (t *tx) assignPayers(ctx context.Context, project *db.Project, session *db.Session) (err error) {
	if session.StartedBySessionID != nil {
		if session.Payers, err = t.SessionPayers(ctx, *session.StartedBySessionID); err != nil {
			return err
		}
	}
	for _, payer := range []string{session.ID, project.Payer, orZero(session.AgentID), orZero(session.ScheduledSessionID)} {
		if payer != "" && !slices.Contains(session.Payers, payer) {
			session.Payers = append(session.Payers, payer)
		}
	}
	return nil
}

// overBudget names each cap that is used up, with the remedy, or is empty.
func overBudget(caps []db.Cap) string {
	var reasons []string
	for i := range caps {
		if c := &caps[i]; c.SpentUSD >= c.BudgetUSD && c.Deleted {
			reasons = append(reasons, describeCap(c)+". It is deleted, so that cannot be raised: stop this session, and start its agent yourself")
		} else if c.SpentUSD >= c.BudgetUSD {
			reasons = append(reasons, fmt.Sprintf("%s. An owner can raise it with: acpctl update %s %q --budget-usd AMOUNT", describeCap(c), c.Kind, c.Name))
		}
	}
	return strings.Join(reasons, "\n")
}

func describeCap(c *db.Cap) string {
	when := map[string]string{"day": " for today", "month": " for this month"}[c.Period]
	return fmt.Sprintf("The %s %s has spent $%s of its budget of $%s%s",
		strings.ReplaceAll(c.Kind, "-", " "), c.Name, sdk.Dollars(c.SpentUSD), sdk.Dollars(c.BudgetUSD), when)
}

// refuseOverBudget is for a start whose caller can be told. Any other waits.
func (t *tx) refuseOverBudget(ctx context.Context, session *db.Session) error {
	caps, err := t.CapsOf(ctx, session.Payers)
	if why := overBudget(caps); why != "" {
		return apierr.Conflict.New("nothing can be started. %s", why)
	}
	return err
}

// announceCaps tells of each threshold once for each period and amount.
func (t *tx) announceCaps(ctx context.Context, at policy.Place, caps []db.Cap) error {
	for i := range caps {
		c := &caps[i]
		for _, threshold := range []struct {
			share float64
			event string
		}{{lowShare, eventBudgetLow}, {1, eventBudgetSpent}} {
			if roundCost(c.SpentUSD) < roundCost(threshold.share*c.BudgetUSD) {
				break
			}
			err := t.notify(ctx, db.NotificationCreateParams{
				ProjectID: at.Project, Event: threshold.event, ObjectID: at.Session, Text: describeCap(c) + ".",
				Once: new(fmt.Sprintln(threshold.event, c.Payer, c.Since.Time.Format(time.DateOnly), c.BudgetUSD)),
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
