package runnerd

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/runnerd/live"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// output is where the agent's work goes: live to subscribers, and durably to the record.
type output struct {
	sessionID string
	hub       *live.Hub
	recorder  *recorder
	secrets   *redact.Secrets
}

// begin opens the run that answers the user message seq, or no message if that is zero.
func (o output) begin(runID string, seq int64) *runWriter {
	slog.Info("run started", "run", runID, "seq", seq)
	w := &runWriter{output: o, id: runID, seq: seq, publish: o.hub.Publish}
	w.publish(agui.Event{Type: agui.RunStarted, ThreadID: o.sessionID, RunID: runID, Metadata: agui.Metadata{Seq: seq}})
	return w
}

// between returns a writer for what subagents do while no run is open. AG-UI has no place for it, but the record has.
func (o output) between() *runWriter {
	return &runWriter{output: o, publish: func(agui.Event) {}}
}

// runWriter turns the agent's events into those of one run, with secrets masked.
type runWriter struct {
	output

	id       string
	seq      int64
	publish  func(agui.Event)
	answered bool
	open     []*block
}

// block is a piece of text or reasoning, or a tool call, that is still arriving.
type block struct {
	agent.BlockStarted

	mask  redact.Stream
	text  strings.Builder
	shown bool
}

func (w *runWriter) write(event agent.Event) {
	switch event := event.(type) {
	case agent.BlockStarted:
		b := &block{BlockStarted: event, mask: redact.Stream{Secrets: w.secrets}}
		w.open = append(w.open, b)
		if b.Kind == agent.ToolCall { // the others may turn out empty
			w.show(b)
		}
	case agent.BlockDelta:
		if b := w.block(event.ID); b != nil {
			w.extend(b, b.mask.Next(event.Text))
		}
	case agent.BlockEnded:
		if b := w.block(event.ID); b != nil {
			w.close(b, !event.Abandoned)
		}
	case agent.ToolResult:
		result := record.NewToolResult(event.CallID, w.secrets.Hide(event.Content), event.IsError)
		w.publish(agui.Event{
			Type: agui.ToolCallResult, MessageID: event.CallID + "-result", Role: "tool",
			ToolCallID: event.CallID, Content: &result.Content, Metadata: agui.Metadata{IsError: event.IsError},
		})
		w.recorder.record(w.seq, record.TypeToolResult, result.Payload())
	case agent.Notice:
		notice := record.NewNotice(event.Code, w.secrets.Hide(event.Message))
		w.publish(agui.Event{Type: agui.Custom, Name: agui.NoticeName, Value: notice})
		w.recorder.record(w.seq, record.TypeSystem, notice.Payload())
	}
}

func (w *runWriter) closeBlocks() {
	for len(w.open) > 0 {
		// The user has seen the unfinished text, but an unfinished call was never made.
		w.close(w.open[0], w.open[0].Kind == agent.Text)
	}
}

// end closes the run, as a success if failure is nil.
func (w *runWriter) end(failure *record.Notice) {
	w.closeBlocks()
	if failure == nil {
		slog.Info("run finished", "run", w.id)
		w.publish(agui.Event{Type: agui.RunFinished, ThreadID: w.sessionID, RunID: w.id, Outcome: agui.Outcome{Type: "success"}})
		return
	}
	notice := record.NewNotice(failure.Code, w.secrets.Hide(failure.Message))
	slog.Warn("run failed", "run", w.id, "code", notice.Code)
	w.publish(agui.Event{Type: agui.RunError, Code: notice.Code, Message: notice.Message})
	w.recorder.record(w.seq, record.TypeError, notice.Payload())
}

func (w *runWriter) block(id string) *block {
	if i := slices.IndexFunc(w.open, func(b *block) bool { return b.ID == id }); i >= 0 {
		return w.open[i]
	}
	return nil
}

func (w *runWriter) show(b *block) {
	b.shown = true
	switch b.Kind {
	case agent.Text:
		w.publish(agui.Event{Type: agui.TextMessageStart, MessageID: b.ID, Role: "assistant"})
	case agent.Reasoning:
		w.publish(agui.Event{Type: agui.ReasoningStart, MessageID: b.ID})
		w.publish(agui.Event{Type: agui.ReasoningMessageStart, MessageID: b.ID, Role: "reasoning"})
	case agent.ToolCall:
		w.publish(agui.Event{Type: agui.ToolCallStart, ToolCallID: b.ID, ToolCallName: b.ToolName})
	}
}

func (w *runWriter) extend(b *block, delta string) {
	if delta == "" {
		return
	}
	if !b.shown {
		w.show(b)
	}
	b.text.WriteString(delta)
	switch b.Kind {
	case agent.Text:
		w.publish(agui.Event{Type: agui.TextMessageContent, MessageID: b.ID, Delta: delta})
	case agent.Reasoning:
		w.publish(agui.Event{Type: agui.ReasoningMessageContent, MessageID: b.ID, Delta: delta})
	case agent.ToolCall:
		w.publish(agui.Event{Type: agui.ToolCallArgs, ToolCallID: b.ID, Delta: delta})
	}
}

// close ends a block and, if keep is set, records it. Reasoning is never recorded.
func (w *runWriter) close(b *block, keep bool) {
	w.open = slices.DeleteFunc(w.open, func(other *block) bool { return other == b })
	w.extend(b, b.mask.Rest())
	if !b.shown {
		return
	}
	switch b.Kind {
	case agent.Text:
		w.publish(agui.Event{Type: agui.TextMessageEnd, MessageID: b.ID})
		if keep {
			for payload := range record.TextPayloads(b.text.String()) {
				w.recorder.record(w.seq, record.TypeAssistant, payload)
			}
		}
	case agent.Reasoning:
		w.publish(agui.Event{Type: agui.ReasoningMessageEnd, MessageID: b.ID})
		w.publish(agui.Event{Type: agui.ReasoningEnd, MessageID: b.ID})
	case agent.ToolCall:
		if b.text.Len() == 0 { // a call without arguments has no deltas
			w.extend(b, "{}")
		}
		w.publish(agui.Event{Type: agui.ToolCallEnd, ToolCallID: b.ID})
		if keep {
			w.recorder.record(w.seq, record.TypeToolUse, record.NewToolUse(b.ID, b.ToolName, b.text.String()).Payload())
		}
	}
}
