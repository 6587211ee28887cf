package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

var approvals = listing[db.Approval, oas.Approval]{
	kind: "Approval", table: "approvals", order: "status <> 'pending', created_at DESC, id", show: showApproval,
	scopes: map[policy.Scope]string{policy.Project: "project_id", policy.Agent: "agent_id", policy.Session: "session_id"},
}

func showApproval(approval *db.Approval) oas.Approval {
	shown := rows.Approval(approval)
	shown.Summary = summarize(approval)
	return shown
}

func (s *Server) approvalLinger() time.Duration {
	return cmp.Or(s.ApprovalLinger, DefaultApprovalLinger)
}

// questionsOf returns the texts of what the agent asks, if that is what it does.
func questionsOf(approval *db.Approval) (texts []string) {
	var input struct{ Questions []struct{ Question string } }
	if approval.ToolName == record.AskTool && json.Unmarshal([]byte(approval.ToolInput), &input) == nil {
		for _, q := range input.Questions {
			texts = append(texts, q.Question)
		}
	}
	return texts
}

// summarize makes one line of the input, and says so if that is not all of it.
func summarize(approval *db.Approval) string {
	const longest = 200
	var input map[string]any
	_ = json.Unmarshal([]byte(approval.ToolInput), &input) // it was read when it was stored
	command, _ := input["command"].(string)
	path, _ := input["file_path"].(string)
	text := []rune(strings.NewReplacer("\n", `\n`, "\r", `\r`, "\x00", `\0`).Replace(cmp.Or(strings.Join(questionsOf(approval), " "), command, path, approval.ToolInput)))
	if len(text) > longest {
		return fmt.Sprintf("%s (and %d more characters)", string(text[:longest]), len(text)-longest)
	}
	return string(text)
}

func describeApproval(approval *db.Approval) string {
	if approval.ToolName == record.AskTool {
		return fmt.Sprintf("The agent asks: %s\nAnswer with: acpctl approve %s ANSWER", summarize(approval), approval.ID)
	}
	return fmt.Sprintf("The agent wants to use %s: %s\nDecide with: acpctl approve %s, or acpctl deny %[3]s", approval.ToolName, summarize(approval), approval.ID)
}

// ListApprovals lists approvals, pending ones first.
func (s *Server) ListApprovals(ctx context.Context, params oas.ListApprovalsParams) (*oas.ApprovalList, error) {
	page, err := approvals.list(ctx, s, equal("project_id", cmp.Or(params.ProjectID.Value, params.XAmbientProject.Value)),
		equal("session_id", params.SessionID.Value), equal("status", string(params.Status.Value)))
	return (*oas.ApprovalList)(page), err
}

// GetApproval returns an approval.
func (s *Server) GetApproval(ctx context.Context, params oas.GetApprovalParams) (*oas.Approval, error) {
	approval, err := s.db.ApprovalGet(ctx, params.ApprovalID)
	return new(showApproval(&approval)), err
}

// Approve lets a call run once, or answers a question.
func (s *Server) Approve(ctx context.Context, req oas.OptDecision, params oas.ApproveParams) (*oas.Approval, error) {
	return s.decideApproval(ctx, params.ApprovalID, oas.ApprovalStatusApproved, req.Value)
}

// Deny refuses a call.
func (s *Server) Deny(ctx context.Context, req oas.OptDecision, params oas.DenyParams) (*oas.Approval, error) {
	return s.decideApproval(ctx, params.ApprovalID, oas.ApprovalStatusDenied, req.Value)
}

// decideApproval decides an approval of the call's session. That session's lock guards all of its approvals.
func (s *Server) decideApproval(ctx context.Context, id string, status oas.ApprovalStatus, decision oas.Decision) (*oas.Approval, error) {
	c := callOf(ctx)
	defer prompt(s.waitMayEnd)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Approval, error) {
		session, err := t.lockSession(ctx, c.found.at)
		if err != nil {
			return nil, err
		}
		approval, err := t.ApprovalGet(ctx, id)
		if approval.Status == string(oas.ApprovalStatusPending) && time.Now().After(approval.ExpiresAt) {
			approval.Status = string(oas.ApprovalStatusExpired)
		}
		switch {
		case err != nil || approval.SessionID != session.ID:
			return nil, cmp.Or[error](noRowsAsNil(err), notFound("approval", id))
		case approval.Status == string(status):
			t.unaudited = true
			return new(showApproval(&approval)), nil
		case approval.Status != string(oas.ApprovalStatusPending):
			return nil, apierr.Conflict.New("it is %s already: send the session a message if its agent should try again", approval.Status)
		}
		decided := db.ApprovalDecideParams{ID: id, Status: string(status), Message: decision.Message.Value, DecidedBy: c.caller.Name, Answers: map[string]string{}}
		if status == oas.ApprovalStatusApproved {
			if decided.Answers, err = answersTo(&approval, decision); err != nil {
				return nil, err
			}
		}
		t.about(kindApproval, id)
		t.event.Detail = string(status) + " " + approval.ToolName
		approval, err = t.settleApproval(ctx, &session, decided)
		return new(showApproval(&approval)), err
	})
}

// answersTo takes the message as the answer to each question that has none of its own.
func answersTo(approval *db.Approval, decision oas.Decision) (map[string]string, error) {
	answers := map[string]string{}
	for _, question := range questionsOf(approval) {
		if answers[question] = cmp.Or(decision.Answers.Value[question], decision.Message.Value); answers[question] == "" {
			return nil, apierr.Invalid.New("the agent asks %.200q: give your answer as message, or in answers under that text", question)
		}
	}
	return answers, nil
}

func (t *tx) settleApproval(ctx context.Context, session *db.Session, decision db.ApprovalDecideParams) (db.Approval, error) {
	approval, err := t.ApprovalDecide(ctx, decision)
	if err != nil {
		return approval, err
	}
	t.announce(streams.Change{Topic: streams.Sessions, ID: session.ID, Place: placeOfSession(session)})
	text := fmt.Sprintf("%s %s %s.", approval.DecidedBy, approval.Status, approval.ToolName)
	if approval.Status == string(oas.ApprovalStatusExpired) {
		text = "Nobody decided on " + approval.ToolName + " in time, so it is denied."
	}
	return approval, t.noteApproval(ctx, session, &approval, record.CodeApprovalDecided, text)
}

func (t *tx) noteApproval(ctx context.Context, session *db.Session, approval *db.Approval, code, text string) error {
	notice := record.NewNotice(code, text)
	notice.Approval = approval.ID
	return t.appendMessage(ctx, session, record.TypeSystem, notice.Payload(), approval.ReplyTo)
}

// expireApprovals returns those that are still pending, oldest first.
func (t *tx) expireApprovals(ctx context.Context, session *db.Session) (left []db.Approval, err error) {
	pending, err := t.ApprovalsPending(ctx, session.ID)
	for i := 0; i < len(pending) && err == nil; i++ {
		if time.Now().Before(pending[i].ExpiresAt) {
			left = append(left, pending[i])
		} else {
			_, err = t.settleApproval(ctx, session, db.ApprovalDecideParams{ID: pending[i].ID, Status: string(oas.ApprovalStatusExpired), Answers: map[string]string{}})
		}
	}
	return left, err
}

// closeApprovals is for when a session's agent has nothing under way, so no call can be waiting, or be made again.
func (s *Server) closeApprovals(ctx context.Context, at policy.Place, turnEnded bool) error {
	if open, err := s.db.ApprovalsAreOpen(ctx, at.Session); err != nil || !open {
		return err
	}
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		t.unaudited = true
		session, err := t.lockSession(ctx, at)
		if err != nil || session.WaitingFor != "" || !turnEnded && session.IdleSince == nil {
			return err
		}
		t.announce(streams.Change{Topic: streams.Sessions, ID: session.ID, Place: at})
		return t.ApprovalsClose(ctx, session.ID)
	})
}
