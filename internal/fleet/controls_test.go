package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/fleet"
)

func TestAProjectsControlsApplyWithItsWebhookByName(t *testing.T) {
	w := newWorld(t)
	documents := []string{
		`{kind: Project, name: shop, budget_usd: 12.5, budget_period: month, max_concurrent_sessions: 2,
			approval_policy: 'tool.name == "Bash"', approval_timeout: 60, webhook_credential_id: hook}`,
		"{kind: Credential, name: hook, provider: webhook, token: $TOKEN}",
	}
	assert.Equal(t, statuses{"shop": fleet.Created, "hook": fleet.Created}, w.apply(documents...))
	w.settled(documents...)

	project, err := w.alice.GetProject(t.Context(), "shop")
	require.NoError(t, err)
	hook, err := w.alice.GetCredential(t.Context(), "hook")
	require.NoError(t, err)
	assert.Equal(t, hook.ID, project.WebhookCredentialID)
	assert.ErrorContains(t, w.try(fleet.Choices{}, "{kind: Project, name: shop, webhook_credential_id: absent}")["shop"].Err, `no credential "absent"`)
}

func TestABudgetOfZeroDiffersFromNone(t *testing.T) {
	w := newWorld(t)
	const none, zero = "{kind: Agent, name: lead}", "{kind: Agent, name: lead, budget_usd: 0}"
	w.apply(shop, none)
	w.options.Sync = &fleet.Sync{}

	assert.Equal(t, []fleet.Change{{Field: "budget_usd", Desired: "0"}}, w.try(fleet.Choices{}, zero)["lead"].Diff)
	w.settled(zero)
	assert.Equal(t, []fleet.Change{{Field: "budget_usd", Live: "0"}}, w.try(fleet.Choices{}, none)["lead"].Diff)
	w.settled(none)
	assert.Equal(t, statuses{"lead": fleet.Configured}, w.apply(zero), "the sync had cleared it")
}
