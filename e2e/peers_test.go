package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// Whoever started the middle agent would take its sleep for the end of its task.
func TestARunThatAwaitsAPeerDoesNotGoToSleep(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	p := harness.Up(t,
		scenario.Calls("Pass it on.", scenario.Tool("ambient", "start_peer", scenario.Input{"peer": "last", "task": "Take your time."})),
		scriptedmodel.Script{When: "Take your time.", Replies: []scriptedmodel.Reply{{Text: "Forty-two.", Hold: release}}},
		answer("Forty-two.", "It says forty-two."),
	)
	p.Ctl("create", "agent", "last").Succeed()
	id := p.StartAgent("middle", "Pass it on.", "--inactivity-timeout", "1", "--stop-on-run-finished")

	harness.Eventually(t, "it has been idle for longer than its timeout", func() bool {
		session := p.Session(id)
		return session.Asleep || !session.IdleSince.IsZero() && time.Since(session.IdleSince) > 3*time.Second
	})
	assert.Equal(t, client.PhaseRunning, p.Session(id).Phase)
	close(release)
	p.AwaitPhase(id, client.PhaseCompleted)
	assert.Contains(t, p.Recorded(id, record.TypeAssistant), "It says forty-two.")
}
