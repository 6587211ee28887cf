package claude

import (
	"context"
	"encoding/json"

	"github.com/ambient-fleet/ambient/runnerd/agent"
)

// request is what Claude Code asks of the runner.
type request struct {
	Subtype  string          `json:"subtype"`
	ToolName string          `json:"tool_name"`
	Input    json.RawMessage `json:"input"`
}

// askAlways installs a hook, since Claude Code would not ask about calls that it deems harmless.
// The hook only turns each call into a question: a hook that waited would time out, and a question does not.
func askAlways() object {
	hook := object{"hookCallbackIds": []string{"ask"}, "timeout": 24 * 60 * 60}
	return controlRequest("initialize", object{"subtype": "initialize", "hooks": object{"PreToolUse": []object{hook}}})
}

// answer replies to every request, since Claude Code waits for that.
func (p *Process) answer(ctx context.Context, l *line) {
	reply := func(response object) {
		response["request_id"] = l.RequestID
		p.send(object{"type": "control_response", "response": response})
	}
	switch l.Request.Subtype {
	case "hook_callback":
		reply(object{"subtype": "success", "response": object{"hookSpecificOutput": object{"hookEventName": "PreToolUse", "permissionDecision": "ask"}}})
	case "can_use_tool":
		ctx, withdraw := context.WithCancel(ctx)
		p.reviews.Store(l.RequestID, withdraw)
		p.workers.Go(func() {
			defer p.withdraw(l.RequestID)
			if verdict := p.gate.Review(ctx, l.Request.ToolName, l.Request.Input); ctx.Err() == nil {
				reply(object{"subtype": "success", "response": permission(verdict, l.Request.Input)})
			}
		})
	default:
		reply(object{"subtype": "error", "error": "the runner does not handle " + l.Request.Subtype})
	}
}

func (p *Process) withdraw(requestID string) {
	if withdraw, ok := p.reviews.LoadAndDelete(requestID); ok {
		withdraw.(context.CancelFunc)()
	}
}

func permission(verdict agent.Verdict, input json.RawMessage) object {
	switch answered := (object{}); {
	case !verdict.Allowed:
		return object{"behavior": "deny", "message": verdict.Message}
	case len(verdict.Answers) > 0 && json.Unmarshal(input, &answered) == nil:
		answered["answers"] = verdict.Answers
		return object{"behavior": "allow", "updatedInput": answered}
	}
	return object{"behavior": "allow"}
}
