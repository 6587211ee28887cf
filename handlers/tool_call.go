package handlers

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const (
	defaultApprovalTimeout = 24 * time.Hour
	longPoll               = 20 * time.Second
	maxPendingApprovals    = 50
)

// ReviewToolCall holds a call to its session's policies, and says what became of its approval if it needs one.
func (s *Server) ReviewToolCall(ctx context.Context, req *oas.ToolCall, params oas.ReviewToolCallParams) (*oas.Verdict, error) {
	var input map[string]any
	if json.Unmarshal([]byte(req.Input), &input) != nil || input == nil {
		return nil, apierr.Invalid.New("input must be a JSON object")
	}
	if questions := questionsOf(&db.Approval{ToolName: req.Name, ToolInput: req.Input}); strings.Contains(strings.Join(questions, ""), "\x00") {
		return nil, apierr.Invalid.New("a question cannot hold NUL") // its answer is stored under its text
	}
	held, err := s.db.ApprovalPolicies(ctx, params.SessionID)
	if err != nil || len(held) == 0 {
		return nil, cmp.Or(err, pgx.ErrNoRows)
	}
	reason, guarded := whyAsk(held, callOf(ctx).found.at.Project, req, input)
	// A person's no stands, even if the policy was loosened meanwhile.
	if reason == "" && !req.Waiting.Value {
		return &oas.Verdict{Decision: oas.VerdictDecisionAllow, Guarded: guarded}, nil
	}
	changes, unsubscribe := s.hub.Subscribe(streams.Sessions, params.SessionID)
	defer unsubscribe()
	timeout := cmp.Or(time.Duration(held[0].ApprovalTimeout)*time.Second, defaultApprovalTimeout)
	for giveUp, poll := time.After(longPoll), time.Tick(streams.Poll); ; {
		approval, err := inTx(ctx, s, func(ctx context.Context, t *tx) (db.Approval, error) {
			return t.approvalFor(ctx, req, callHash(req.Name, input), reason, timeout)
		})
		verdict := verdictOn(&approval)
		// The first wait is told at once, so that the caller says that it waits if it must ask again.
		if err != nil || verdict.Decision != oas.VerdictDecisionWait || !req.Waiting.Value {
			return verdict, err
		}
		select {
		case <-changes.Ready():
			changes.Take()
		case <-poll:
		case <-giveUp:
			return verdict, nil
		case <-s.running.Done():
			return verdict, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// callHash leaves out the description with which Claude Code's own tools are labelled. An MCP tool's may be what it writes.
func callHash(name string, input map[string]any) []byte {
	if !strings.HasPrefix(name, "mcp__") {
		input = maps.Clone(input)
		delete(input, "description")
	}
	text, _ := json.Marshal([]any{name, input}) // it was decoded from JSON
	return new(sha256.Sum256(text))[:]
}

// approvalFor finds or creates a call's approval. One that is decided is used up by it.
func (t *tx) approvalFor(ctx context.Context, req *oas.ToolCall, hash []byte, reason string, timeout time.Duration) (none db.Approval, err error) {
	c := callOf(ctx)
	session, err := t.lockSession(ctx, c.found.at)
	if t.unaudited = true; err != nil {
		return none, err
	}
	// A runner that is being taken away might be killed between using an approval and making its call.
	if !hasAgentAtWork(&session) {
		return db.Approval{Status: string(oas.ApprovalStatusPending)}, nil
	}
	key := string(c.caller.Type) + " " + req.Key
	approval, err := t.ApprovalForCall(ctx, db.ApprovalForCallParams{SessionID: session.ID, CallHash: hash, CallKey: key, RunnerID: session.RunnerID})
	switch {
	case err == nil && (approval.Closed || approval.CallKey == key && approval.Status == string(oas.ApprovalStatusPending)):
		return approval, nil
	case err == nil:
		return approval, t.ApprovalTake(ctx, db.ApprovalTakeParams{ID: approval.ID, CallKey: key})
	case !errors.Is(err, pgx.ErrNoRows):
		return none, err
	}
	if pending, err := t.ApprovalsPending(ctx, session.ID); err != nil || len(pending) >= maxPendingApprovals {
		return none, cmp.Or[error](err, apierr.Conflict.New("the session has %d approvals pending, which is the limit", maxPendingApprovals))
	}
	seq, err := unsettledSeq(ctx, t.Queries, &session)
	if err != nil {
		return none, err
	}
	approval, err = t.ApprovalCreate(ctx, db.ApprovalCreateParams{
		ID: newID(), ProjectID: session.ProjectID, AgentID: session.AgentID, SessionID: session.ID, RunnerID: session.RunnerID, ReplyTo: seq,
		ToolName: req.Name, ToolInput: req.Input, CallHash: hash, CallKey: key, Reason: cmp.Or(reason, "It was waiting already."), ExpiresAt: time.Now().Add(timeout),
	})
	if err != nil {
		return none, err
	}
	t.unaudited, t.event.Detail = false, "asked about "+req.Name
	t.about(kindApproval, approval.ID)
	return approval, errors.Join(
		t.noteApproval(ctx, &session, &approval, record.CodeApprovalWaiting, describeApproval(&approval)),
		t.notify(ctx, db.NotificationCreateParams{
			ProjectID: session.ProjectID, Event: eventApprovalWaiting, ObjectID: approval.ID, // without the input, which may hold a password
			Text: fmt.Sprintf("Session %s waits for a person, at %s. See it with: acpctl describe approval %s", session.Name, req.Name, approval.ID),
		}),
	)
}

func verdictOn(approval *db.Approval) *oas.Verdict {
	verdict := &oas.Verdict{Decision: oas.VerdictDecisionDeny, Guarded: true}
	switch oas.ApprovalStatus(approval.Status) {
	case oas.ApprovalStatusPending:
		verdict.Decision = oas.VerdictDecisionWait
	case oas.ApprovalStatusApproved:
		verdict.Decision, verdict.Answers = oas.VerdictDecisionAllow, oas.NewOptAnswers(approval.Answers)
	default:
		verdict.Message.SetTo(record.Refusal(approval.Status, approval.Message))
	}
	return verdict
}
