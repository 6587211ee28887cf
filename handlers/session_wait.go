package handlers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// What a session may wait for. It is then Pending, has no runner and no deadline, and keeps its agent's slot.
const (
	waitApproval = "approval"
	waitBudget   = "budget"
	waitQueue    = "queue"
)

// DefaultApprovalLinger is how long a runner waits for a person before it is given up.
const DefaultApprovalLinger = 5 * time.Minute

var errNoChange = errors.New("the session need not change")

func hasAgentAtWork(session *db.Session) bool {
	return session.Phase == string(oas.PhaseRunning) || session.Phase == string(oas.PhaseCreating)
}

// hold works out what a Pending session must wait for now, if anything.
func (t *tx) hold(ctx context.Context, session *db.Session) error {
	waitingFor, why, err := t.obstacle(ctx, session)
	switch {
	case err != nil, waitingFor == session.WaitingFor && (waitingFor == "" || readyMessage(why) == readyMessage(session.Conditions)):
		return err
	case waitingFor == "":
		why = wire.Ready(false, "WaitIsOver", "Its wait is over, and it is waiting for its runner.")
	}
	session.WaitingFor, session.Conditions = waitingFor, why
	return nil
}

func readyMessage(conditions wire.Conditions) string {
	return conditions.Find(wire.ConditionReady).Message
}

func (t *tx) obstacle(ctx context.Context, session *db.Session) (waitingFor string, why wire.Conditions, err error) {
	if pending, err := t.ApprovalsPending(ctx, session.ID); err != nil {
		return "", nil, err
	} else if len(pending) > 0 {
		what := describeApproval(&pending[0])
		if len(pending) > 1 { // this stays as it is until the last is decided
			what = "See what it asks with: acpctl get approvals --session " + session.ID
		}
		return waitApproval, wire.Ready(false, "WaitingForApproval", "It has given up its runner until a person decides. "+what), nil
	}
	if caps, err := t.CapsOf(ctx, session.Payers); err != nil {
		return "", nil, err
	} else if over := overBudget(caps); over != "" {
		return waitBudget, wire.Ready(false, "OverBudget", "It is stopped, and goes on by itself when the budget allows. "+over), nil
	}
	project, err := t.ProjectGet(ctx, session.ProjectID)
	if err != nil || project.MaxConcurrentSessions == 0 {
		return "", nil, err
	}
	if err := t.QueueLock(ctx, project.ID); err != nil {
		return "", nil, err
	}
	ahead, err := t.QueueAhead(ctx, db.QueueAheadParams{ProjectID: project.ID, ID: session.ID, Since: session.PhaseChangedAt})
	if err != nil || ahead < project.MaxConcurrentSessions {
		return "", nil, err
	}
	return waitQueue, wire.Ready(false, "Queued", fmt.Sprintf(
		"It waits its turn, because project %s runs at most %d sessions at once (max_concurrent_sessions).", project.ID, project.MaxConcurrentSessions)), nil
}

// park has the control plane take a session's runner away. The runner keeps its access until it has stored its record,
// and its turn stays unsettled, so the next one takes it up.
func (t *tx) park(ctx context.Context, session *db.Session) error {
	if err := t.setPhase(ctx, session, oas.PhasePending, phaseReason(oas.PhasePending)); err != nil || session.WaitingFor != waitBudget {
		return err
	}
	seq, err := unsettledSeq(ctx, t.Queries, session)
	if err != nil {
		return err
	}
	notice := record.NewNotice(record.CodeOverBudget, readyMessage(session.Conditions))
	return t.appendMessage(ctx, session, record.TypeSystem, notice.Payload(), seq)
}

// unsettledSeq returns the message that the agent is answering, or zero.
func unsettledSeq(ctx context.Context, queries *db.Queries, session *db.Session) (int64, error) {
	next, err := queries.MessageNextFromUser(ctx, db.MessageNextFromUserParams{SessionID: session.ID, AfterSeq: session.SettledSeq})
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return next.Seq, err
}

// tendWaits runs on every replica. It only compares what is stored with the clock, so no change can be missed.
func (s *Server) tendWaits(ctx context.Context) {
	const reasonsEvery = 10
	round := 0
	s.every(ctx, time.Second, s.waitMayEnd, "look after waiting sessions", func() error {
		round++
		return errors.Join(s.tendApprovals(ctx), s.release(ctx, round%reasonsEvery == 0))
	})
}

func (s *Server) tendApprovals(ctx context.Context) error {
	lingered := time.Now().Add(-s.approvalLinger())
	overdue, err := s.db.ApprovalsOverdue(ctx, lingered)
	for _, row := range overdue {
		_, failed := s.tend(ctx, sessionPlace(row.ProjectID, row.AgentID, row.ID), func(ctx context.Context, t *tx, session *db.Session) error {
			pending, err := t.expireApprovals(ctx, session)
			if err != nil || len(pending) == 0 || session.Phase != string(oas.PhaseRunning) || pending[0].CreatedAt.After(lingered) {
				return err
			}
			return t.park(ctx, session)
		})
		err = errors.Join(err, failed)
	}
	return err
}

// release goes round until nothing moves, since each round sees only the head of a queue.
// With allBudgets it also renews the reasons of sessions that are still over a budget.
func (s *Server) release(ctx context.Context, allBudgets bool) error {
	for moved := true; moved; allBudgets = false {
		moved = false
		waiting, err := s.db.SessionsMayGoOn(ctx, allBudgets)
		for _, row := range waiting {
			changed, failed := s.tend(ctx, sessionPlace(row.ProjectID, row.AgentID, row.ID), func(ctx context.Context, t *tx, session *db.Session) error {
				before := readyMessage(session.Conditions)
				if session.WaitingFor == "" {
					return errNoChange
				}
				if err := t.hold(ctx, session); err != nil || readyMessage(session.Conditions) != before {
					return err
				}
				return errNoChange
			})
			moved, err = moved || changed, errors.Join(err, failed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tend is changeSession for a change that the server makes by itself.
func (s *Server) tend(ctx context.Context, at policy.Place, change func(context.Context, *tx, *db.Session) error) (changed bool, err error) {
	own := &call{id: newID(), header: http.Header{}, found: located{kindSession, at.Session, at}}
	_, err = s.changeSession(withCall(ctx, own), func(ctx context.Context, t *tx, session *db.Session) error {
		t.unaudited = true
		return change(ctx, t, session)
	})
	if errors.Is(err, errNoChange) || errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}
