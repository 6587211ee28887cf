package aguitest

import (
	"slices"

	"github.com/ambient-fleet/ambient/sdk/agui"
)

type events = []agui.Event

func framed(start, content, end agui.Event, deltas []string) events {
	all := events{start}
	for _, content.Delta = range deltas {
		all = append(all, content)
	}
	return append(all, end)
}

func message(start, content, end agui.Type, id string, deltas []string) events {
	return framed(agui.Event{Type: start, MessageID: id}, agui.Event{Type: content, MessageID: id}, agui.Event{Type: end, MessageID: id}, deltas)
}

// Text returns the events of one message.
func Text(id string, deltas ...string) []agui.Event {
	return message(agui.TextMessageStart, agui.TextMessageContent, agui.TextMessageEnd, id, deltas)
}

func reasoning(id string, deltas ...string) events {
	inner := message(agui.ReasoningMessageStart, agui.ReasoningMessageContent, agui.ReasoningMessageEnd, id, deltas)
	return slices.Concat(events{{Type: agui.ReasoningStart, MessageID: id}}, inner, events{{Type: agui.ReasoningEnd, MessageID: id}})
}

func call(id string, args ...string) events {
	of := func(kind agui.Type) agui.Event { return agui.Event{Type: kind, ToolCallID: id} }
	return append(framed(of(agui.ToolCallStart), of(agui.ToolCallArgs), of(agui.ToolCallEnd), args), of(agui.ToolCallResult))
}

// Run returns the events of the run that answers a message.
func Run(seq int64, parts ...[]agui.Event) []agui.Event {
	return slices.Concat(events{{Type: agui.RunStarted, Metadata: agui.Metadata{Seq: seq}}}, slices.Concat(parts...), events{{Type: agui.RunFinished}})
}

var (
	notice = events{{Type: agui.Custom, Name: agui.NoticeName, Value: map[string]any{"message": "Retrying."}}}

	// LiveRun is a run whose messages are easily mistaken for each other.
	LiveRun = Run(3, reasoning("r", "Hm", "m."), Text("a", "Do", "ne", "?"), call("c", `{"n": `, `1}`), notice, notice,
		Text("b", "Do", "ne", "?"), Text("d", "Do", "ne", "? Yés."))
	// RecordedRun is the same run, as the durable record tells it.
	RecordedRun = Run(3, Text("4", "Done?"), call("c", `{"n":1}`), notice, notice, Text("9", "Done?"), Text("10", "Done? Yés."))
)
