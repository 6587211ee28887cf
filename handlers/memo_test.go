package handlers_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
)

func TestWhatOneReplicaChangesHoldsForTheNextRequestOnAnother(t *testing.T) {
	s := newShop(t)
	other := s.Replica()
	alice, bob, session := other.Client("alice"), other.Client("bob"), "/sessions/"+s.scratch()
	token := must(s.alice.CreateAPIToken(s.ctx, client.APITokenCreate{Name: "ci"}))(t).Token
	const viewer = `{"user_id": "bob", "role_id": "project:viewer", "scope": "project", "project_id": "shop"}`
	script, admin := s.Dial(other.URL, token), s.Admin()
	must(bob.Whoami(s.ctx))(t)
	for _, step := range []struct {
		change, body  string
		read          func() int
		before, after int
	}{
		{"PATCH " + session, `{"assigned_user_id": "bob"}`, func() int { return s.call(bob, "GET "+session, "").status }, 404, 200},
		{"PATCH " + session, `{"assigned_user_id": ""}`, func() int { return s.call(bob, "GET "+session, "").status }, 200, 404},
		{"POST /role_bindings", viewer, func() int { return s.call(bob, "GET /projects/shop", "").status }, 404, 200},
		{"DELETE /users/bob", "", func() int { return s.call(bob, "GET /projects/shop", "").status }, 200, 404},
		{"PATCH " + agentPath, `{"name": "mender"}`, func() int { return s.call(alice, "GET /projects/shop/agents/fixer/inbox", "").status }, 200, 404},
		{"DELETE /projects/shop/agents/mender", "", func() int { return s.call(alice, "GET /projects/shop/agents/mender/inbox", "").status }, 200, 404},
		{"DELETE " + session, "", func() int { return s.call(alice, "GET "+session+"/messages", "").status }, 200, 404},
		{"DELETE /projects/shop", "", func() int { return s.call(alice, "GET /projects/shop/agents", "").status }, 200, 404},
		{"DELETE /users/alice", "", func() int { return s.call(script, "GET /whoami", "").status }, 200, 401},
	} {
		assert.Equal(t, step.before, step.read(), "before %s", step.change)
		assert.Less(t, s.call(admin, step.change, step.body).status, http.StatusMultipleChoices, step.change)
		assert.Equal(t, step.after, step.read(), "after %s", step.change)
	}
}
