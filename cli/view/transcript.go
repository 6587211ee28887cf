package view

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

// Transcript shows an agent's work as it happens.
type Transcript struct {
	Streams term.Streams

	calls   []*toolCall // those that have no result yet, oldest first
	awaited *toolCall   // the one whose result belongs on the unfinished line
	last    *toolCall   // the one on the last line, finished or not
	midLine bool
}

type toolCall struct {
	id, name string
	args     []byte
	shown    bool
}

// Show adds an event. How a run ended is left for the caller to say.
func (t *Transcript) Show(event agui.Event) {
	switch event.Type {
	case agui.TextMessageContent:
		t.say(term.Plain, event.Delta)
	case agui.ReasoningMessageContent:
		if !t.Streams.Out.Color && (!t.midLine || t.awaited != nil) {
			t.say(term.Plain, "(thinking) ")
		}
		t.say(term.Dim, event.Delta)
	case agui.TextMessageEnd, agui.ReasoningMessageEnd:
		t.EndLine()
	case agui.ToolCallStart:
		t.calls = append(t.calls, &toolCall{id: event.ToolCallID, name: event.ToolCallName})
	case agui.ToolCallArgs:
		call := t.call(event.ToolCallID)
		call.args = append(call.args, event.Delta...)
	case agui.ToolCallEnd:
		if t.awaited == nil {
			t.await(t.call(event.ToolCallID))
		}
	case agui.ToolCallResult:
		t.result(event)
	case agui.Custom:
		if event.Name == agui.NoticeName {
			t.notice(event.Value)
		}
	case agui.RunFinished, agui.RunError:
		for t.awaitNext() {
		}
		t.EndLine()
		t.calls = nil
	}
}

// EndLine finishes the line that is being written, if there is one.
func (t *Transcript) EndLine() {
	if t.midLine {
		t.write(term.Plain, "\n")
	}
	t.awaited = nil
}

func (t *Transcript) say(style term.Style, text string) {
	if t.awaited != nil {
		t.EndLine()
	}
	t.write(style, text)
	t.last = nil
}

func (t *Transcript) write(style term.Style, text string) {
	t.Streams.Out.Print(style, text)
	t.midLine = !strings.HasSuffix(text, "\n")
}

func (t *Transcript) call(id string) *toolCall {
	if i := slices.IndexFunc(t.calls, func(call *toolCall) bool { return call.id == id }); i >= 0 {
		return t.calls[i]
	}
	return &toolCall{id: id, name: "Tool"}
}

// await begins a call's line, so that the user sees what is running.
func (t *Transcript) await(call *toolCall) {
	t.EndLine()
	t.write(term.Cyan, "● "+callSummary(call.name, call.args))
	t.awaited, t.last, call.shown = call, call, true
}

func (t *Transcript) awaitNext() bool {
	i := slices.IndexFunc(t.calls, func(call *toolCall) bool { return !call.shown })
	if i >= 0 {
		t.await(t.calls[i])
	}
	return i >= 0
}

func (t *Transcript) result(event agui.Event) {
	call := t.call(event.ToolCallID)
	// Only a call's start gets a bullet. A second would look like a second run.
	switch {
	case !call.shown:
		t.await(call)
	case t.last != call:
		t.EndLine()
		t.write(term.Dim, "  result of "+callSummary(call.name, call.args))
	case t.awaited != call: // a remark ended its line
		t.write(term.Plain, " ")
	}
	var content string
	if event.Content != nil {
		content = *event.Content
	}
	style, summary := resultSummary(content, event.Metadata.IsError)
	t.write(style, " → "+summary)
	t.EndLine()
	t.last = nil
	t.calls = slices.DeleteFunc(t.calls, func(other *toolCall) bool { return other == call })
	t.awaitNext()
}

func (t *Transcript) notice(value any) {
	text, ok := value.(string)
	if !ok {
		data, _ := json.Marshal(value) // it was decoded from JSON
		text = noticeText(data)
	}
	t.EndLine()
	t.Streams.Err.Print(term.Yellow, text+"\n")
}
