package claude

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// syntheticModel marks a message that Claude Code made up. The turn's result repeats its error.
const syntheticModel = "<synthetic>"

// translator turns Claude Code's output into events.
//
// A streamed block comes twice: as deltas and then, if it was completed, as an assistant line
// just before its stop. Any other block comes only as an assistant line.
type translator struct {
	emit func(agent.Event)

	streamed  string // the id of the message that was streamed last
	block     string // the id of its open block, if any
	completed bool   // whether that block's assistant line has come
}

func (t *translator) translate(l *line) {
	switch l.Type {
	case "command_lifecycle":
		t.lifecycle(l)
	case "system":
		t.system(l)
	case "stream_event":
		if l.ParentToolUseID == "" {
			t.stream(l)
		}
	case "assistant":
		t.assistant(l)
	case "user":
		t.results(l)
	case "result":
		t.endBlock()
		t.emit(ending(l))
	}
}

func (t *translator) lifecycle(l *line) {
	switch l.State {
	case "started":
		t.emit(agent.TurnStarted{InputID: l.CommandUUID})
	case "completed", "cancelled":
		t.emit(agent.InputDone{InputID: l.CommandUUID})
	}
}

func (t *translator) system(l *line) {
	switch l.Subtype {
	case "init":
		t.emit(agent.TurnStarted{})
	case "api_retry":
		t.emit(retry(l))
	case "compact_boundary":
		t.emit(agent.Notice{Code: "conversation_compacted", Message: "The earlier conversation was replaced by a summary, to fit the model's context."})
	case "informational":
		t.emit(agent.Notice{Code: "agent_notice", Message: l.Content})
	}
}

func (t *translator) stream(l *line) {
	switch event := l.Event; event.Type {
	case "message_start":
		t.endBlock()
		t.streamed = event.Message.ID
		t.emit(agent.Answering{})
	case "content_block_start":
		t.endBlock()
		if start, ok := blockStart(l.UUID, event.ContentBlock); ok {
			t.block, t.completed = start.ID, false
			t.emit(start)
			t.delta(event.ContentBlock.Text + event.ContentBlock.Thinking)
		}
	case "content_block_delta":
		t.delta(event.Delta.Text + event.Delta.Thinking + event.Delta.PartialJSON)
	case "content_block_stop":
		t.endBlock()
	case "message_stop":
		t.endBlock()
		if l.AbandonedBlocks != nil {
			t.streamed = ""
			t.emit(agent.Notice{Code: "response_retracted", Message: "The model's response broke off. Disregard the unfinished part."})
		}
	}
}

func (t *translator) delta(text string) {
	if t.block != "" && text != "" {
		t.emit(agent.BlockDelta{ID: t.block, Text: text})
	}
}

func (t *translator) endBlock() {
	if t.block != "" {
		t.emit(agent.BlockEnded{ID: t.block, Abandoned: !t.completed})
		t.block = ""
	}
}

func (t *translator) assistant(l *line) {
	subagent := l.ParentToolUseID != ""
	switch {
	case l.Message.Model == syntheticModel:
		return
	case !subagent && l.Message.ID == t.streamed:
		t.completed = true
		return
	case !subagent:
		t.endBlock()
		t.emit(agent.Answering{})
	}
	for i, block := range l.Message.Content {
		// What a subagent says is addressed to the agent, not to the user.
		if start, ok := blockStart(fmt.Sprintf("%s-%d", l.UUID, i), block); ok && (!subagent || start.Kind == agent.ToolCall) {
			t.emit(start)
			t.emit(agent.BlockDelta{ID: start.ID, Text: block.Text + block.Thinking + string(block.Input)})
			t.emit(agent.BlockEnded{ID: start.ID})
		}
	}
}

func (t *translator) results(l *line) {
	for _, block := range l.Message.Content {
		if block.Type != "tool_result" {
			continue
		}
		if block.ToolUseID == t.block { // a call that fails at once is answered before its stop
			t.endBlock()
		}
		t.emit(agent.ToolResult{CallID: block.ToolUseID, Content: block.Content.text(), IsError: block.IsError})
	}
}

// blockStart gives id to a block that has none of its own. It is false for a kind that is not shown,
// and for a block that AG-UI could not name.
func blockStart(id string, block contentBlock) (agent.BlockStarted, bool) {
	switch block.Type {
	case "text":
		return agent.BlockStarted{ID: id, Kind: agent.Text}, id != ""
	case "thinking":
		return agent.BlockStarted{ID: id, Kind: agent.Reasoning}, id != ""
	case "tool_use":
		return agent.BlockStarted{ID: block.ID, Kind: agent.ToolCall, ToolName: block.Name}, block.ID != "" && block.Name != ""
	default:
		return agent.BlockStarted{}, false
	}
}

func retry(l *line) agent.Event {
	if refusesKey(l.ErrorStatus) {
		return keyRefused(l.ErrorStatus, l.Error)
	}
	cause := "The model's endpoint gave no complete answer"
	if l.ErrorStatus != 0 {
		cause = fmt.Sprintf("The model's endpoint answered %d (%s)", l.ErrorStatus, l.Error)
	}
	return agent.Notice{Code: "model_retry", Message: fmt.Sprintf("%s. Trying again, %d of %d.", cause, l.Attempt, l.MaxRetries)}
}

// ending goes by is_error, because the subtype of an API error is "success".
func ending(l *line) agent.Event {
	if !l.IsError {
		return agent.TurnEnded{}
	}
	if refusesKey(l.APIErrorStatus) {
		return keyRefused(l.APIErrorStatus, l.Result)
	}
	if strings.HasPrefix(l.TerminalReason, "aborted") {
		return agent.TurnEnded{Error: &record.Notice{Code: record.CodeInterrupted, Message: "The turn was interrupted."}}
	}
	code := cmp.Or(l.TerminalReason, l.Subtype)
	message := cmp.Or(l.Result, strings.Join(l.Errors, "; "), "Claude Code ended the turn with "+code+".")
	return agent.TurnEnded{Error: &record.Notice{Code: code, Message: message}}
}

func refusesKey(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func keyRefused(status int, detail string) agent.Failed {
	return agent.Failed{Failure: &runnerspec.Failure{
		Reason: runnerspec.ReasonModelKeyRefused,
		Message: fmt.Sprintf("The model's endpoint refused the API key with status %d (%s). Correct the anthropic or vertex credential, or the control plane's ANTHROPIC_API_KEY, then start the session again.",
			status, detail),
	}}
}
