//go:build soak

package soak

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const (
	answer  = "That is the whole of my answer."
	resumed = "Carrying on." // which ends a turn that was cut short
)

var scripts = []scriptedmodel.Script{
	{Replies: []scriptedmodel.Reply{{Text: resumed}}},
	{When: "Question", Replies: []scriptedmodel.Reply{{Text: answer, Pace: 100 * time.Millisecond}}},
	{When: "Task", Replies: []scriptedmodel.Reply{
		{Text: "I will see to it.", Tools: []scriptedmodel.ToolCall{{Name: "Bash", Input: map[string]any{"command": "sleep 1"}}}}, {Text: answer},
	}},
}

// talker is a user who writes to one session and watches it, and notes all that it is told.
type talker struct {
	*platform
	session string

	acknowledged []client.SessionMessage
	mu           sync.Mutex
	streamed     []client.SessionMessage
}

// talk keeps a few messages queued, and starts the session again whenever its crashes have failed it.
func (t *talker) talk(until time.Time) {
	ctx := t.t.Context()
	for pace := time.Tick(500 * time.Millisecond); time.Now().Before(until) && ctx.Err() == nil; <-pace {
		if n := len(t.acknowledged); t.tend(ctx) && (n < 3 || t.settled(ctx, t.acknowledged[n-3].Seq)) {
			t.send(ctx, fmt.Sprintf("%s %d of %s.", [...]string{"Question", "Task"}[n%2], n, t.session))
		}
	}
}

// tend reports whether the server answers.
func (t *talker) tend(ctx context.Context) bool {
	session, err := t.API.GetSession(ctx, t.session)
	if err == nil && sdk.Ended(session.Phase) {
		assertOnlyCrashesFailed(t.t, session)
		_, err = t.API.StartSession(ctx, t.session)
	}
	assert.True(t.t, err == nil || sdk.Retryable(err) && sdk.Status(err) != 500, "%v", err)
	return err == nil
}

func (t *talker) settled(ctx context.Context, seq int64) bool {
	session, err := t.API.GetSession(ctx, t.session)
	return err == nil && session.SettledSeq >= seq
}

// send tries until it is told that the message is stored.
func (t *talker) send(ctx context.Context, text string) {
	for retry := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-retry {
		message, err := t.API.PushSessionMessage(ctx, t.session, &client.PushSessionMessageParams{IdempotencyKey: &text}, client.SessionMessageCreate{Payload: text})
		if err == nil {
			t.acknowledged = append(t.acknowledged, message)
			return
		} else if !assert.True(t.t, sdk.Retryable(err) && sdk.Status(err) != 500, "%v", err) {
			return
		}
	}
}

func (t *talker) watch(ctx context.Context) {
	for message, err := range t.API.FollowMessages(ctx, t.session, 0) {
		if err != nil {
			assert.ErrorIs(t.t, err, context.Canceled)
			return
		}
		t.mu.Lock()
		t.streamed = append(t.streamed, message)
		t.mu.Unlock()
	}
}

func (t *talker) seen() []client.SessionMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.streamed)
}

// discrepancies compares what the user was told with what is stored, and with what the model was asked.
func (t *talker) discrepancies(stored []client.SessionMessage, asked map[string]int) (found []string) {
	complain := func(format string, args ...any) { found = append(found, t.session+": "+fmt.Sprintf(format, args...)) }
	bySeq, copies, answers, endings := map[int64]client.SessionMessage{}, map[string]int{}, map[int64]int{}, map[int64]int{}
	failures, failed := map[int64]bool{}, 0
	for i, message := range stored {
		if bySeq[message.Seq] = message; message.Seq != int64(i+1) && len(found) == 0 {
			complain("the record has a gap before %d", message.Seq)
		}
		switch {
		case message.EventType == record.TypeUser:
			copies[message.Payload]++
		case message.Payload == answer:
			answers[message.ReplyTo]++
		case message.Payload == resumed:
			endings[message.ReplyTo]++
		case message.EventType == record.TypeError:
			failures[message.ReplyTo] = true
		}
	}
	for _, told := range t.acknowledged {
		switch {
		case bySeq[told.Seq].ID != told.ID || bySeq[told.Seq].Payload != told.Payload:
			complain("message %d was acknowledged and is lost", told.Seq)
		case copies[told.Payload] > 1:
			complain("message %d is stored %d times", told.Seq, copies[told.Payload])
		case answers[told.Seq] > 1 || asked[told.Payload] > 1:
			complain("message %d was answered twice", told.Seq)
		case answers[told.Seq]+endings[told.Seq] > 0:
		case failures[told.Seq]:
			failed++
		default:
			complain("message %d has no answer, and nothing says why", told.Seq)
		}
	}
	if failed > 1+len(t.acknowledged)/10 {
		complain("%d of %d messages ended in an error", failed, len(t.acknowledged))
	}
	if !slices.EqualFunc(t.seen(), stored, func(a, b client.SessionMessage) bool { return a.ID == b.ID && a.Payload == b.Payload }) {
		complain("the stream differs from the record")
	}
	return found
}
