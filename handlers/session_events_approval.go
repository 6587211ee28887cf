package handlers

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// waits is how a stream tells of what its session waits for. An approval is a notice in the run.
// For an AG-UI client it also ends the run as an interrupt, and the run that resumes it goes on from that notice.
type waits struct {
	interrupts bool
	told       map[string]bool // the approvals, and the other reasons, that the subscriber has heard of

	resumed *db.Approval // whose notice is still to come
	skipped []agui.Event // the starts of the parts that are open meanwhile
}

// noticeIn returns the notice that an event carries, or the zero one.
func noticeIn(event *agui.Event) (notice record.Notice) {
	if event.Name == agui.NoticeName {
		text, _ := json.Marshal(event.Value) // it was decoded from JSON, or is a notice
		_ = json.Unmarshal(text, &notice)
	}
	return notice
}

// skip reports whether the subscriber saw an event before its interrupt.
func (e *eventStream) skip(event *agui.Event) bool {
	if e.resumed == nil || event.Type == agui.RunStarted {
		return false
	}
	if _, opens := event.Closer(); opens {
		e.skipped = append(e.skipped, *event)
	}
	e.skipped = slices.DeleteFunc(e.skipped, func(start agui.Event) bool {
		closer, _ := start.Closer()
		return closes(event, &closer)
	})
	if noticeIn(event).Approval != e.resumed.ID && !event.Terminal() {
		return true
	}
	open := e.skipped
	e.resumed, e.skipped = nil, nil
	for _, start := range open { // the interrupt closed them
		e.send(start)
		if closer, _ := start.Closer(); event.Terminal() {
			e.send(closer)
		}
	}
	return !event.Terminal()
}

// noteWait follows a notice that was just sent with an interrupt, if the subscriber wants one and it is due.
func (e *eventStream) noteWait(notice record.Notice) {
	e.told[notice.Approval+notice.Message] = true
	if !e.interrupts || notice.Code != record.CodeApprovalWaiting {
		return
	}
	approval, err := e.db.ApprovalGet(e.running, notice.Approval)
	if err != nil || approval.SessionID != e.session || approval.Status != string(oas.ApprovalStatusPending) {
		return
	}
	e.closeParts()
	reason := "tool_call"
	if approval.ToolName == record.AskTool {
		reason = "input_required"
	}
	e.send(agui.Event{Type: agui.RunFinished, Outcome: agui.Outcome{Type: "interrupt", Interrupts: []agui.Interrupt{
		{ID: approval.ID, Reason: reason, Message: notice.Message, ExpiresAt: approval.ExpiresAt.UTC()},
	}}})
}

// tellOfWait is for a session that has given up its runner. Its run stays open for the next one.
func (e *eventStream) tellOfWait(ctx context.Context) error {
	session, err := e.db.SessionGet(ctx, e.session)
	if err != nil {
		return err
	}
	pending, err := e.db.ApprovalsPending(ctx, e.session)
	var notices []record.Notice
	for i := range pending {
		notice := record.NewNotice(record.CodeApprovalWaiting, describeApproval(&pending[i]))
		notice.Approval = pending[i].ID
		notices = append(notices, notice)
	}
	if session.WaitingFor == waitBudget {
		notices = append(notices, record.NewNotice(record.CodeOverBudget, whyOf(&session).Message))
	}
	for _, notice := range notices {
		if e.told[notice.Approval+notice.Message] || e.done || e.question.Seq == 0 {
			continue
		}
		if e.resumed = nil; !e.inRun { // the runner that had the resumed one's notice is gone
			e.startRun()
			e.awaitSuccessor()
		}
		e.send(noticeEvent(notice))
	}
	return err
}

// resume decides the approvals that an AG-UI client answers, and returns the seq of the run that they interrupted.
func (e *eventStream) resume(ctx context.Context, s *Server, answers []oas.Resumption) (int64, error) {
	for _, answer := range answers {
		var payload struct {
			Approved *bool
			Message  string
			Answers  map[string]string
		}
		if len(answer.Payload) > 0 && json.Unmarshal(answer.Payload, &payload) != nil && json.Unmarshal(answer.Payload, &payload.Message) != nil {
			return 0, apierr.Invalid.New("payload must be a message, or an object with any of approved, message and answers")
		}
		// Only a question can be answered without a plain yes. Any other text might be a no.
		if approval, err := s.db.ApprovalGet(ctx, answer.InterruptId); err == nil && approval.SessionID == e.session &&
			approval.ToolName != record.AskTool && answer.Status == oas.ResumptionStatusResolved && payload.Approved == nil {
			return 0, apierr.Invalid.New(`payload must hold "approved": true or false, since interrupt %s is a tool call`, approval.ID)
		}
		status := oas.ApprovalStatusApproved
		if answer.Status == oas.ResumptionStatusCancelled || payload.Approved != nil && !*payload.Approved {
			status = oas.ApprovalStatusDenied
		}
		decision := oas.Decision{Message: optional(payload.Message), Answers: oas.NewOptAnswers(payload.Answers)}
		// Someone else may have decided first, and the client must still be able to go on.
		if _, err := s.decideApproval(ctx, answer.InterruptId, status, decision); err != nil && !apierr.Conflict.Has(err) {
			return 0, err
		}
	}
	approval, err := s.db.ApprovalGet(ctx, answers[len(answers)-1].InterruptId)
	e.resumed = &approval
	if err != nil || approval.ReplyTo > 0 {
		return approval.ReplyTo, err
	}
	return s.userMessageSeq(ctx, e.session, 0)
}
