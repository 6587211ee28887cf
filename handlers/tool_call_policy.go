package handlers

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/toolpolicy"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// whyAsk says why a call needs a person, or is empty, and reports whether the session has any policy.
// The chain is the session and its starters. The call is judged as one of each of them, so delegating it gains nothing.
func whyAsk(chain []db.ApprovalPoliciesRow, project string, req *oas.ToolCall, input map[string]any) (reason string, guarded bool) {
	if req.Name == record.AskTool {
		return "The agent has a question.", true
	}
	type rule struct {
		whose, text string
		as          *db.ApprovalPoliciesRow
	}
	own := &chain[0]
	rules := []rule{{"The project's approval_policy", own.ProjectPolicy, own}, {"The agent's approval_policy", own.AgentPolicy, own}}
	if own.ProjectPolicy+own.AgentPolicy == "" && req.Unconfined.Value {
		rules = append(rules, rule{"The default policy for an agent with no sandbox", toolpolicy.Unconfined, own})
	}
	for _, starter := range chain[1:] {
		const theirs = "The approval_policy of an agent that started this one"
		rules = append(rules, rule{theirs, starter.AgentPolicy, own}, rule{theirs, starter.AgentPolicy, &starter},
			rule{"The project's approval_policy, for a session that started this one,", starter.ProjectPolicy, &starter})
	}
	tool := toolpolicy.Tool{Name: req.Name, Input: input, OutsideWorkspace: req.OutsideWorkspace.Value}
	for _, r := range rules {
		if r.text == "" {
			continue
		}
		switch asks, err := toolpolicy.Asks(r.text, callBy(r.as, project, tool)); {
		case err != nil:
			return strings.ReplaceAll(fmt.Sprintf("%s could not be evaluated: %.200s.", r.whose, err), "\x00", ""), true
		case asks:
			return r.whose + " asks for it.", true
		}
		guarded = true
	}
	return "", guarded
}

func callBy(s *db.ApprovalPoliciesRow, project string, tool toolpolicy.Tool) toolpolicy.Call {
	call := toolpolicy.Call{Tool: tool, Agent: toolpolicy.Agent{Name: s.AgentName}, Session: toolpolicy.Session{
		ID: s.ID, Project: project, Name: s.Name, CreatedBy: s.CreatedByUserID, Model: s.LLMModel, Labels: s.Labels,
		CostUSD: s.CostUSD, Scheduled: s.ScheduledSessionID != nil, Delegated: s.StartedBySessionID != nil,
	}}
	_ = json.Unmarshal(s.AgentLabels, &call.Agent.Labels) // they were stored from such a map
	return call
}
