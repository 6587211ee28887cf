package sdk_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/agui/aguitest"
)

type events = []agui.Event

var (
	text, run      = aguitest.Text, aguitest.Run
	live, recorded = aguitest.LiveRun, aguitest.RecordedRun
)

type source struct {
	sdk.Runs
	api *sdk.Client
}

// serveEvents answers each connection with the next list of events, and records the queries.
// A nil list is a 502, as is every connection after the last.
func serveEvents(t *testing.T, connections ...events) (source, chan string) {
	t.Helper()
	var count atomic.Int32
	queries := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		queries <- r.URL.RawQuery
		n := int(count.Add(1)) - 1
		if n >= len(connections) || connections[n] == nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		for _, event := range connections[n] {
			data, err := json.Marshal(event)
			assert.NoError(t, err)
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
	}))
	t.Cleanup(server.Close)
	api, err := sdk.New(sdk.Config{URL: server.URL})
	require.NoError(t, err)
	return source{sdk.Runs{SessionID: "s"}, api}, queries
}

const finalSeq = 9

func isFinal(event agui.Event) bool { return event.Metadata.Seq == finalSeq }

// collect returns a stream's events. It leaves an endless one after the run of finalSeq.
func collect(t *testing.T, stream source) events {
	t.Helper()
	var all events
	for event, err := range stream.api.FollowEvents(t.Context(), stream.Runs) {
		require.NoError(t, err)
		if all = append(all, event); stream.Later && event.Type == agui.RunFinished && slices.ContainsFunc(all, isFinal) {
			break
		}
	}
	return all
}

// said checks that each message is opened and closed once, and returns what a reader would see.
func said(t *testing.T, all events) string {
	t.Helper()
	open := map[string]bool{}
	var seen strings.Builder
	for _, event := range all {
		kind, step, _ := strings.Cut(strings.Replace(string(event.Type), "_MESSAGE", "MESSAGE", 1), "_")
		if key := kind + event.MessageID; event.MessageID != "" {
			require.Equal(t, step != "START", open[key], "%+v", event)
			open[key] = step != "END"
		}
		switch event.Type {
		case agui.TextMessageContent:
			seen.WriteString(event.Delta)
		case agui.TextMessageStart:
			seen.WriteString("|")
		case agui.ToolCallArgs:
			seen.WriteString(strings.ReplaceAll(event.Delta, " ", ""))
		case agui.RunStarted, agui.RunFinished, agui.ToolCallResult, agui.Custom:
			seen.WriteString("<" + string(event.Type) + ">")
		}
	}
	for key, still := range open {
		assert.False(t, still, "%s was left open", key)
	}
	return seen.String()
}

func TestAWholeStreamPassesUnchanged(t *testing.T) {
	t.Parallel()
	stream, _ := serveEvents(t, live)
	assert.Equal(t, live, collect(t, stream))
}

func TestCutsNeitherRepeatNorLose(t *testing.T) {
	t.Parallel()
	for cut := range live {
		t.Run(fmt.Sprint(cut), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, uint64(cut)))
			stream, _ := serveEvents(t, live[:cut], live[:random.IntN(len(live))], live)
			assert.Equal(t, live, collect(t, stream))

			stream, _ = serveEvents(t, live[:cut], recorded[:random.IntN(len(recorded))], recorded)
			assert.Equal(t, said(t, live), said(t, collect(t, stream)))
		})
	}
}

func TestTextThatWasNeverRecordedHidesNothing(t *testing.T) {
	t.Parallel()
	before := run(1, text("a", "I will", " try")[:3], text("b", "I did."), text("c", "And", " then"))
	stream, _ := serveEvents(t, before[:len(before)-3], run(1, text("a", "I did."), text("b", "And then"), text("c", "I won.")))

	var got []string
	for _, event := range collect(t, stream) {
		if event.Delta != "" {
			got = append(got, event.Delta)
		}
	}
	assert.Equal(t, []string{"I will", " try", "I did.", "And", " then", "I won."}, got)
}

func TestItReturnsToTheRunThatItWasIn(t *testing.T) {
	t.Parallel()
	first, second := run(2, text("a", "One.")), run(finalSeq, text("b", "One.", " Two."))
	stream, queries := serveEvents(t, first[:2], slices.Concat(first, second[:3]), second)
	stream.Later = true

	assert.Equal(t, slices.Concat(first, second), collect(t, stream))
	for _, want := range []string{"follow=true", "seq=2", "seq=9"} {
		assert.Contains(t, <-queries, want)
	}
}

func TestAMessageIsAnsweredAfterARestart(t *testing.T) {
	t.Parallel()
	answered := run(finalSeq, text("a", "Here."))
	unanswered := events{answered[0], {Type: agui.RunError, Message: "The session is Stopped."}}
	for _, connections := range [][]events{{slices.Concat(unanswered, answered)}, {unanswered, answered}} {
		stream, _ := serveEvents(t, connections...)
		stream.Later = true
		assert.Equal(t, slices.Concat(unanswered, answered), collect(t, stream))
	}
}

func TestALostRunnerIsNotYetAFailedRun(t *testing.T) {
	t.Parallel()
	stream, _ := serveEvents(t, slices.Concat(live[:9], events{{Type: agui.RunError, Code: "RunnerLost"}}), live)
	assert.Equal(t, live, collect(t, stream))
}

func TestItWaitsForAServerButNotForEver(t *testing.T) {
	t.Parallel()
	stream, _ := serveEvents(t, live[:4], nil, nil, live)
	outages := 0
	stream.Lost = func(error) { outages++ }
	assert.Equal(t, live, collect(t, stream))
	assert.Equal(t, 1, outages)

	stream.Patience = time.Nanosecond
	var last error
	for _, err := range stream.api.FollowEvents(t.Context(), stream.Runs) {
		last = err
	}
	assert.Equal(t, http.StatusBadGateway, sdk.Status(last))
}
