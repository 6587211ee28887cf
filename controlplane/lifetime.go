package controlplane

import (
	"context"
	"fmt"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// limitLifetime stops a running session that has had its time, or has nothing left to do.
func (p *pass) limitLifetime(ctx context.Context) error {
	s := &p.session
	switch idle := !s.IdleSince.IsZero(); {
	case s.Timeout > 0 && p.overdue(s.ActiveSince, seconds(s.Timeout)):
		return p.report(ctx, client.PhaseStopping, wire.ReasonTimedOut, fmt.Sprintf("It reached its timeout of %v. Starting it again gives it as long again.", seconds(s.Timeout)))
	case s.StopOnRunFinished && s.AwaitedPeers > 0: // its run is not over, and whoever started it would take a stop for its end
	case idle && s.StopOnRunFinished && s.LastRunAt.After(s.ActiveSince):
		return p.stopIfIdle(ctx, wire.ReasonRunFinished, "Its run finished, and it has stop_on_run_finished.")
	case idle && s.InactivityTimeout > 0 && p.overdue(s.IdleSince, seconds(s.InactivityTimeout)):
		return p.stopIfIdle(ctx, wire.ReasonIdle, fmt.Sprintf("It had nothing to do for %v. A message wakes it.", seconds(s.InactivityTimeout)))
	}
	return nil
}

// stopIfIdle loses to a message that has arrived since the pass read the session.
func (p *pass) stopIfIdle(ctx context.Context, reason, message string) error {
	return p.update(ctx, client.SessionStatusPatch{IfIdle: new(true), Phase: new(client.PhaseStopping), Conditions: wire.Ready(false, reason, message)})
}

// expire removes the files of a session that ended long enough ago. Its record stays.
func (p *pass) expire(ctx context.Context) error {
	s := &p.session
	expiry := s.PhaseChangedAt.Add(p.Retention)
	// A later resync finds one that is far off, so no timer is held for each session that ever ran.
	if p.Retention == 0 || s.ActiveSince.IsZero() || s.Conditions.Find(wire.ConditionWorkspace).Type != "" ||
		time.Until(expiry) > resyncStored || !p.overdue(s.PhaseChangedAt, p.Retention) {
		return nil
	}
	if err := p.Backend.Purge(ctx, s.ID); err != nil {
		return err
	}
	return p.update(ctx, client.SessionStatusPatch{Conditions: append(s.Conditions, wire.Condition{
		Type: wire.ConditionWorkspace, Status: "False", Reason: "RetentionEnded", LastTransitionTime: time.Now().UTC(),
		Message: fmt.Sprintf("Its workspace and the agent's memory were removed %v after it ended. Starting it again begins afresh.", p.Retention),
	})})
}
