package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
)

func TestAModelCallCountsOnceWhateverBecomesOfTheCreator(t *testing.T) {
	s := newShop(t)
	key := s.credential(s.alice, "key", "anthropic")
	s.useIn(s.alice, key, "shop")
	binding := s.give(s.alice, "bob", "project:editor", "project", "shop")
	fixer := s.atWork(s.Client("bob"), "fixer")
	call := client.ModelUsage{Key: "1", Model: "m", InputTokens: 1, OutputTokens: 2, CacheReadTokens: 3, CacheWriteTokens: 4}
	assertRefused(t, fixer.api.RecordModelCall(s.ctx, fixer.id, call), http.StatusForbidden, "roles")

	gateway := s.Dial(s.InternalURL, s.tokenBeside(fixer.id, client.Runner{Gateway: true, CredentialID: key}))
	assert.Equal(t, "secret-key", must(gateway.GetCredentialToken(s.ctx, key, nil))(t).Token)
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, binding))
	assertRefused(t, errOf(gateway.GetCredentialToken(s.ctx, key, nil)), http.StatusNotFound, key)
	for _, call.Key = range []string{"1", "2", "1"} {
		require.NoError(t, gateway.RecordModelCall(s.ctx, fixer.id, call))
	}
	call.InputTokens = -1
	assertRefused(t, gateway.RecordModelCall(s.ctx, fixer.id, call), http.StatusBadRequest, "input_tokens")
	spent := s.setPhase(fixer.id, client.PhaseRunning)
	assert.Equal(t, []int64{2, 4, 6, 8}, []int64{spent.InputTokens, spent.OutputTokens, spent.CacheReadTokens, spent.CacheWriteTokens})
}

func TestAKnownVersionIsNeitherSentNorAudited(t *testing.T) {
	s := newShop(t)
	hub := s.credential(s.alice, "hub", "github")
	s.useIn(s.alice, hub, "shop")
	sidecar := s.Dial(s.InternalURL, s.sidecarToken(s.start().ID, hub))
	known := &client.GetCredentialTokenParams{KnownVersion: new(must(sidecar.GetCredentialToken(s.ctx, hub, nil))(t).Version)}
	reads := func() []client.AuditEvent {
		return must(s.alice.ListAuditEvents(s.ctx, &client.ListAuditEventsParams{Search: new("operation = 'getCredentialToken'")}))(t).Items
	}
	assert.Empty(t, must(sidecar.GetCredentialToken(s.ctx, hub, known))(t).Token)
	assert.Len(t, reads(), 1)
	s.succeed(s.alice, "PATCH /credentials/hub", `{"token":"newer"}`)
	assert.Equal(t, "newer", must(sidecar.GetCredentialToken(s.ctx, hub, known))(t).Token)
	assert.Len(t, reads(), 2)
}

func TestAServerWithoutIntegrationsBindsOnlyModelCredentials(t *testing.T) {
	s, _ := newShopWithOAuth(t, func(c *handlers.Config) { c.NoIntegrations = "there is no sandbox" })
	hub := s.credential(s.alice, "hub", "github")
	assertRefused(t, errOf(s.alice.CreateRoleBinding(s.ctx, useOf(hub, client.RoleBindingCreate{ProjectID: "shop"}))), http.StatusConflict, "no sandbox")
	assertRefused(t, errOf(s.alice.GetOAuthURL(s.ctx, s.scratch(), "github")), http.StatusConflict, "no sandbox")
	s.give(s.alice, "bob", "credential:viewer", "credential", hub)
	s.useIn(s.alice, s.credential(s.alice, "key", "anthropic"), "shop")
	assert.Equal(t, []string{"key"}, s.credentialsOf(s.scratch()))
}
