package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

func TestUsageTotalsWhatTheCallerMaySee(t *testing.T) {
	s := newShop(t)
	nightly, scratch := s.runNightly(), s.run(s.scratch())
	nightly.spend(1)
	must(s.Pool.Exec(s.ctx, "UPDATE model_calls SET created_at = '2026-01-31T23:59:59Z'"))(t)
	nightly.spend(0.1)
	scratch.spend(0.2)
	require.NoError(t, scratch.gateway.RecordModelCall(s.ctx, scratch.id, client.ModelUsage{Key: "1", Model: "unknown", OutputTokens: 7}))
	require.NoError(t, s.alice.DeleteSession(s.ctx, scratch.id))
	s.give(s.alice, "bob", "agent:observer", "agent", s.fixer.ID)
	type totals = map[string]float64
	usage := func(c *sdk.Client, query string) totals {
		got, costs := s.call(c, "GET /usage?"+query, ""), totals{}
		require.Empty(t, got.reason, query)
		for _, total := range parsed[client.Usage](t, got.body).Items {
			costs[total.Of] = total.CostUSD
		}
		return costs
	}

	for query, want := range map[string]totals{
		"":                                 {"shop/fixer": 1.1, "shop/-": 0.2},
		"by=schedule":                      {"nightly": 1.1, "-": 0.2},
		"by=model":                         {haiku: 1.3, "unknown": 0},
		"by=session&since=2026-02-01":      {nightly.id: 0.1, scratch.id: 0.2},
		"by=day,agent&until=2026-01-31":    {"2026-01-31/fixer": 1},
		"until=2026-01-30":                 {},
		"by=project&project_id=some-other": {},
	} {
		assert.Equal(t, want, usage(s.alice, query), query)
	}
	assert.Equal(t, totals{"shop/fixer": 1.1}, usage(s.Client("bob"), ""))
	assert.Empty(t, usage(s.Client("stranger"), ""))
	assert.Equal(t, client.Usage{Kind: "Usage", CostUSD: 1.3, Items: []client.UsageTotal{
		{Of: "shop", Project: "shop", CostUSD: 1.3, Calls: 4, UnpricedCalls: 1, InputTokens: 1_300_000, OutputTokens: 7},
	}}, parsed[client.Usage](t, s.call(s.alice, "GET /usage?by=project", "").body))
	for _, query := range []string{"by=colour", "by=agent,project,agent", "since=yesterday", "until=2026-13-01", "project_id=%00"} {
		assert.Equal(t, http.StatusBadRequest, s.call(s.alice, "GET /usage?"+query, "").status, query)
	}
}
