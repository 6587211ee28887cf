package runnerd

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// gate puts each of the agent's tool calls to the server. It implements [agent.Gate].
type gate struct {
	api        *api
	sidecars   sidecars
	space      workspace.Workspace
	unconfined bool

	calls, questions uplink.Reviews // a question needs a person whatever the policies are
}

func (g *gate) Review(ctx context.Context, tool string, input json.RawMessage) agent.Verdict {
	// A sidecar gates its own tools, since the agent can also call them from its shell.
	if slices.ContainsFunc(g.sidecars.roles, func(role string) bool {
		return role != runnerspec.RoleModel && strings.HasPrefix(tool, "mcp__"+role+"__")
	}) {
		return agent.Verdict{Allowed: true}
	}
	var file struct {
		Path     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
	}
	_ = json.Unmarshal(input, &file) // most tools name none
	call := client.ToolCall{Key: rand.Text(), Name: tool, Input: g.sidecars.secrets.Hide(string(input)), Unconfined: g.unconfined}
	if path := cmp.Or(file.Path, file.Notebook); path != "" {
		call.OutsideWorkspace = !g.space.Holds(path)
	}
	reviews := &g.calls
	if tool == record.AskTool {
		reviews = &g.questions
	}
	verdict := reviews.Tool(ctx, g.api.Uplink, call)
	return agent.Verdict{Allowed: verdict.Decision == client.VerdictDecisionAllow, Message: verdict.Message, Answers: verdict.Answers}
}

// recap tells an agent what was decided while it had no process, since Claude Code forgets a call that was waiting.
func recap(decided []client.Approval) string {
	var text strings.Builder
	for _, approval := range slices.Backward(decided) {
		switch {
		case approval.Status == client.ApprovalStatusPending:
		case approval.Status != client.ApprovalStatusApproved:
			fmt.Fprintf(&text, "\n\nYou had called %s with %s\n%s", approval.ToolName, approval.ToolInput, record.Refusal(string(approval.Status), approval.Message))
		case approval.ToolName == record.AskTool:
			for _, question := range slices.Sorted(maps.Keys(approval.Answers)) {
				fmt.Fprintf(&text, "\n\nYou had asked: %s\nThe answer is: %s", question, approval.Answers[question])
			}
		default:
			fmt.Fprintf(&text, "\n\nYou had called %s with %s\nThat call has not run, and a person has now approved it. Make it again, with exactly that input. %s",
				approval.ToolName, approval.ToolInput, approval.Message)
		}
	}
	return text.String()
}

// mentionApprovals gives the recap a turn of its own if no message is left to carry it.
func (l *turnLoop) mentionApprovals(session client.Session) {
	if l.recap != "" && session.DeliveredSeq <= session.SettledSeq {
		id := uuid.NewString()
		l.send(agent.Input{ID: id, Text: "Your process was restarted while you waited for a person."}, id, 0)
	}
}
