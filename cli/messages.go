package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	idempotencyKey = "Idempotency-Key"
	pushAttempts   = 5
)

func (a *app) sendMessage(cmd *cobra.Command) action {
	watch := cmd.Flags().BoolP("follow", "f", false, "Watch the agent answer.")
	a.addJSONFlag(cmd)
	return func(ctx context.Context, req request) error {
		message, err := a.push(ctx, req)
		if err != nil {
			return err
		}
		// The message is stored, so nothing here is a reason to fail.
		if session, err := a.session(ctx, message.SessionID); err == nil && !sdk.Active(session.Phase) {
			a.Remark("The session is %s, so the message waits for: acpctl session start %s", session.Phase, session.ID)
		}
		switch {
		case *watch:
			return a.followRuns(ctx, sdk.Runs{SessionID: message.SessionID, Seq: message.Seq})
		case a.format == view.Default:
			a.confirmChange("message", fmt.Sprint(message.Seq), "sent")
			return nil
		}
		return a.printValue(message, req.Result)
	}
}

// push stores a message once, however often it has to be sent.
func (a *app) push(ctx context.Context, req request) (client.SessionMessage, error) {
	if req.text(idempotencyKey) == "" {
		req.values[idempotencyKey] = rand.Text()
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval = 100 * time.Millisecond
	inDoubt := false
	message, err := backoff.Retry(ctx, func() (client.SessionMessage, error) {
		message, err := call[client.SessionMessage](ctx, a, req)
		if _, isOurs := errors.AsType[exitError](err); isOurs || !sdk.Retryable(err) {
			return message, backoff.Permanent(err)
		}
		if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
			inDoubt = true
		}
		return message, err
	}, backoff.WithBackOff(pause), backoff.WithMaxTries(pushAttempts))
	if err != nil && inDoubt {
		a.Remark("The message may have been stored. To be sure of one copy, use: acpctl session send %s MESSAGE --idempotency-key %s",
			req.text("session_id"), req.text(idempotencyKey))
	}
	return message, err
}

func (a *app) showMessages(cmd *cobra.Command) action {
	stayOpen := cmd.Flags().BoolP("follow", "f", false, "Stay open for new messages.")
	a.addJSONFlag(cmd)
	return func(ctx context.Context, req request) error {
		// The stream waits out every failure, so a plain request comes first even when following.
		messages, err := call[[]client.SessionMessage](ctx, a, req)
		if err != nil {
			return err
		}
		if !*stayOpen && a.format != view.Default {
			return a.printValue(messages, req.Result)
		}
		printer, seq := a.printer(req.Result), req.integer("after_seq")
		for _, message := range messages {
			if err := a.streamMessage(printer, message); err != nil {
				return err
			}
			seq = message.Seq
		}
		if !*stayOpen {
			return nil
		}
		for message, err := range a.api.FollowMessages(ctx, req.text("session_id"), seq) {
			if err != nil {
				return err
			}
			if err := a.streamMessage(printer, message); err != nil {
				return err
			}
		}
		return nil
	}
}

func (a *app) streamMessage(printer *view.Printer, message client.SessionMessage) error {
	if a.format == view.Default {
		view.Message(a.Out, message)
		return a.Out.Failure()
	}
	value, err := view.From(message, printer.Shape)
	if err != nil {
		return err
	}
	return printer.Stream(value)
}

func (a *app) session(ctx context.Context, id string) (client.Session, error) {
	return call[client.Session](ctx, a, requestFor("getSession", id))
}
