package handlers_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/prices"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const nightlyPath = schedulesPath + "/nightly"

// runNightly has fixer at work for a schedule, and so under all four kinds of cap.
func (s *shop) runNightly() guarded {
	s.plan("nightly", "fixer", rarely)
	return s.run(must(s.alice.TriggerScheduledSession(s.ctx, "shop", "nightly"))(s.t).SessionID)
}

func TestEachKindOfCapStopsASessionUntilItIsRaised(t *testing.T) {
	s := newShop(t)
	fixer := s.runNightly()
	for range 10 { // as floats, these come to just under a dollar
		fixer.spend(0.1)
	}
	for path, named := range map[string]string{
		projectPath: "project shop", agentPath: "agent fixer", nightlyPath: "scheduled session nightly", "/sessions/" + fixer.id: "session " + fixer.id,
	} {
		s.set(path, `{"budget_usd": 1.01}`)
		assert.Equal(t, allowed, fixer.mayCall())
		s.set(path, `{"budget_usd": 1}`)
		require.Equal(t, waiting, fixer.mayCall(), path)
		held := s.session(fixer.id)
		assert.Equal(t, []any{client.PhasePending, "budget", 1.0}, []any{held.Phase, held.WaitingFor, held.CostUSD})
		assert.Contains(t, whyOf(held), "The "+named+" has spent $1.00 of its budget of $1.00")

		s.set(path, `{"budget_usd": 2}`)
		s.awaitWaitingFor(fixer.id, "")
		fixer = s.run(fixer.id)
	}
	assert.Contains(t, fixer.notices(), record.CodeOverBudget)
}

func TestAWaitNamesEveryCapThatHoldsIt(t *testing.T) {
	s := newShop(t)
	fixer := s.run(s.start().ID)
	s.set(agentPath, `{"budget_usd": 0}`)
	s.set(projectPath, `{"budget_usd": 0}`)
	require.Equal(t, waiting, fixer.mayCall())
	assert.Regexp(t, "(?s)agent fixer.*project shop", whyOf(s.session(fixer.id)))
}

func TestABudgetStartsAgainWithItsPeriod(t *testing.T) {
	s := newShop(t)
	fixer := s.run(s.start().ID)
	moveSpendTo := func(day string) { must(s.Pool.Exec(s.ctx, "UPDATE spend SET day = "+day))(t) }
	const today, first = "(now() AT TIME ZONE 'UTC')::date", "date_trunc('month', now() AT TIME ZONE 'UTC')::date"
	fixer.spend(1)
	for _, c := range []struct{ period, counted string }{{"day", today}, {"month", first}, {"", first}} {
		moveSpendTo(c.counted)
		s.set(projectPath, `{"budget_usd": 1, "budget_period": %q}`, c.period)
		require.Equal(t, waiting, fixer.mayCall(), c.period)
		moveSpendTo(c.counted + " - 1")
		s.awaitWaitingFor(fixer.id, "")
		fixer = s.run(fixer.id)
	}
	s.set("/sessions/"+fixer.id, `{"budget_usd": 1}`)
	assert.Equal(t, waiting, fixer.mayCall(), "a session's own has no period")
	assert.Equal(t, http.StatusBadRequest, s.call(s.alice, "PATCH "+projectPath, `{"budget_period": "week"}`).status)
}

func TestAPeerSpendsItsStartersBudgetsToo(t *testing.T) {
	s := newShop(t)
	s.hire("tester", false)
	s.hire("scribe", true)
	s.hire("idle", false)
	s.set(agentPath, `{"budget_usd": 3}`)
	lead := s.run(s.start().ID)
	peer := s.run(lead.delegate("tester", "Test it.").id)
	peer.tell("scribe", "Write it up.")
	woken := s.run(s.activeSession("scribe"))
	for _, g := range []guarded{lead, peer, woken} {
		require.Equal(t, allowed, g.mayCall())
		g.spend(1)
	}

	assertRefused(t, errOf(peer.api.DelegateToAgent(s.ctx, "shop", "idle", client.Delegation{Prompt: "Go on."})), http.StatusConflict, "agent fixer has spent $3.00")
	for _, g := range []guarded{lead, peer, woken} {
		assert.Equal(t, waiting, g.mayCall())
		assert.InDelta(t, 1, s.session(g.id).CostUSD, 0)
	}
	assert.Equal(t, allowed, s.run(s.atWork(s.alice, "idle").id).mayCall())
}

func TestReportsMadeAtOnceAndAgainEachCountOnce(t *testing.T) {
	s := newShop(t)
	s.set(projectPath, `{"budget_usd": 5}`)
	sessions := []guarded{s.run(s.start().ID), s.run(s.scratch())}
	var reporting sync.WaitGroup
	for i := range 10 {
		g, call := sessions[i%2], costing(0.5)
		for range 2 {
			reporting.Go(func() { assert.NoError(t, g.gateway.RecordModelCall(s.ctx, g.id, call)) })
		}
		reporting.Go(func() {
			assert.NoError(t, errOf(s.alice.RenameSession(s.ctx, g.id, nil, client.SessionRename{Name: "busy"})))
		})
	}
	reporting.Wait()
	for _, g := range sessions {
		assert.Equal(t, waiting, g.mayCall())
		assert.InDelta(t, 2.5, s.session(g.id).CostUSD, 0)
		assert.Contains(t, whyOf(s.session(g.id)), "has spent $5.00 ")
	}
}

func TestAModelWithNoPriceIsRefusedOnlyUnderABudget(t *testing.T) {
	s := newShop(t, func(c *handlers.Config) { c.Prices = must(prices.Parse([]byte("ours: {input: 7, output: 9}")))(t) })
	fixer := s.run(s.start().ID)
	review := func(model string) client.Verdict {
		return must(fixer.gateway.ReviewModelCall(s.ctx, fixer.id, client.PlannedCall{Model: model}))(t)
	}
	assert.Equal(t, client.Verdict{Decision: allowed}, review("unknown"))
	s.set(projectPath, `{"budget_usd": 100}`)
	assert.Equal(t, denied, review("unknown").Decision)
	assert.Contains(t, review("unknown").Message, "--prices")
	assert.Equal(t, client.Verdict{Decision: allowed, Guarded: true}, review("ours"))
	require.NoError(t, fixer.gateway.RecordModelCall(s.ctx, fixer.id, client.ModelUsage{Key: "1", Model: "ours", OutputTokens: 1e6}))
	assert.InDelta(t, 9, s.session(fixer.id).CostUSD, 0)
}

func TestOverBudgetAStartIsRefusedAndAWakeWaits(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "fixer", rarely)
	stopped := s.scratch()
	s.setPhase(stopped, client.PhaseStopped)
	s.leave("Keep this.")
	s.set(projectPath, `{"budget_usd": 0}`)
	for _, path := range []string{agentPath + "/start", agentPath + "/delegate", nightlyPath + "/trigger", "/sessions", "/sessions/" + stopped + "/start"} {
		got := s.call(s.alice, "POST "+path, `{"name": "x", "project_id": "shop", "prompt": "Go."}`)
		assert.Equal(t, http.StatusConflict, got.status, path)
		assert.Contains(t, got.reason, `acpctl update project "shop" --budget-usd`)
	}
	assert.Contains(t, s.fireNow("nightly").Reason, "budget")
	assert.Equal(t, []string{stopped}, s.listed(s.alice, "/sessions"))
	assert.Equal(t, []string{"Keep this."}, s.unread())

	s.set(agentPath, `{"wake_on_inbox": true}`)
	s.leave("Wake up.")
	woken := s.activeSession("fixer")
	assert.Equal(t, "budget", s.session(woken).WaitingFor)
	s.set(projectPath, `{"budget_usd": null}`)
	s.awaitWaitingFor(woken, "")
}

func TestOnlyAnOwnerChangesABudgetOrAPolicy(t *testing.T) {
	s := newShop(t)
	fixer := s.runNightly()
	s.succeed(s.Admin(), "POST /roles", `{"name": "tuner", "permissions": ["session:update"]}`)
	s.give(s.alice, "bob", "project:editor", "project", "shop")
	s.give(s.alice, "bob", "tuner", "project", "shop")
	bob, session := s.Client("bob"), "/sessions/"+fixer.id
	for _, path := range []string{projectPath, agentPath, nightlyPath, session} {
		s.set(path, `{"budget_usd": 0}`)
		patches := []string{`{"budget_usd": 1}`, `{"budget_usd": null}`}
		if path != session {
			patches = append(patches, `{"budget_period": "day"}`)
		}
		if path == projectPath || path == agentPath {
			patches = append(patches, `{"approval_policy": "false"}`)
		}
		for _, patch := range patches {
			assert.Equal(t, http.StatusForbidden, s.call(bob, "PATCH "+path, patch).status, "%s %s", path, patch)
			assert.Contains(t, []int{403, 404}, s.call(fixer.api, "PATCH "+path, patch).status, "%s %s", path, patch)
		}
		assert.Contains(t, s.call(bob, "GET "+path, "").body, `"budget_usd":0`)
	}
	s.succeed(bob, "PATCH "+agentPath, `{"prompt": "Fix.", "budget_usd": 0, "approval_policy": ""}`)
	s.succeed(bob, "PATCH "+agentPath, `{"budget_period": "month"}`) // which it has by default
	assert.Equal(t, http.StatusForbidden, s.call(bob, "POST /projects/shop/agents", `{"name": "free", "approval_policy": "false"}`).status)
}

func TestAProjectOfAnOldNameStartsFromNothing(t *testing.T) {
	s := newShop(t)
	s.run(s.start().ID).spend(5)
	require.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	s.succeed(s.alice, "POST /projects", `{"name": "shop", "budget_usd": 1}`)

	assert.Equal(t, allowed, s.run(s.scratch()).mayCall())
	assert.Empty(t, must(s.alice.GetUsage(s.ctx, nil))(t).Items)
	assert.InDelta(t, 5, must(s.Admin().GetUsage(s.ctx, nil))(t).CostUSD, 0)
}

func TestAPeerSaysWhenTheCapThatHoldsItCannotBeRaised(t *testing.T) {
	s := newShop(t)
	s.hire("tester", false)
	lead := s.run(s.start().ID)
	s.set("/sessions/"+lead.id, `{"budget_usd": 1}`)
	peer := s.run(lead.delegate("tester", "Test it.").id)
	peer.spend(1)
	require.Equal(t, waiting, peer.mayCall())

	require.NoError(t, s.alice.DeleteSession(s.ctx, lead.id))

	s.await("its reason is renewed", func() bool { return strings.Contains(whyOf(s.session(peer.id)), "cannot be raised") })
	assert.Equal(t, "budget", s.session(peer.id).WaitingFor)
}
