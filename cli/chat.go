package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
)

const chatHelp = `Enter sends, unless the line ends with \. Ctrl-C interrupts the agent's turn.
/exit or Ctrl-D leaves the session running, and /stop stops it.`

// pasteGap is how soon a line must follow another to count as pasted with it.
const pasteGap = 30 * time.Millisecond

func (a *app) chatCommand() *cobra.Command {
	op := operation("getAgent")
	op.Summary = "Have a conversation with an agent"
	op.Description = `It joins the agent's active session, or starts one with your first message. ` + chatHelp +
		` From a pipe, each line is a message.`
	op.Example = "acpctl chat fixer\nacpctl chat shop/fixer --continue"
	cmd := &cobra.Command{Use: "chat"}
	continues := cmd.Flags().BoolP("continue", "c", false, "Go on with the agent's newest session, even if that has ended.")
	a.bind(cmd, []binding.Operation{op}, func(ctx context.Context, req request) error {
		agent, err := call[client.Agent](ctx, a, req)
		if err != nil {
			return err
		}
		c := chat{app: a, agent: agent, sessionID: agent.CurrentSessionID, ctrlC: make(chan os.Signal, 1)}
		if *continues && c.sessionID == "" {
			last, err := a.homeAgent(ctx, agent.ID)
			if err != nil {
				return err
			}
			c.sessionID = last.SessionID
		}
		// From here on, Ctrl-C is the chat's to interpret.
		signal.Notify(c.ctrlC, os.Interrupt)
		defer signal.Stop(c.ctrlC)
		return c.run(context.WithoutCancel(ctx))
	})
	return cmd
}

type chat struct {
	*app
	agent     client.Agent
	sessionID string // empty until the first message, unless it joined one
	ctrlC     chan os.Signal
}

var errInterrupted = exitError{context.Canceled, exitInterrupted}

func (c *chat) run(ctx context.Context) error {
	if c.Interactive() {
		c.Remark("You are talking to %s/%s. %s", c.agent.ProjectID, c.agent.Name, chatHelp)
	}
	for err := c.join(ctx); ; {
		if exit, ok := errors.AsType[exitError](err); ok && exit.code == exitRunFailed && c.Interactive() {
			c.Remark("%v", err)
		} else if err != nil {
			return err
		}
		message, readErr := c.read()
		switch err = nil; {
		case readErr != nil:
			return readErr
		case message == "/exit":
			return nil
		case message == "/stop":
			return c.stop(ctx)
		case message == "/help":
			c.Remark("%s", chatHelp)
		case message != "":
			err = c.say(ctx, message)
		}
	}
}

// join shows the run that is under way, if there is one.
func (c *chat) join(ctx context.Context) error {
	if c.sessionID == "" {
		return nil
	}
	c.Remark("Continuing session %s.", c.sessionID)
	session, err := c.session(ctx, c.sessionID)
	if err != nil || !sdk.Active(session.Phase) || !session.IdleSince.IsZero() || session.LastSeq == 0 {
		return err
	}
	return c.follow(ctx, 0)
}

// read returns the next message. The end of the input means /exit.
func (c *chat) read() (string, error) {
	if c.Interactive() {
		c.Err.Print(term.Bold, "\n> ")
	}
	var lines []string
	var complete <-chan time.Time
	for {
		select {
		case <-c.ctrlC:
			return "", errInterrupted
		case <-complete:
		case line, open := <-c.typedLines():
			if !open && lines == nil {
				return "/exit", nil
			}
			if lines, complete = append(lines, line), nil; open && c.Interactive() {
				if start, continued := strings.CutSuffix(line, `\`); continued {
					lines[len(lines)-1] = start
				} else {
					complete = time.After(pasteGap)
				}
				continue
			}
		}
		message := strings.TrimSpace(strings.Join(lines, "\n"))
		return message, checkText("the message", message)
	}
}

func (c *chat) say(ctx context.Context, message string) error {
	if c.sessionID == "" {
		start := requestFor("startAgent", c.agent.ID)
		start.values[binding.Project], start.values["prompt"] = c.agent.ProjectID, message
		started, err := call[client.StartResult](ctx, c.app, start)
		if err != nil {
			return err
		}
		if c.sessionID = started.Session.ID; started.Created {
			c.Remark("Started session %s.", c.sessionID)
			return c.follow(ctx, sdk.StartContextSeq)
		}
	}
	sent, err := c.push(ctx, requestFor("pushSessionMessage", c.sessionID, message))
	if err != nil {
		return err
	}
	if err := c.resume(ctx); err != nil {
		return err
	}
	return c.follow(ctx, sent.Seq)
}

// resume starts the session again if it has ended, or once it has if it is stopping.
func (c *chat) resume(ctx context.Context) error {
	for poll := time.Tick(listPause); ; {
		switch session, err := c.session(ctx, c.sessionID); {
		case err != nil || sdk.Active(session.Phase):
			return err
		case sdk.Ended(session.Phase):
			_, err = c.send(ctx, requestFor("startSession", c.sessionID))
			return err
		}
		select {
		case <-poll:
		case <-c.ctrlC:
			return errInterrupted
		}
	}
}

// follow shows a run. Ctrl-C asks the agent to end it, and a second one leaves.
func (c *chat) follow(ctx context.Context, seq int64) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	ended := make(chan error, 1)
	go func() { ended <- c.followRuns(ctx, sdk.Runs{SessionID: c.sessionID, Seq: seq}) }()
	for asked := false; ; asked = true {
		select {
		case err := <-ended:
			return err
		case <-c.ctrlC:
		}
		if !asked && c.Interactive() {
			if _, err := c.api.InterruptSession(ctx, c.sessionID); err == nil {
				continue
			}
		}
		leave()
		<-ended
		return errInterrupted
	}
}

func (c *chat) stop(ctx context.Context) error {
	if c.sessionID == "" {
		return nil
	}
	return c.sendAndShow(ctx, requestFor("stopSession", c.sessionID))
}
