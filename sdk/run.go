package sdk

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

// StartContextSeq is the seq of the message with which an agent's session begins.
const StartContextSeq = 1

// Run starts an agent with a prompt, and yields the events of the run that answers it, as
// FollowEvents does. An agent that is already active gets the prompt as a message. The first
// event has the session's id as its ThreadID.
func (c *Client) Run(ctx context.Context, project, agent, prompt string) iter.Seq2[agui.Event, error] {
	return func(yield func(agui.Event, error) bool) {
		run, err := c.give(ctx, project, agent, prompt)
		if err != nil {
			yield(agui.Event{}, err)
			return
		}
		c.FollowEvents(ctx, run)(yield)
	}
}

func (c *Client) give(ctx context.Context, project, agent, prompt string) (Runs, error) {
	if strings.TrimSpace(prompt) == "" {
		return Runs{}, errors.New("the prompt is empty: say what the agent is to do")
	}
	started, err := c.StartAgent(ctx, project, agent, client.AgentStart{Prompt: prompt})
	if err != nil || started.Created {
		return Runs{SessionID: started.Session.ID, Seq: StartContextSeq}, err
	}
	message, err := c.PushSessionMessage(ctx, started.Session.ID, nil, client.SessionMessageCreate{Payload: prompt})
	return Runs{SessionID: started.Session.ID, Seq: message.Seq}, err
}
