package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
)

func (a *app) runCommand() *cobra.Command {
	op := operation("startAgent")
	op.Summary = "Give an agent a task, and watch it work"
	op.Description = `It starts the agent, or sends the task to its active session, and ends when that run does.
		The agent stays ready for the next task. Without a task, a new session works on the inbox,
		and an active one is only watched.`
	op.Example = "acpctl run fixer \"Make the tests pass.\"\nacpctl run reviewer --prompt-file review.md --json"
	op.Args = []string{"agent_id", "prompt"}
	op.Inputs = slices.DeleteFunc(slices.Clone(op.Inputs), func(in binding.Input) bool { return in.Name == "start" })

	cmd := &cobra.Command{Use: "run"}
	a.addJSONFlag(cmd)
	a.bind(cmd, []binding.Operation{op}, a.runAgent)
	return cmd
}

func (a *app) runAgent(ctx context.Context, req request) error {
	task := req.text("prompt")
	if req.has("prompt") && strings.TrimSpace(task) == "" {
		return usagef("the task is empty")
	}
	started, err := call[client.StartResult](ctx, a, req)
	if err != nil {
		return err
	}
	stream := sdk.Runs{SessionID: started.Session.ID}
	if started.Created {
		a.Remark("Started session %s.", stream.SessionID)
		if started.StartContext == "" {
			a.Remark("It has no task, prompt or unread inbox, so it waits for a message.")
			return nil
		}
		stream.Seq = sdk.StartContextSeq
		return a.followRuns(ctx, stream)
	}

	a.Remark("Continuing session %s.", stream.SessionID)
	for _, name := range slices.Sorted(maps.Keys(req.values)) {
		if in, _ := req.Input(name); in.In == binding.Body && name != "prompt" {
			a.Remark("It keeps its settings, so --%s has no effect until the agent is stopped.", in.Flag())
		}
	}
	if task != "" {
		message, err := a.push(ctx, requestFor("pushSessionMessage", stream.SessionID, task))
		if err != nil {
			return err
		}
		stream.Seq = message.Seq
	}
	return a.followRuns(ctx, stream)
}

func (a *app) agentStopCommand() *cobra.Command {
	op := operation("getAgent")
	op.Summary, op.Description, op.Example = "Stop an agent's active session", "", ""
	cmd := &cobra.Command{Use: "stop"}
	a.bind(cmd, []binding.Operation{op}, func(ctx context.Context, req request) error {
		agent, err := call[client.Agent](ctx, a, req)
		if err != nil {
			return err
		}
		if agent.CurrentSessionID == "" {
			a.Remark("%s has no active session.", agent.Name)
			return nil
		}
		return a.sendAndShow(ctx, requestFor("stopSession", agent.CurrentSessionID))
	})
	return cmd
}
