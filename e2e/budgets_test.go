package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

// At these prices each call of a looping agent costs a dollar, since the model writes five tokens.
const dollarACall = "claude-sonnet-4-6: {input: 0, output: 200000}"

func TestLoopingAgentsStopAtTheirProjectsCap(t *testing.T) {
	t.Parallel()
	const callModel = `curl -sS "$ANTHROPIC_BASE_URL/v1/messages" -H "X-Api-Key: $ANTHROPIC_API_KEY" -H 'Content-Type: application/json' ` +
		`-d '{"model": "claude-sonnet-4-6", "max_tokens": 99, "messages": [{"role": "user", "content": "On the side."}]}'; `
	loop, allAtWork := slices.Repeat(shell("", "true").Replies[:1], 100), make(chan struct{})
	loop[0].Hold = allAtWork
	p := harness.New(t, shell("Spend.", callModel+longTool), answer("On the side.", "Hello."), scriptedmodel.Script{Replies: loop})
	prices := filepath.Join(p.Home, "prices.yaml")
	require.NoError(t, os.WriteFile(prices, []byte(dollarACall), 0o600))
	p.Up("--prices", prices)
	usage := func() (calls int, dollars float64) {
		total, err := p.API.GetUsage(t.Context(), nil)
		require.NoError(t, err)
		for _, item := range total.Items {
			calls += int(item.Calls)
		}
		return calls, total.CostUSD
	}
	awaitCounted := func() (calls int, dollars float64) {
		harness.Eventually(t, "each call that the model got is counted", func() bool {
			calls, dollars = usage()
			return calls == len(p.Model.Requests())
		})
		return calls, dollars
	}

	// One agent calls the model from its shell, and its runner is killed in mid-turn.
	sessions := []string{p.StartAgent("first", "Spend.")}
	p.AwaitPID(sessions[0], "tool")
	before, spent := awaitCounted()
	require.Equal(t, 2, before)
	assert.Equal(t, "On the side.", lastRequest(p.Model).LastUserText())
	setCap := func(calls int) {
		p.Ctl("update", "project", harness.Project, "--budget-usd", fmt.Sprint(spent+float64(calls)-0.5)).Succeed()
	}
	setCap(0)
	require.NoError(t, syscall.Kill(p.Runner(), syscall.SIGKILL))
	awaitStopped := func() (calls int) {
		harness.Eventually(t, "all wait with no process", func() bool {
			return !slices.ContainsFunc(sessions, func(id string) bool { return p.Session(id).WaitingFor != "budget" }) && len(harness.ProcessesIn(t, p.Data)) == 0
		})
		calls, dollars := awaitCounted()
		assert.InDelta(t, spent+float64(calls-before), dollars, 0.001)
		return calls - before
	}
	assert.Zero(t, awaitStopped())
	assert.InDelta(t, spent, p.Session(sessions[0]).CostUSD, 0.001)

	// Three loop. The model holds their first calls, so that all are at work before the cap is reached.
	setCap(9)
	sessions = append(sessions, p.StartAgent("second", "Loop."), p.StartAgent("third", "Loop."))
	harness.Eventually(t, "all three are at work", func() bool { return len(p.Model.Requests()) == before+3 })
	close(allAtWork)
	assert.Contains(t, []int{9, 10, 11}, awaitStopped(), "the two others may each have had a call in flight")
	assert.Contains(t, p.Ctl("describe", "session", sessions[1]).Succeed(), "The project shop has spent")
	refused := p.Ctl("create", "session", "late")
	assert.NotZero(t, refused.Wait())
	assert.Contains(t, refused.Stderr.String(), "--budget-usd")

	setCap(18)
	harness.Eventually(t, "they go on", func() bool { return len(p.Model.Requests()) >= before+18 })
	assert.Contains(t, []int{18, 19, 20}, awaitStopped())
	assert.Regexp(t, `^PROJECT +AGENT +COST_USD +CALLS.*\n(shop +\w+ +\d+\.\d\d +\d+ .*\n){3}$`, p.Ctl("usage").Succeed())

	p.Model.Add(answer("", "Free."))
	p.Ctl("stop", sessions[1]).Succeed()
	p.Ctl("stop", sessions[2]).Succeed()
	run := p.Ctl("session", "events", sessions[0])
	run.Await("--budget-usd")
	p.Ctl("update", "project", harness.Project, "--budget-usd", "").Succeed()
	assert.Contains(t, run.Succeed(), "Free.")
}

func TestAReceiverThatWasDownGetsEveryNotification(t *testing.T) {
	t.Parallel()
	var (
		up       atomic.Bool
		received harness.Output
	)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Event string }
		if !up.Load() {
			panic(http.ErrAbortHandler)
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		assert.NotEmpty(t, r.Header.Get("Webhook-Signature"))
		fmt.Fprintln(&received, body.Event)
		w.WriteHeader(http.StatusNoContent)
	}))
	p := harness.Up(t, shell("", deploy))
	p.CtlWith(newToken(), "credential", "create", "hook", "--provider", "webhook", "--url", url, "--token-file", "-").Succeed()
	p.Ctl("update", "project", harness.Project, "--webhook", "hook", "--approval-policy", deployPolicy).Succeed()
	delivered := func() (count, failed int) {
		list, err := p.API.ListNotifications(t.Context(), harness.Project, nil)
		require.NoError(t, err)
		for _, n := range list.Items {
			if !n.DeliveredAt.IsZero() {
				count++
			} else if n.LastError != "" {
				failed++
			}
		}
		return count, failed
	}

	p.AwaitPhase(p.StartAgent("lost", "Hello.", "--repo-url", "file:///no/such/repository"), client.PhaseFailed)
	p.Ctl("create", "agent", "deployer", "--budget-usd", "0.0001").Succeed()
	g := gated{p, t, strings.TrimSpace(p.Ctl("start", "deployer", "--prompt", "Deploy.", "--stop-on-run-finished", "-o", "name").Succeed())}
	approval := g.awaitApproval()
	harness.Eventually(t, "four have failed", func() bool { _, failed := delivered(); return failed == 4 })
	p.Ctl("update", "agent", "deployer", "--budget-usd", "null").Succeed()
	p.Ctl("approve", approval).Succeed()
	p.AwaitPhase(g.id, client.PhaseCompleted)
	want := []string{"session.failed", "budget.low", "budget.spent", "approval.waiting", "session.finished"}
	harness.Eventually(t, "all have failed", func() bool { _, failed := delivered(); return failed == len(want) })
	p.Server.Stop(syscall.SIGTERM)

	up.Store(true)
	p.Start()

	harness.Eventually(t, "all are delivered", func() bool { count, _ := delivered(); return count == len(want) })
	assert.ElementsMatch(t, want, strings.Fields(received.String()))
}
