package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const reasonStopRequested = "StopRequested"

func isActive(phase string) bool { return sdk.Active(client.Phase(phase)) }
func hasEnded(phase string) bool { return sdk.Ended(client.Phase(phase)) }

// whyOf returns the condition that explains a session's phase.
func whyOf(session *db.Session) wire.Condition {
	return wire.Conditions(session.Conditions).Find(wire.ConditionReady)
}

// phaseReason explains a phase for which whoever set it gave no reason.
func phaseReason(phase oas.Phase) wire.Conditions {
	if phase == oas.PhasePending {
		return wire.Ready(false, "WaitingForRunner", "It is waiting for a control plane to start its runner.")
	}
	return wire.Ready(phase == oas.PhaseRunning, "PhaseSet", "Its phase was set to "+string(phase)+" through the API.")
}

// StartSession gives a session that has ended a runner again.
func (s *Server) StartSession(ctx context.Context, _ oas.StartSessionParams) (*oas.Session, error) {
	return s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
		switch {
		case isActive(session.Phase):
			return nil
		case !hasEnded(session.Phase):
			return apierr.Conflict.New("the session is still stopping: start it once it has stopped")
		}
		if err := cmp.Or(t.refuseOverBudget(ctx, session), t.setPhase(ctx, session, oas.PhasePending, phaseReason(oas.PhasePending))); err != nil {
			return err
		}
		if err := t.saveSession(ctx, session, streams.Updated); err != nil { // one that is stored as asleep takes no message
			return err
		}
		session.Hops = 0 // a person's start releases what was held
		return t.deliverInbox(ctx, session)
	})
}

// StopSession asks the control plane to end a session's runner.
func (s *Server) StopSession(ctx context.Context, _ oas.StopSessionParams) (*oas.Session, error) {
	return s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
		stopped := wire.Ready(false, reasonStopRequested, callOf(ctx).caller.Name+" stopped it.")
		if session.Asleep { // now no message wakes it
			session.Asleep, session.Conditions = false, stopped
			return nil
		}
		if !isActive(session.Phase) {
			return apierr.Conflict.New("the session is %s already, so there is nothing to stop", session.Phase)
		}
		return t.setPhase(ctx, session, oas.PhaseStopping, stopped)
	})
}

// UpdateSessionStatus stores what the control plane has observed.
func (s *Server) UpdateSessionStatus(ctx context.Context, req *oas.SessionStatusPatch, _ oas.UpdateSessionStatusParams) (*oas.Session, error) {
	if fields, _ := req.MarshalJSON(); string(fields) == "{}" {
		return nil, apierr.Invalid.New("the request holds no status field: give at least one, such as phase")
	}
	if err := cmp.Or(input.CheckTime("start_time", req.StartTime.Value), input.CheckTime("completion_time", req.CompletionTime.Value)); err != nil {
		return nil, err
	}
	return s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
		req := new(*req)
		if req.IfPhase.Set && req.IfPhase.Value != session.Phase {
			return apierr.Conflict.New("the session is %s, not %.32s", session.Phase, req.IfPhase.Value)
		}
		if req.IfIdle.Value && session.IdleSince == nil {
			return apierr.Conflict.New("the session's agent has work to do")
		}
		if phase := req.Phase.Value; req.Phase.Set && string(phase) != session.Phase {
			why := phaseReason(phase)
			if req.Conditions.Set {
				why, req.Conditions.Set = req.Conditions.Value, false
			}
			if err := t.reportPhase(ctx, session, phase, why); err != nil {
				return err
			}
		}
		// The next start replaces the conditions, so the record keeps this one.
		if gone := req.Conditions.Value.Find(wire.ConditionWorkspace); gone.Type != "" && wire.Conditions(session.Conditions).Find(gone.Type).Type == "" {
			if err := t.appendNotice(ctx, session, "workspace_removed", gone.Message); err != nil {
				return err
			}
		}
		phase := session.Phase
		rows.ApplySessionStatusPatch(session, req)
		session.Phase = phase
		return nil
	})
}

func (t *tx) reportPhase(ctx context.Context, session *db.Session, phase oas.Phase, why wire.Conditions) error {
	if phase == oas.PhaseCreating && session.Phase == string(oas.PhaseRunning) {
		return t.replaceRunner(ctx, session, why)
	}
	if phase == oas.PhaseStopping && why.Find(wire.ConditionReady).Reason == wire.ReasonTimedOut { // the time may have been a person's
		if pending, err := t.ApprovalsPending(ctx, session.ID); err != nil || len(pending) > 0 {
			return cmp.Or(err, t.park(ctx, session))
		}
	}
	return t.setPhase(ctx, session, phase, why)
}

// wake starts a session that was stopped for idleness, even if its runner has not yet gone.
func (t *tx) wake(ctx context.Context, session *db.Session) error {
	if !session.Asleep {
		return nil
	}
	if err := t.setPhase(ctx, session, oas.PhasePending, wire.Ready(false, "Woken", "A message woke it, and it is waiting for its runner.")); err != nil {
		return err
	}
	return t.saveSession(ctx, session, streams.Updated)
}

// outcome returns the phase in which a session ends that stopped because its run had finished.
func (t *tx) outcome(ctx context.Context, session *db.Session, why wire.Conditions) (oas.Phase, wire.Conditions, error) {
	last, err := t.MessageNewestReply(ctx, db.MessageNewestReplyParams{SessionID: session.ID, ReplyTo: session.SettledSeq})
	if last.EventType == record.TypeError {
		failure := record.Notice{Message: "see its messages"}
		_ = json.Unmarshal([]byte(last.Failure), &failure) // a runner may have recorded anything
		return oas.PhaseFailed, wire.Ready(false, "RunFailed", fmt.Sprintf("Its last run ended with an error: %.500s", failure.Message)), nil
	} else if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return oas.PhaseCompleted, why, err
}

// setPhase moves a locked session to another phase, with all that must move with it.
func (t *tx) setPhase(ctx context.Context, session *db.Session, phase oas.Phase, why wire.Conditions) (err error) {
	from, now, reason := session.Phase, time.Now(), why.Find(wire.ConditionReady).Reason
	if phase == oas.PhaseStopped && reason == wire.ReasonRunFinished {
		if phase, why, err = t.outcome(ctx, session, why); err != nil {
			return err
		}
	}
	session.Phase, session.PhaseChangedAt, session.Conditions = string(phase), now, why
	session.WaitingFor = ""
	session.Asleep = reason == wire.ReasonIdle && (phase == oas.PhaseStopping || phase == oas.PhaseStopped && session.Asleep)
	if phase == oas.PhaseRunning {
		session.StartTime = cmp.Or(session.StartTime, &now)
	} else {
		session.IdleSince = nil
	}
	if from == string(oas.PhasePending) {
		session.ActiveSince = &now
	}
	if phase == oas.PhasePending {
		if err := t.hold(ctx, session); err != nil {
			return err
		}
	}
	switch {
	case isActive(session.Phase) && !isActive(from):
		session.CompletionTime, session.CrashCount, session.RunnerID, session.RunnerURL = nil, 0, "", ""
		return errors.Join(t.claimAgent(ctx, session), t.markDrained(ctx, session, true))
	case hasEnded(session.Phase):
		session.CompletionTime, session.RunnerID, session.RunnerURL = &now, "", ""
		if err := errors.Join(t.releaseAgent(ctx, session), t.settleIfStopped(ctx, session), t.takeBackInbox(ctx, session)); err != nil {
			return err
		}
		return errors.Join(t.ApprovalsClose(ctx, session.ID), t.notifyEnd(ctx, session), t.reportEnd(ctx, session))
	case phase == oas.PhaseStopping:
		return t.releaseAgent(ctx, session)
	}
	return nil
}

func (t *tx) claimAgent(ctx context.Context, session *db.Session) error {
	if session.AgentID == nil {
		return nil
	}
	agent, err := t.AgentGet(ctx, *session.AgentID)
	if err != nil {
		return err
	}
	if agent.CurrentSessionID != nil {
		return errAgentBusy(&agent)
	}
	return t.AgentSetCurrentSession(ctx, db.AgentSetCurrentSessionParams{ID: agent.ID, SessionID: &session.ID})
}

func errAgentBusy(agent *db.Agent) error {
	return apierr.Conflict.New("agent %q has the active session %s: send that one a message, or stop it", agent.Name, *agent.CurrentSessionID)
}

func (t *tx) releaseAgent(ctx context.Context, session *db.Session) error {
	if session.AgentID == nil {
		return nil
	}
	return t.AgentClearCurrentSession(ctx, db.AgentClearCurrentSessionParams{ID: *session.AgentID, SessionID: &session.ID})
}

// markDrained gives back, or takes again, the inbox messages that the agent never got.
func (t *tx) markDrained(ctx context.Context, session *db.Session, read bool) error {
	return t.InboxSetDrainedRead(ctx, db.InboxSetDrainedReadParams{SessionID: &session.ID, DeliveredSeq: session.DeliveredSeq, Read: read})
}

// settleIfStopped ends the turn that a stop cut short, so that the next start does not take it up.
func (t *tx) settleIfStopped(ctx context.Context, session *db.Session) error {
	if session.Phase != string(oas.PhaseStopped) || session.SettledSeq >= session.DeliveredSeq {
		return nil
	}
	session.SettledSeq = session.DeliveredSeq
	last, err := t.MessageNewestReply(ctx, db.MessageNewestReplyParams{SessionID: session.ID, ReplyTo: session.SettledSeq})
	if last.EventType == record.TypeError || err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	why := whyOf(session)
	notice := record.NewNotice(record.CodeStopped, "The session was stopped before this turn ended. "+why.Message)
	return t.appendMessage(ctx, session, record.TypeError, notice.Payload(), session.SettledSeq)
}
