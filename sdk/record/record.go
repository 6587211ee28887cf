// Package record describes the payloads of a session's durable record.
package record

import "encoding/json"

// The event types of the record. User and assistant payloads are plain text;
// the others are the JSON form of the types below.
const (
	TypeUser       = "user"
	TypeAssistant  = "assistant"
	TypeToolUse    = "tool_use"
	TypeToolResult = "tool_result"
	TypeSystem     = "system"
	TypeError      = "error"
	TypeFeedback   = "feedback" // a person's rating, with metaType, user and payload
)

const (
	// MaxPayload is the size of the largest payload. Longer assistant text takes several messages.
	MaxPayload = 1 << 20
	// MaxToolPayload is the size at which a tool's input or result is cut.
	MaxToolPayload = 128 << 10
)

// ToolUse is a call that the agent made.
type ToolUse struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	// Truncated says that Input is not the call's own object but a string holding its beginning.
	Truncated bool `json:"truncated,omitempty"`
}

// ToolResult is what a call returned.
type ToolResult struct {
	ToolUseID string `json:"tool_use_id"`
	Content   string `json:"content"`
	IsError   bool   `json:"is_error,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Notice is the payload of a system or an error message. An error message ends its run.
type Notice struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Approval is the id of the one that the notice is about.
	Approval string `json:"approval,omitempty"`
}

// The codes of the errors with which a person ends a run.
const (
	CodeStopped     = "stopped" // with its session
	CodeInterrupted = "interrupted"
)
