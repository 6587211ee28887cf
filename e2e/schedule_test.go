package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

func TestAScheduleStartsARealSessionOnceWithTwoReplicas(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, answer("Say hello.", "Hello."))
	p.Ambient("serve", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--internal-listen", "127.0.0.1:0").Await("serving")
	p.Ctl("create", "agent", "helper").Succeed()
	history := func() []client.ScheduleRun {
		runs, err := p.API.ListScheduleRuns(t.Context(), harness.Project, "often", nil)
		require.NoError(t, err)
		return runs.Items
	}

	created := p.Ctl("scheduled-session", "create", "often", "--agent", "helper", "--schedule", "@every 2s", "--timezone", "Asia/Kolkata", "--prompt", "Say hello.")
	assert.Equal(t, 3, strings.Count(created.Succeed()+created.Stderr.String(), "+05:30"), "it prints its next three times")
	harness.Eventually(t, "it has been due twice", func() bool { return len(history()) >= 2 })
	p.Ctl("scheduled-session", "suspend", "often").Succeed()

	fired := slices.DeleteFunc(history(), func(run client.ScheduleRun) bool { return run.Outcome != "fired" })
	require.NotEmpty(t, fired)
	for _, run := range fired {
		p.AwaitPhase(run.SessionID, client.PhaseCompleted)
		assert.Equal(t, []string{"Hello."}, p.Recorded(run.SessionID, "assistant"))
		assert.Contains(t, p.Ctl("scheduled-session", "runs", "often").Succeed(), run.SessionID)
	}
	sessions, err := p.API.ListSessions(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, sessions.Items, len(fired))
}
