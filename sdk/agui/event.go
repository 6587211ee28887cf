// Package agui holds the part of the AG-UI 1.0 protocol that Ambient's live event streams use.
package agui

import "time"

// Type says what an Event reports.
type Type string

// The event types that a session emits.
const (
	RunStarted  Type = "RUN_STARTED"
	RunFinished Type = "RUN_FINISHED"
	RunError    Type = "RUN_ERROR"

	TextMessageStart   Type = "TEXT_MESSAGE_START"
	TextMessageContent Type = "TEXT_MESSAGE_CONTENT"
	TextMessageEnd     Type = "TEXT_MESSAGE_END"

	ReasoningStart          Type = "REASONING_START"
	ReasoningMessageStart   Type = "REASONING_MESSAGE_START"
	ReasoningMessageContent Type = "REASONING_MESSAGE_CONTENT"
	ReasoningMessageEnd     Type = "REASONING_MESSAGE_END"
	ReasoningEnd            Type = "REASONING_END"

	ToolCallStart  Type = "TOOL_CALL_START"
	ToolCallArgs   Type = "TOOL_CALL_ARGS"
	ToolCallEnd    Type = "TOOL_CALL_END"
	ToolCallResult Type = "TOOL_CALL_RESULT"

	Custom Type = "CUSTOM"
)

// NoticeName names the custom event whose value is a record.Notice.
const NoticeName = "ambient:notice"

// Event is one AG-UI event. Its Type decides which of the other fields are set.
type Event struct {
	Type      Type     `json:"type"`
	Timestamp int64    `json:"timestamp,omitempty"` // Unix milliseconds
	Metadata  Metadata `json:"metadata,omitzero"`

	ThreadID string  `json:"threadId,omitempty"` // the session's id
	RunID    string  `json:"runId,omitempty"`
	Outcome  Outcome `json:"outcome,omitzero"`

	MessageID string `json:"messageId,omitempty"`
	Role      string `json:"role,omitempty"`
	Delta     string `json:"delta,omitempty"` // required by the protocol, so never send an empty one

	ToolCallID   string  `json:"toolCallId,omitempty"`
	ToolCallName string  `json:"toolCallName,omitempty"`
	Content      *string `json:"content,omitempty"` // a tool's result, which may be empty

	Message string `json:"message,omitempty"` // why a run failed
	Code    string `json:"code,omitempty"`

	Name  string `json:"name,omitempty"` // of a custom event
	Value any    `json:"value,omitempty"`
}

// Metadata carries what Ambient adds to the protocol.
type Metadata struct {
	// Seq, on RUN_STARTED, is the seq of the user message that the run answers.
	// It is zero for a run that the agent began by itself.
	Seq int64 `json:"seq,omitempty"`
	// IsError, on TOOL_CALL_RESULT, says that the tool failed.
	IsError bool `json:"isError,omitempty"`
}

// Outcome says how a finished run ended.
type Outcome struct {
	Type       string      `json:"type"`
	Interrupts []Interrupt `json:"interrupts,omitempty"`
}

// Interrupt is an approval that a run ended to wait for.
type Interrupt struct {
	ID        string    `json:"id"`
	Reason    string    `json:"reason"`
	Message   string    `json:"message"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Terminal reports whether the event ends its run.
func (e Event) Terminal() bool {
	return e.Type == RunFinished || e.Type == RunError
}

// Closer returns the event that ends what this one starts, if it starts a part of a run.
func (e Event) Closer() (closer Event, opens bool) {
	switch e.Type {
	case TextMessageStart:
		return Event{Type: TextMessageEnd, MessageID: e.MessageID}, true
	case ReasoningStart:
		return Event{Type: ReasoningEnd, MessageID: e.MessageID}, true
	case ReasoningMessageStart:
		return Event{Type: ReasoningMessageEnd, MessageID: e.MessageID}, true
	case ToolCallStart:
		return Event{Type: ToolCallEnd, ToolCallID: e.ToolCallID}, true
	default:
		return Event{}, false
	}
}
