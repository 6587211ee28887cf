package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

const recentEvents = 10

// describeSession begins with the session's state and what to do about it, and ends with how it got there.
func (a *app) describeSession(ctx context.Context, req request) error {
	res, err := a.send(ctx, req)
	if err != nil {
		return err
	} else if a.format != view.Default {
		return a.show(req, res, true)
	}
	var session client.Session
	if err := json.Unmarshal(res.data, &session); err != nil {
		return err
	}
	value, err := view.Decode(res.data, req.Result)
	object, ok := value.(view.Object)
	if !ok {
		return err
	}
	object["since"] = fmt.Sprintf("%s (%s)", session.PhaseChangedAt.UTC().Format(time.RFC3339), view.Relative(time.Since(session.PhaseChangedAt)))
	object["restarts"], object["next_step"] = restarts(session), nextStep(session)
	delete(object, "phase_changed_at")
	delete(object, "sdk_restart_count")
	delete(object, "crash_count")
	a.printer(req.Result).Describe(object, "id", "name", "phase", "conditions", "since", "restarts", "next_step")

	history := requestFor("listRunnerEvents", session.ID)
	events, err := call[[]any](ctx, a, history)
	if err != nil || len(events) == 0 {
		return err
	}
	a.Out.Print(term.Bold, "\nRecent events:\n")
	return a.printer(history.Result).Print(events[max(0, len(events)-recentEvents):])
}

func restarts(session client.Session) string {
	if session.CrashCount > 0 {
		return fmt.Sprintf("%d (crashes in a row: %d)", session.SDKRestartCount, session.CrashCount)
	}
	return fmt.Sprint(session.SDKRestartCount)
}

func nextStep(session client.Session) string {
	var advice string
	switch phase := session.Phase; {
	case session.Asleep:
		advice = "It sleeps. Wake it with: acpctl session send ID MESSAGE"
	case session.WaitingFor == "approval":
		advice = "See what it waits for, and decide: acpctl session events ID"
	case session.WaitingFor != "":
		advice = "It goes on by itself when it may. To give it up: acpctl stop ID"
	case phase == client.PhasePending:
		advice = "Wait for its runner. If none comes, check that a control plane is running."
	case phase == client.PhaseCreating:
		advice = "Wait for its runner to be ready, and watch it with: acpctl session events ID"
	case phase == client.PhaseRunning && session.IdleSince.IsZero():
		advice = "The agent is at work. Watch it with: acpctl session events ID\nEnd its turn with: acpctl session interrupt ID"
	case phase == client.PhaseRunning:
		advice = "The agent waits for a message: acpctl session send ID MESSAGE"
	case phase == client.PhaseStopping:
		advice = "Wait for it to stop. Its files and conversation are kept."
	case phase == client.PhaseFailed:
		advice = "Put the cause right, then: acpctl session start ID\nWhat its runners logged: acpctl session logs ID"
	default:
		advice = "Start it with: acpctl session start ID"
	}
	if sdk.Ended(session.Phase) && session.ActiveSince.IsZero() {
		advice += "\nStage files for it first with: acpctl session files upload ID PATH --file FILE"
	}
	return strings.ReplaceAll(advice, " ID", " "+session.ID)
}

func (a *app) sendFeedback(cmd *cobra.Command) action {
	comment := cmd.Flags().String("comment", "", "What was good or bad. It goes into the payload.")
	return func(ctx context.Context, req request) error {
		if *comment != "" {
			if err := checkText("--comment", *comment); err != nil {
				return usagef("%w", err)
			}
			var payload map[string]json.RawMessage
			if given, ok := req.values["payload"].(json.RawMessage); ok && json.Unmarshal(given, &payload) != nil {
				return usagef("--payload: expected a JSON object")
			}
			merged := map[string]any{}
			for key, value := range payload {
				merged[key] = value
			}
			merged["comment"], req.values["payload"] = *comment, merged
		}
		return a.sendAndShow(ctx, req)
	}
}
