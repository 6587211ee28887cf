package sdk

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

// streamFaults are the codes with which a server ends a run that it has lost sight of.
// The run itself may go on, and the next connection tells.
var streamFaults = []string{"RunnerLost", "StreamFailed"}

// DefaultPatience is enough for a server to restart.
const DefaultPatience = 2 * time.Minute

// Runs says which runs of a session to follow.
type Runs struct {
	SessionID string
	Seq       int64 // the user message whose run comes first; zero means the newest
	Later     bool  // go on to later runs, without end

	Patience time.Duration // how long the server may stay out of reach; zero means DefaultPatience
	Lost     func(error)   // if set, called once for each time that it goes out of reach
}

// FollowEvents yields each event once, across lost connections. A server can only replay a run
// from its beginning, so after a cut the part that was yielded before is left out. A tool call is
// yielded once it is complete. An error ends the sequence.
func (c *Client) FollowEvents(ctx context.Context, runs Runs) iter.Seq2[agui.Event, error] {
	return func(yield func(agui.Event, error) bool) {
		pause := newPause()
		past := history{seq: runs.Seq}
		var lostAt time.Time
		for {
			done, err := c.readRuns(ctx, runs, &past, func(event agui.Event) bool {
				pause.Reset()
				lostAt = time.Time{}
				return yield(event, nil)
			})
			switch {
			case done:
				return
			case err == nil, errors.Is(err, ErrStreamCut):
				lostAt = time.Time{} // the server did answer
			case ctx.Err() != nil:
			case !Retryable(err), !lostAt.IsZero() && time.Since(lostAt) > cmp.Or(runs.Patience, DefaultPatience):
				yield(agui.Event{}, err)
				return
			case lostAt.IsZero():
				lostAt = time.Now()
				if runs.Lost != nil {
					runs.Lost(err)
				}
			}
			if err := pause.wait(ctx); err != nil {
				yield(agui.Event{}, err)
				return
			}
		}
	}
}

// Events yields the live events of a session's run, up to and including its terminal event, and
// with params.Follow those of later runs. An error ends the sequence.
// It uses one connection; FollowEvents also outlasts a cut.
func (c *Client) Events(ctx context.Context, sessionID string, params client.StreamSessionEventsParams) iter.Seq2[agui.Event, error] {
	return func(yield func(agui.Event, error) bool) {
		ended := false
		for event, err := range frames[agui.Event](c.Raw.StreamSessionEvents(ctx, sessionID, &params)) { //nolint:bodyclose // frames does
			if !yield(event, err) || err != nil {
				return
			}
			ended = event.Terminal()
		}
		if !ended {
			yield(agui.Event{}, ErrStreamCut)
		}
	}
}

// readRuns passes on what one connection brings that is new, and reports whether that was all.
func (c *Client) readRuns(ctx context.Context, runs Runs, past *history, yield func(agui.Event) bool) (done bool, err error) {
	params := client.StreamSessionEventsParams{Follow: &runs.Later}
	if past.seq > 0 {
		params.Seq = new(past.seq)
	}
	past.rewind()
	for event, err := range c.Events(ctx, runs.SessionID, params) {
		if err != nil {
			return false, err
		}
		if event.Type == agui.RunError && slices.Contains(streamFaults, event.Code) {
			return false, errors.New(event.Message)
		}
		for _, fresh := range past.add(event) {
			if !yield(fresh) {
				return true, nil
			}
		}
		if event.Terminal() && !runs.Later {
			return true, nil
		}
	}
	return false, nil
}
