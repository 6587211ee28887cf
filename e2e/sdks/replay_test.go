//go:build sdks

package sdks

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/agui/aguitest"
)

// replay cuts a run after each of its events, and then once more at random. The last connection has
// the run as it was live, or as the record tells it. A program must pass on what the Go SDK does, whose own tests say what that is.
func replay(t *testing.T, program string, args ...string) {
	t.Helper()
	live, recorded, random := aguitest.LiveRun, aguitest.RecordedRun, rand.New(rand.NewPCG(1, 2))
	sessions := map[string][][]agui.Event{}
	for cut := range live {
		sessions[fmt.Sprint("live", cut)] = [][]agui.Event{live[:cut], live[:random.IntN(len(live))], live}
		sessions[fmt.Sprint("recorded", cut)] = [][]agui.Event{live[:cut], recorded[:random.IntN(len(recorded))], recorded}
	}
	environ := harness.Environ(t, t.TempDir(), "AMBIENT_API_URL="+serve(t, sessions))
	var got map[string][]agui.Event
	require.NoError(t, json.Unmarshal([]byte(harness.Start(t, environ, "", program, slices.AppendSeq(args, maps.Keys(sessions))...).Succeed()), &got))

	reference, err := sdk.New(sdk.Config{URL: serve(t, sessions)})
	require.NoError(t, err)
	for session := range sessions {
		var want []agui.Event
		for event, err := range reference.FollowEvents(t.Context(), sdk.Runs{SessionID: session}) {
			require.NoError(t, err)
			want = append(want, event)
		}
		assert.Equal(t, want, got[session], session)
	}
}

// serve answers each connection to a session with its next list of events.
func serve(t *testing.T, sessions map[string][][]agui.Event) string {
	var mu sync.Mutex
	left := maps.Clone(sessions)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		session := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, sdk.BasePath+"/sessions/"), "/events")
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range left[session][0] {
			data, err := json.Marshal(event)
			assert.NoError(t, err)
			fmt.Fprintf(w, "data: %s\n\n", data)
		}
		left[session] = left[session][1:]
	}))
	t.Cleanup(server.Close)
	return server.URL
}
