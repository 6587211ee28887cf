package prices_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/handlers/prices"
)

func TestACallCostsWhatItsModelsPriceSays(t *testing.T) {
	table, err := prices.Parse([]byte("claude-haiku-4-5: {input: 2, output: 0, cache_read: 0, web_search: 1}"))
	require.NoError(t, err)
	used := prices.Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 3e6, LongCacheWrite: 1e6, WebSearches: 100}
	const sonnet = 3 + 15 + 0.3 + 2*3.75 + 6 + 1
	for model, want := range map[string]float64{
		"claude-sonnet-4-5": sonnet, "claude-sonnet-4-5-20250929": sonnet, "claude-sonnet-4-5@20250929": sonnet, "claude-3-7-sonnet-latest": sonnet,
		"claude-opus-5-5":           4 + 20 + 0.2 + 2*5 + 8 + 1,
		"claude-haiku-4-5-20251001": 2 + 2*2.5 + 4 + 0.1,
	} {
		price, found := table.Find(model)
		require.True(t, found, model)
		assert.InDelta(t, want, price.Cost(used), 1e-9, model)
	}
	_, found := table.Find("claude-opus-4-99")
	assert.False(t, found, "a newer model does not get an older one's price")
}

func TestAPriceThatIsIncompleteIsRefused(t *testing.T) {
	for _, text := range []string{"m: {input: 1}", "m:", "m: {input: 1, output: -1}", "m: {input: 1, output: 1, cache: 1}", "m: {input: .nan, output: 1}", "[m]"} {
		_, err := prices.Parse([]byte(text))
		assert.Error(t, err, text)
	}
}
