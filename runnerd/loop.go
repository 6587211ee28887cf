package runnerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// cutShortPrompt stands in for a message that the agent already has, which it must not act on twice.
const cutShortPrompt = "Your last turn was cut short because your process was restarted. " +
	"Commands that were running have been ended, and may or may not have taken effect. " +
	"Check the state of the workspace, then finish answering the user's last request without repeating what is done."

// turnLoop gives the agent one user message at a time, and makes a run of each of its turns.
type turnLoop struct {
	output  output
	bridge  agent.Bridge
	setup   setup
	backlog int64           // an earlier runner may have delivered the messages up to this seq
	notices []record.Notice // for the next run
	recap   string          // of approvals, for the next input

	pending *delivery       // sent to the agent, which has not taken it up
	current *runWriter      // the open run
	between *runWriter      // stands in while there is none
	storing <-chan struct{} // not nil until the last run is stored

	start     string           // names the session's latest start
	tasks     int              // that run in the background
	taskEnded <-chan time.Time // not nil just after the last of them has ended
	activity  client.ProgressActivity

	beforeTurn func()

	steps chan func() error
	ended chan struct{}
}

func newTurnLoop(out output, bridge agent.Bridge, setup setup, backlog int64) *turnLoop {
	return &turnLoop{
		output: out, between: out.between(), bridge: bridge, setup: setup, backlog: backlog, notices: setup.notices,
		steps: make(chan func() error), ended: make(chan struct{}),
	}
}

// delivery is an input, and the run that will answer it.
type delivery struct {
	inputID string
	runID   string
	seq     int64
}

// run always ends with an error: the agent's failure, or the cause of ctx's end.
func (l *turnLoop) run(ctx context.Context, messages <-chan client.SessionMessage, notices <-chan record.Notice) error {
	defer close(l.ended)
	for ctx.Err() == nil {
		l.reportActivity()
		// The agent would merge a message into a running turn. Waiting for the record as well
		// means that a crash leaves at most one message in doubt.
		next := messages
		if l.inTurn() || l.storing != nil {
			next = nil
		}
		var err error
		select {
		case message := <-next:
			err = l.deliver(message)
		case event := <-l.bridge.Events():
			err = l.handle(event)
		case notice := <-notices: // the record has it already
			cmp.Or(l.current, l.between).publish(agui.Event{Type: agui.Custom, Name: agui.NoticeName, Value: notice})
		case <-l.storing:
			l.storing = nil
		case <-l.taskEnded:
			l.taskEnded = nil
		case step := <-l.steps:
			err = step()
		case <-ctx.Done():
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (l *turnLoop) deliver(message client.SessionMessage) error {
	input := agent.Input{ID: derivedUUID("message", message.ID), Text: l.setup.agent.Workflow.Expand(message.Payload)}
	if message.Seq <= l.backlog {
		held, err := l.bridge.Holds(input.ID)
		if err != nil {
			return fmt.Errorf("look for message %d in the transcript: %w", message.Seq, err)
		}
		if held {
			input = agent.Input{ID: uuid.NewString(), Text: cutShortPrompt}
			l.notices = append(l.notices, record.Notice{
				Code:    "turn_cut_short",
				Message: "The runner was restarted in the middle of this turn. The agent was told so, and carries on.",
			})
		}
	}
	l.send(input, message.ID, message.Seq)
	return nil
}

// deliverInitial sends a prompt that is not a message, unless an earlier runner did.
func (l *turnLoop) deliverInitial(prompt string) error {
	id := derivedUUID("initial-prompt", l.output.sessionID)
	held, err := l.bridge.Holds(id)
	if err == nil && !held {
		l.send(agent.Input{ID: id, Text: prompt}, id, 0)
	}
	return err
}

func (l *turnLoop) send(input agent.Input, runID string, seq int64) {
	l.pending = &delivery{inputID: input.ID, runID: runID, seq: seq}
	input.Text, l.recap = input.Text+l.recap, ""
	l.beforeTurn()
	l.bridge.Send(input)
}

func (l *turnLoop) handle(event agent.Event) error {
	switch event := event.(type) {
	case agent.Failed:
		return event.Failure
	case agent.TurnStarted:
		if l.isPending(event.InputID) {
			l.beginPending()
		} else if l.current == nil {
			l.begin(uuid.NewString(), 0)
		}
	case agent.InputDone:
		if l.isPending(event.InputID) {
			l.beginPending()
			l.settle(&record.Notice{Code: "message_skipped", Message: "The agent skipped this message without answering. Send it again."})
		}
	case agent.Answering:
		if run := l.current; run != nil && !run.answered {
			run.answered = true
			l.output.recorder.report(client.Progress{DeliveredSeq: run.seq, SDKSessionID: l.bridge.ConversationID()})
		}
	case agent.TasksChanged:
		l.noteTasks(event.Running)
	case agent.TurnEnded:
		l.settle(event.Error)
	default:
		cmp.Or(l.current, l.between).write(event)
	}
	return nil
}

func (l *turnLoop) isPending(inputID string) bool {
	return l.pending != nil && l.pending.inputID == inputID
}

func (l *turnLoop) beginPending() {
	// The agent may have begun a turn by itself just as the input was sent. The rest of it is the answer.
	l.settle(nil)
	l.begin(l.pending.runID, l.pending.seq)
	l.pending = nil
}

func (l *turnLoop) begin(runID string, seq int64) {
	l.current = l.output.begin(runID, seq)
	for _, notice := range l.notices {
		l.current.write(agent.Notice(notice))
	}
	l.notices = nil
}

// settle ends the open run, if there is one, as the whole answer to its message.
func (l *turnLoop) settle(failure *record.Notice) {
	if l.current == nil {
		return
	}
	l.current.end(failure)
	if l.current.seq > 0 {
		l.output.recorder.report(client.Progress{SettledSeq: l.current.seq, Background: l.tasks > 0})
	}
	l.current, l.storing = nil, l.output.recorder.stored()
}

// abort leaves the open run as the runner ends. Its message stays unsettled. After a stop or a
// crash the run gets no ending here, since only the server knows whether another runner will carry on.
func (l *turnLoop) abort(cause error) {
	failure := asFailure(cause)
	if errors.Is(cause, context.Canceled) || failure.Crashed {
		cmp.Or(l.current, l.between).closeBlocks()
		return
	}
	if l.current == nil && l.pending != nil {
		l.beginPending() // so that whoever waits for the answer learns why there is none
	}
	if l.current != nil {
		l.current.end(&record.Notice{Code: failure.Reason, Message: failure.Message})
	}
}
