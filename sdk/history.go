package sdk

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/ambient-fleet/ambient/sdk/agui"
)

// history remembers the runs that a new connection could replay.
type history struct {
	seq     int64           // of the newest run that answers a user message
	runs    map[string]*run // that run, and those which the agent began by itself after it
	current *run
}

// rewind prepares for a new connection.
func (h *history) rewind() {
	h.current = nil
	for _, run := range h.runs {
		run.replay = nil
	}
}

// add returns the events to pass on for one that arrived.
func (h *history) add(event agui.Event) []agui.Event {
	if event.Type == agui.RunStarted {
		seq, key := event.Metadata.Seq, event.RunID
		if seq > h.seq || h.runs == nil {
			h.seq, h.runs = max(h.seq, seq), map[string]*run{}
		}
		if seq > 0 {
			key = fmt.Sprint(seq)
		}
		// A message whose session stopped first is answered again after the next start.
		if known := h.runs[key]; known == nil || known.replay != nil || known.ended && known.empty() {
			h.runs[key] = &run{passed: map[string]int{}}
		}
		h.current = h.runs[key]
		h.current.replay = &replay{
			counts: map[string]int{}, messages: map[string]*reading{},
			calls: map[string][]agui.Event{}, claimed: map[*message]bool{},
		}
	}
	if h.current == nil {
		return []agui.Event{event}
	}
	return h.current.add(event)
}

// run is what has been passed on of one run.
//
// A replay may come from the durable record, which has no reasoning, has each message in one
// piece, and need not use the ids of the live stream. So messages are recognised by their text.
type run struct {
	passed   map[string]int // how many events of each identity
	messages []*message
	closers  []agui.Event // the events that would end what is still open, outermost first
	ended    bool
	replay   *replay // nil until the present connection reaches the run
}

func (r *run) empty() bool {
	const startAndEnd = 2
	return len(r.messages) == 0 && len(r.passed) <= startAndEnd
}

type message struct {
	start agui.Event
	text  []byte
	ended bool
}

// replay is how far the present connection has got through the run.
type replay struct {
	counts   map[string]int
	messages map[string]*reading
	calls    map[string][]agui.Event
	claimed  map[*message]bool
}

// reading is a message as the present connection delivers it.
type reading struct {
	start agui.Event
	text  []byte   // kept only until as is known
	as    *message // the message that its further content extends
}

var closerOf = map[agui.Type]agui.Type{
	agui.TextMessageStart:      agui.TextMessageEnd,
	agui.ReasoningMessageStart: agui.ReasoningMessageEnd,
	agui.ReasoningStart:        agui.ReasoningEnd,
}

func (r *run) add(event agui.Event) []agui.Event {
	if r.ended {
		return nil
	}
	fresh := r.fresh(event)
	for _, event := range fresh {
		if closer, opens := closerOf[event.Type]; opens {
			r.closers = append(r.closers, agui.Event{Type: closer, MessageID: event.MessageID})
		}
		r.closers = slices.DeleteFunc(r.closers, func(closer agui.Event) bool {
			return closer.Type == event.Type && closer.MessageID == event.MessageID
		})
	}
	if r.ended = event.Terminal(); r.ended {
		slices.Reverse(r.closers)
		return append(r.closers, fresh...)
	}
	return fresh
}

func (r *run) fresh(event agui.Event) []agui.Event {
	switch event.Type {
	case agui.TextMessageStart, agui.ReasoningMessageStart:
		r.replay.messages[event.MessageID] = &reading{start: event}
		return nil
	case agui.TextMessageContent, agui.ReasoningMessageContent, agui.TextMessageEnd, agui.ReasoningMessageEnd:
		if reading := r.replay.messages[event.MessageID]; reading != nil {
			return r.continueMessage(reading, event)
		}
	case agui.ToolCallStart, agui.ToolCallArgs, agui.ToolCallEnd:
		// The record spells arguments anew, so half of them could not be continued.
		r.replay.calls[event.ToolCallID] = append(r.replay.calls[event.ToolCallID], event)
		if event.Type != agui.ToolCallEnd {
			return nil
		}
		call := r.replay.calls[event.ToolCallID]
		delete(r.replay.calls, event.ToolCallID)
		return r.once(event, call...)
	}
	return r.once(event, event)
}

// once returns the events unless an earlier connection brought this occurrence of id.
func (r *run) once(id agui.Event, events ...agui.Event) []agui.Event {
	key := fmt.Sprint(id.Type, id.ToolCallID, id.Name, id.Value)
	if id.Type == agui.ReasoningStart || id.Type == agui.ReasoningEnd {
		key += id.MessageID
	}
	if r.replay.counts[key]++; r.replay.counts[key] <= r.passed[key] {
		return nil
	}
	r.passed[key]++
	return events
}

func (r *run) continueMessage(reading *reading, event agui.Event) []agui.Event {
	var fresh []agui.Event
	ends := event.Type == closerOf[reading.start.Type]
	if reading.as == nil {
		reading.text = append(reading.text, event.Delta...)
		known := r.recognise(reading, ends)
		if known != nil && !ends && len(reading.text) <= len(known.text) {
			return nil // nothing new yet, and it may still turn out to be another message
		}
		if known == nil {
			known = &message{start: reading.start}
			if slices.ContainsFunc(r.messages, func(m *message) bool { return m.start.MessageID == event.MessageID }) {
				known.start.MessageID += fmt.Sprint("-", len(r.messages))
			}
			r.messages = append(r.messages, known)
			fresh = append(fresh, known.start)
		}
		reading.as, r.replay.claimed[known] = known, true
		event.Delta = string(reading.text[len(known.text):])
	}
	as := reading.as
	event.MessageID = as.start.MessageID
	if event.Delta != "" {
		as.text = append(as.text, event.Delta...)
		content := event
		if content.Type = agui.TextMessageContent; as.start.Type == agui.ReasoningMessageStart {
			content.Type = agui.ReasoningMessageContent
		}
		fresh = slices.AppendSeq(fresh, content.Split())
	}
	if ends && !as.ended {
		as.ended, event.Delta = true, ""
		fresh = append(fresh, event)
	}
	return fresh
}

// recognise returns the first message of an earlier connection that the reading could be.
func (r *run) recognise(reading *reading, complete bool) *message {
	for _, known := range r.messages {
		if r.replay.claimed[known] || known.start.Type != reading.start.Type {
			continue
		}
		begins := !complete && bytes.HasPrefix(known.text, reading.text)
		extends := !known.ended && bytes.HasPrefix(reading.text, known.text)
		if begins || extends || bytes.Equal(known.text, reading.text) {
			return known
		}
	}
	return nil
}
