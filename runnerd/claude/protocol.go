package claude

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/ambient-fleet/ambient/runnerd/agent"
)

// line holds what the bridge reads from any line of Claude Code's output.
type line struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`

	// command_lifecycle
	CommandUUID string `json:"command_uuid"`
	State       string `json:"state"`

	// stream_event, assistant and user
	ParentToolUseID string      `json:"parent_tool_use_id"` // set on a subagent's lines
	Event           streamEvent `json:"event"`
	Message         message     `json:"message"`
	AbandonedBlocks *struct{}   `json:"abandoned_blocks"`

	// system
	Content     string `json:"content"`
	Error       string `json:"error"`
	ErrorStatus int    `json:"error_status"`
	Attempt     int    `json:"attempt"`
	MaxRetries  int    `json:"max_retries"`

	taskLine
	Tasks []taskLine `json:"tasks"`

	// result
	IsError        bool     `json:"is_error"`
	Result         string   `json:"result"`
	Errors         []string `json:"errors"`
	TerminalReason string   `json:"terminal_reason"`
	APIErrorStatus int      `json:"api_error_status"`

	Response controlResponse `json:"response"` // control_response

	// control_request
	RequestID string  `json:"request_id"`
	Request   request `json:"request"`
}

// streamEvent is an event of the Messages API.
type streamEvent struct {
	Type         string       `json:"type"`
	Message      message      `json:"message"`
	ContentBlock contentBlock `json:"content_block"`
	Delta        struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		PartialJSON string `json:"partial_json"`
	} `json:"delta"`
}

type message struct {
	ID      string  `json:"id"`
	Model   string  `json:"model"`
	Content content `json:"content"`
}

type contentBlock struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Thinking string `json:"thinking"`

	// tool_use
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`

	// tool_result
	ToolUseID string  `json:"tool_use_id"`
	Content   content `json:"content"`
	IsError   bool    `json:"is_error"`
}

// content is a list of blocks, for which a string may stand.
type content []contentBlock

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return decode(data, (*[]contentBlock)(c))
}

// text joins the blocks, and names those that are not text.
func (c content) text() string {
	parts := make([]string, len(c))
	for i, block := range c {
		if parts[i] = block.Text; block.Type != "text" {
			parts[i] = "[" + block.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}

func parseLine(data []byte) (*line, error) {
	var l line
	return &l, decode(data, &l)
}

// decode skips a field of an unexpected type: lines of different kinds use one name for different things.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}

type object = map[string]any

func userLine(input agent.Input) object {
	return object{
		"type":    "user",
		"uuid":    input.ID,
		"message": object{"role": "user", "content": input.Text},
		// Otherwise "/clear" would run as a command, and "@/etc/passwd" would attach that file.
		"client_composed": true,
	}
}
