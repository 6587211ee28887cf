package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"

	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// replay makes a run from the record, which has all of it but the reasoning.
// An unsettled run is given its ending, unless the record says better why it ended.
func (e *eventStream) replay(ctx context.Context, ending *agui.Event) error {
	e.startRun()
	var failure *record.Notice // an error ends the run only if nothing follows it
	for message, err := range e.replies(ctx, e.question.Seq) {
		if err != nil {
			return err
		}
		if failure != nil {
			e.send(noticeEvent(*failure))
			failure = nil
		}
		if message.EventType == record.TypeError {
			failure = new(noticeOf(message.Payload))
		}
		for _, event := range eventsOf(message) {
			event.Timestamp = message.CreatedAt.UnixMilli()
			e.send(event)
		}
	}
	switch {
	case failure != nil:
		e.send(agui.Event{Type: agui.RunError, Code: failure.Code, Message: failure.Message})
	case ending != nil:
		e.send(*ending)
	default:
		e.send(agui.Event{Type: agui.RunFinished, ThreadID: e.session, RunID: e.question.ID, Outcome: agui.Outcome{Type: "success"}})
	}
	e.out.Flush()
	return nil
}

// endAsRecorded ends an open run that no runner will take up: it was stopped, or its end was stored just before a crash.
func (e *eventStream) endAsRecorded(ctx context.Context) error {
	finished := agui.Event{Type: agui.RunFinished, Outcome: agui.Outcome{Type: "success"}}
	ending := finished
	for message, err := range e.replies(ctx, e.question.Seq) {
		if err != nil {
			return err
		}
		if ending = finished; message.EventType == record.TypeError {
			failure := noticeOf(message.Payload)
			ending = agui.Event{Type: agui.RunError, Code: failure.Code, Message: failure.Message}
		}
	}
	e.send(ending)
	e.out.Flush()
	return nil
}

// replies yields what the run that answered seq recorded.
func (e *eventStream) replies(ctx context.Context, seq int64) iter.Seq2[*streams.Message, error] {
	return func(yield func(*streams.Message, error) bool) {
		for page, err := range e.feeds.Read(ctx, e.session, seq) {
			if err != nil {
				yield(nil, err)
				return
			}
			for i := range page {
				if page[i].ReplyTo > seq || page[i].ReplyTo == seq && !yield(&page[i], nil) {
					return
				}
			}
		}
	}
}

// eventsOf trusts no payload to be whole or short, since the agent may have written it.
func eventsOf(message *streams.Message) []agui.Event {
	var (
		call   record.ToolUse
		result record.ToolResult
	)
	switch payload := []byte(message.Payload); {
	case message.EventType == record.TypeAssistant && message.Payload != "":
		return []agui.Event{
			{Type: agui.TextMessageStart, MessageID: message.ID, Role: "assistant"},
			{Type: agui.TextMessageContent, MessageID: message.ID, Delta: message.Payload},
			{Type: agui.TextMessageEnd, MessageID: message.ID},
		}
	case message.EventType == record.TypeToolUse && json.Unmarshal(payload, &call) == nil && call.ID != "" && call.Name != "" && call.Input != nil:
		return []agui.Event{
			{Type: agui.ToolCallStart, ToolCallID: call.ID, ToolCallName: call.Name},
			{Type: agui.ToolCallArgs, ToolCallID: call.ID, Delta: string(call.Input)},
			{Type: agui.ToolCallEnd, ToolCallID: call.ID},
		}
	case message.EventType == record.TypeToolResult && json.Unmarshal(payload, &result) == nil && result.ToolUseID != "":
		result = record.NewToolResult(result.ToolUseID, result.Content, result.IsError)
		return []agui.Event{{
			Type: agui.ToolCallResult, MessageID: message.ID, ToolCallID: result.ToolUseID, Content: &result.Content,
			Metadata: agui.Metadata{IsError: result.IsError},
		}}
	case message.EventType == record.TypeSystem:
		return []agui.Event{noticeEvent(noticeOf(message.Payload))}
	}
	return nil
}

func noticeOf(payload string) (notice record.Notice) {
	if json.Unmarshal([]byte(payload), &notice) != nil || notice.Message == "" {
		notice.Message = cmp.Or(payload, "The runner gave no reason.")
	}
	notice.Message = record.NewNotice(notice.Code, notice.Message).Message
	return notice
}

func noticeEvent(notice record.Notice) agui.Event {
	return agui.Event{Type: agui.Custom, Name: agui.NoticeName, Value: notice}
}
