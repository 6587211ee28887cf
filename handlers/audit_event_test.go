package handlers_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
)

func TestTheAuditLogHoldsChangesRefusalsAndTokenReads(t *testing.T) {
	s := newShop(t)
	bob, hub := s.Client("bob"), s.credential(s.alice, "hub", "github")
	s.succeed(s.alice, "PATCH "+agentPath, `{"prompt":"Private words."}`)
	assert.Equal(t, http.StatusConflict, s.call(s.alice, "POST /projects/shop/agents", `{"name":"fixer"}`).status)
	assert.Equal(t, http.StatusNotFound, s.call(bob, "GET "+agentPath, "").status)
	s.give(s.alice, "bob", "project:viewer", "project", "shop")
	assert.Equal(t, http.StatusForbidden, s.call(bob, "DELETE "+agentPath, "").status)
	s.useIn(s.alice, hub, "shop")
	session := s.scratch()
	s.say(session, "Private words.")
	must(s.Dial(s.InternalURL, s.sidecarToken(session, hub)).GetCredentialToken(s.ctx, hub, nil))(t)

	var told []string
	for _, event := range slices.Backward(must(s.alice.ListAuditEvents(s.ctx, nil))(t).Items) {
		told = append(told, strings.TrimSpace(strings.Join([]string{event.Actor, event.Operation, event.Outcome, event.ObjectID, event.Detail}, " ")))
		assert.NotEmpty(t, event.OperationID)
	}
	bindings := s.listed(s.alice, "/projects/shop/role_bindings")
	assert.Equal(t, []string{
		"alice createProject allowed shop name",
		"alice createAgent allowed " + s.fixer.ID + " name",
		"alice updateAgent allowed " + s.fixer.ID + " prompt",
		"bob getAgent refused " + s.fixer.ID,
		"alice createRoleBinding allowed " + bindings[1] + " project:viewer for bob on project shop",
		"bob deleteAgent refused " + s.fixer.ID,
		"alice createRoleBinding allowed " + bindings[2] + " the use of credential " + hub + " on project shop",
		"alice createSession allowed " + session + " name, project_id",
		session + " getCredentialToken allowed " + hub,
	}, told)
	assert.Empty(t, s.listed(bob, "/audit_events"))
	assert.Contains(t, s.call(s.Admin(), "GET /audit_events", "").body, "createCredential")

	s.succeed(s.alice, "DELETE /projects/shop", "")
	kept := must(s.Admin().ListAuditEvents(s.ctx, &client.ListAuditEventsParams{ProjectID: new("shop")}))(t).Items
	assert.Len(t, kept, len(told)+1)
	assert.Equal(t, "deleteProject", kept[0].Operation)
}
