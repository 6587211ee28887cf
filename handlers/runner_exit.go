package handlers

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// maxCrashes is how many runners in a row may crash. A turn that ends starts the count again.
const maxCrashes = 3

// ReportRunnerExit decides what becomes of a session whose runner has ended. Naming the runner makes it safe to repeat.
func (s *Server) ReportRunnerExit(ctx context.Context, req *oas.RunnerExit, params oas.ReportRunnerExitParams) (*oas.Session, error) {
	if session, err := s.db.SessionGet(ctx, params.SessionID); err != nil || session.RunnerID != req.RunnerID {
		return new(showSession(&session)), err // a write would move updated_at
	}
	return s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
		if session.RunnerID == "" || session.RunnerID != req.RunnerID {
			return nil
		}
		session.RunnerID, session.RunnerURL, t.runnerLog = "", "", req.Log.Value
		switch {
		case session.Phase == string(oas.PhaseStopping):
			return t.setPhase(ctx, session, oas.PhaseStopped, session.Conditions)
		case session.Phase == string(oas.PhasePending): // it was taken away
			return nil
		case !req.Crashed.Value:
			return t.setPhase(ctx, session, oas.PhaseFailed, wire.Ready(false, req.Reason, req.Message))
		}
		if session.CrashCount++; session.CrashCount < maxCrashes {
			return t.replaceRunner(ctx, session, wire.Ready(false, req.Reason, req.Message+" A new runner carries on with the same files and conversation."))
		}
		message := fmt.Sprintf("Its runner crashed %d times in a row. %s Put that right, then start the session again. The end of its log:\n%s",
			maxCrashes, req.Message, lastLines(req.Log.Value))
		if err := t.appendNotice(ctx, session, "runner_failed", message); err != nil {
			return err
		}
		return t.setPhase(ctx, session, oas.PhaseFailed, wire.Ready(false, req.Reason, message))
	})
}

func (t *tx) replaceRunner(ctx context.Context, session *db.Session, why wire.Conditions) error {
	session.RunnerID, session.RunnerURL = "", ""
	// Its successor could do nothing but ask again.
	if pending, err := t.ApprovalsPending(ctx, session.ID); err != nil || len(pending) > 0 {
		return cmp.Or(err, t.park(ctx, session))
	}
	session.SDKRestartCount++
	if err := t.appendNotice(ctx, session, "runner_replaced", why.Find(wire.ConditionReady).Message); err != nil {
		return err
	}
	return t.setPhase(ctx, session, oas.PhaseCreating, why)
}

func lastLines(log string) string {
	const most = 10
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
