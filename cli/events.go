package cli

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const usualWait = 3 * time.Second // for a run to begin

func (a *app) addJSONFlag(cmd *cobra.Command) {
	cmd.Flags().BoolFunc("json", "The same as -o json. A stream has one object on each line.", func(value string) error {
		on, err := strconv.ParseBool(value)
		if on {
			a.format = view.JSON
		}
		return err
	})
}

func (a *app) showEvents(cmd *cobra.Command) action {
	a.addJSONFlag(cmd)
	return func(ctx context.Context, req request) error {
		// Only a server that has answered once is worth waiting for.
		session, err := a.session(ctx, req.text("session_id"))
		if err != nil {
			return err
		}
		return a.followRuns(ctx, sdk.Runs{SessionID: session.ID, Seq: req.integer("seq"), Later: req.values["follow"] == true})
	}
}

// showRun prints the frames that an AG-UI client would get.
func (a *app) showRun(*cobra.Command) action {
	return func(ctx context.Context, req request) error {
		res, err := a.open(ctx, req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		return a.relay(res.Body)
	}
}

// followRuns shows an agent's work, and fails if the run does.
func (a *app) followRuns(ctx context.Context, stream sdk.Runs) error {
	transcript := view.Transcript{Streams: a.Streams}
	printer, approvals := a.printer(""), approver{app: a, sessionID: stream.SessionID}
	waitIsOver := a.explainWait(ctx, stream.SessionID)
	defer waitIsOver()
	stream.Lost = func(error) {
		waitIsOver()
		transcript.EndLine()
		a.Remark("The connection is lost. Trying again for up to %.0f minutes.", sdk.DefaultPatience.Minutes())
	}
	var failure error
	for event, err := range a.api.FollowEvents(ctx, stream) {
		waitIsOver()
		if err != nil {
			transcript.EndLine()
			if ctx.Err() != nil || sdk.Retryable(err) {
				a.Remark("\nThe agent goes on without you.\n  Watch it: acpctl session events %s\n  Stop it:  acpctl stop %[1]s", stream.SessionID)
			}
			return err
		}
		if approval, ok := approvals.pending(ctx, event); ok {
			transcript.EndLine()
			approvals.ask(ctx, approval)
		} else if !a.format.Encoded() {
			transcript.Show(event)
		} else if value, err := view.From(event, ""); err != nil {
			return err
		} else if err := printer.Stream(value); err != nil {
			return err
		}
		if err := a.Out.Failure(); err != nil {
			return err
		}
		if failure = runFailure(event); failure != nil && stream.Later {
			a.Remark("%v", failure)
		}
	}
	return failure
}

// explainWait says why a run is slow to begin. Nothing else may print before over is called.
func (a *app) explainWait(ctx context.Context, sessionID string) (over func()) {
	ctx, cancel := context.WithCancel(ctx)
	var explaining sync.WaitGroup
	explaining.Go(func() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(usualWait):
		}
		if session, err := a.session(ctx, sessionID); err == nil {
			why := session.Conditions.Find(wire.ConditionReady).Message
			if session.Phase == client.PhaseRunning {
				why = "The agent answers messages one at a time, in order."
			}
			a.Remark("Waiting for the run to begin. The session is %s. %s", session.Phase, why)
		}
	})
	return func() {
		cancel()
		explaining.Wait()
	}
}

// runFailure returns an error for an event that ends its run badly.
func runFailure(end agui.Event) error {
	if end.Type == agui.RunError {
		return exitf(exitRunFailed, "the run failed: %s", cmp.Or(end.Message, end.Code))
	}
	if outcome := end.Outcome.Type; outcome != "" && outcome != "success" {
		return exitf(exitRunFailed, "the run ended early, with the outcome %q", outcome)
	}
	return nil
}
