package sdk

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ambient-fleet/ambient/gen/client"
)

// ErrStreamCut reports an event stream that ended in the middle of a run, or before one.
var ErrStreamCut = errors.New("the connection was lost before the run ended")

// FollowMessages yields a session's messages after the given seq, each once and in order, and
// waits for more. It reconnects for as long as errors are Retryable. Any other error, or the end
// of ctx, is the last thing yielded.
func (c *Client) FollowMessages(ctx context.Context, sessionID string, afterSeq int64) iter.Seq2[client.SessionMessage, error] {
	return func(yield func(client.SessionMessage, error) bool) {
		pause := newPause()
		params := client.ListSessionMessagesParams{AfterSeq: &afterSeq, Accept: new("text/event-stream")}
		for {
			for message, err := range frames[client.SessionMessage](c.Raw.ListSessionMessages(ctx, sessionID, &params)) { //nolint:bodyclose // frames does
				if Retryable(err) {
					break
				}
				if !yield(message, err) || err != nil {
					return
				}
				afterSeq = message.Seq
				pause.Reset()
			}
			if err := pause.wait(ctx); err != nil {
				yield(client.SessionMessage{}, err)
				return
			}
		}
	}
}

// pause is the wait between connections. It grows, and is jittered so that the clients of a
// server that restarts do not all return at once.
type pause struct{ *backoff.ExponentialBackOff }

func newPause() pause {
	p := backoff.NewExponentialBackOff()
	p.InitialInterval, p.MaxInterval = 50*time.Millisecond, 5*time.Second
	return pause{p}
}

func (p pause) wait(ctx context.Context) error {
	select {
	case <-time.After(p.NextBackOff()):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// frames decodes the data lines of a stream of server-sent events. A line may be of any length.
func frames[T any](res *http.Response, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		if err != nil {
			yield(none, err)
			return
		}
		defer res.Body.Close()
		for lines := bufio.NewReader(res.Body); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(none, fmt.Errorf("%w: %w", ErrStreamCut, err))
				}
				return
			}
			data, ok := bytes.CutPrefix(line, []byte("data: "))
			if !ok {
				continue
			}
			var value T
			if err := json.Unmarshal(data, &value); !yield(value, err) || err != nil {
				return
			}
		}
	}
}
