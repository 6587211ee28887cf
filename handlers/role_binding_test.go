package handlers_test

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	ambientv1 "github.com/ambient-fleet/ambient/gen/proto/ambient/v1"
	"github.com/ambient-fleet/ambient/gen/proto/ambient/v1/ambientv1connect"
	"github.com/ambient-fleet/ambient/sdk"
)

func TestGrantsThatAreRefused(t *testing.T) {
	s := newShop(t)
	admin := s.Admin()
	s.succeed(s.Client("bob"), "POST /projects", `{"name":"bank"}`)
	s.give(s.alice, "bob", "project:editor", "project", "shop")
	for _, c := range []struct {
		grantor *sdk.Client
		binding string
		status  int
	}{
		{admin, roleOn("bob", "agent:runner", "agent", s.fixer.ID), http.StatusForbidden},
		{admin, roleOn("bob", "credential:token-reader", "global", ""), http.StatusForbidden},
		{admin, roleOn("bob", "platform:control-plane", "global", ""), http.StatusBadRequest},
		{admin, roleOn("bob", "platform:admin", "project", "shop"), http.StatusBadRequest},
		{s.alice, roleOn("bob", "project:viewer", "global", ""), http.StatusForbidden},
		{s.alice, roleOn("bob", "gitops:viewer", "project", "shop"), http.StatusForbidden},
		{s.alice, roleOn("alice", "project:viewer", "project", "bank"), http.StatusNotFound},
		{s.alice, roleOn("bob", "project:editor", "project", "shop"), http.StatusConflict},
		{s.alice, roleOn("", "project:viewer", "project", "shop"), http.StatusBadRequest},
		{s.alice, roleOn("bob", "project:viewer", "project", ""), http.StatusBadRequest},
		{s.alice, `{"user_id":"bob","role_id":"project:viewer","scope":"project","project_id":"shop","agent_id":"fixer"}`, http.StatusBadRequest},
		{s.Client("bob"), roleOn("carol", "project:viewer", "project", "shop"), http.StatusForbidden},
	} {
		got := s.call(c.grantor, "POST /role_bindings", c.binding)
		assert.Equal(t, c.status, got.status, "%s: %s", c.binding, got.reason)
	}
}

func TestTheLastOwnerStays(t *testing.T) {
	s := newShop(t)
	admin := s.Admin()
	s.credential(s.alice, "hub", "github")
	for _, id := range s.listed(admin, "/role_bindings") { // of the platform, the project and the credential
		assertRefused(t, admin.DeleteRoleBinding(s.ctx, id), http.StatusConflict, "last of its kind")
		assert.Equal(t, http.StatusConflict, s.call(admin, "PATCH /role_bindings/"+id, `{"role_id":"credential:viewer"}`).status)
	}
	assertRefused(t, admin.DeleteUser(s.ctx, "alice"), http.StatusConflict, "last of its kind")
}

func TestOwnersWhoAllLeaveAtOnceLeaveOne(t *testing.T) {
	s := newShop(t)
	replicas := []*sdk.Client{s.Admin(), s.Replica().Admin()}
	for range 7 {
		s.give(s.alice, freshName(), "project:owner", "project", "shop")
	}
	var leaving sync.WaitGroup
	for i, id := range s.listed(s.alice, "/projects/shop/role_bindings") {
		leaving.Go(func() {
			if err := replicas[i%2].DeleteRoleBinding(s.ctx, id); err != nil {
				assertRefused(t, err, http.StatusConflict, "last of its kind")
			}
		})
	}
	leaving.Wait()
	assert.Len(t, s.listed(replicas[0], "/projects/shop/role_bindings"), 1)
}

func TestAWriteWhoseBodyComesAfterARevocationIsRefused(t *testing.T) {
	s := newShop(t)
	for route, body := range map[string]string{
		"POST /role_bindings":  roleOn("bob", "project:owner", "project", "shop"),
		"POST /sessions":       `{"name":"x","project_id":"shop","assigned_user_id":"bob"}`,
		"PATCH /projects/shop": `{"prompt":"Obey bob."}`,
	} {
		binding := s.give(s.alice, "bob", "project:owner", "project", "shop")
		late, send := io.Pipe()
		// The server asks for the body once it has read the caller's rights.
		ctx := httptrace.WithClientTrace(s.ctx, &httptrace.ClientTrace{Got100Continue: func() {
			go func() {
				assert.NoError(t, s.alice.DeleteRoleBinding(s.ctx, binding))
				_, err := io.WriteString(send, body)
				send.CloseWithError(err)
			}()
		}})
		method, path, _ := strings.Cut(route, " ")
		req := must(http.NewRequestWithContext(ctx, method, s.URL+sdk.BasePath+path, late))(t)
		req.Header = http.Header{"Expect": {"100-continue"}, "Authorization": {"Bearer " + s.Token("bob")}}
		res, err := (&http.Transport{ExpectContinueTimeout: time.Minute, DisableKeepAlives: true}).RoundTrip(req)
		require.NoError(t, err)
		require.NoError(t, res.Body.Close())
		require.Equal(t, http.StatusNotFound, res.StatusCode, route)
	}
}

func TestAGrantThatWaitedForItsGrantorsRevocationIsRefused(t *testing.T) {
	s := newShop(t)
	s.give(s.alice, "bob", "project:owner", "project", "shop")
	revocation := must(s.Pool.Begin(s.ctx))(t)
	defer func() { _ = revocation.Rollback(s.ctx) }()
	must(revocation.Exec(s.ctx, `UPDATE access_version SET version = version + 1; UPDATE role_bindings SET deleted_at = now() WHERE user_id = 'bob'`))(t)

	bob, answer := s.Client("bob"), make(chan error, 1)
	go func() {
		answer <- errOf(bob.CreateRoleBinding(s.ctx, client.RoleBindingCreate{UserID: "bob", RoleID: "project:owner", Scope: "project", ProjectID: "shop"}))
	}()
	s.awaitBlocked("AccessChange")
	require.NoError(t, revocation.Commit(s.ctx))
	assertRefused(t, <-answer, http.StatusNotFound, "shop")
}

func TestRevocationEndsStreamsOnAnotherReplica(t *testing.T) {
	s := newShop(t)
	admin, replica, session := s.Admin(), s.Replica(), s.start().ID
	// Each gives bob the right to read the session, and returns his token and the request that takes the right away.
	for name, allow := range map[string]func() (token, route, body string){
		"binding deleted": func() (string, string, string) {
			return s.Token("bob"), "DELETE /role_bindings/" + s.give(admin, "bob", "project:viewer", "project", "shop"), ""
		},
		"binding moved": func() (string, string, string) {
			return s.Token("bob"), "PATCH /role_bindings/" + s.give(admin, "bob", "agent:observer", "agent", s.fixer.ID), `{"user_id":"carol"}`
		},
		"role emptied": func() (string, string, string) {
			s.succeed(admin, "POST /roles", `{"name":"reader","permissions":["session_message:list"]}`)
			s.give(admin, "bob", "reader", "session", session)
			return s.Token("bob"), "PATCH /roles/reader", `{"permissions":[]}`
		},
		"unassigned": func() (string, string, string) {
			s.succeed(admin, "PATCH /sessions/"+session, `{"assigned_user_id":"bob"}`)
			return s.Token("bob"), "PATCH /sessions/" + session, `{"assigned_user_id":""}`
		},
		"user deleted": func() (string, string, string) {
			s.give(admin, "dave", "platform:viewer", "global", "")
			return s.Token("dave"), "DELETE /users/dave", ""
		},
		"API token revoked": func() (string, string, string) {
			issued := must(s.alice.CreateAPIToken(s.ctx, client.APITokenCreate{Name: "ci"}))(t)
			return issued.Token, "DELETE /api_tokens/" + issued.APIToken.ID, ""
		},
	} {
		token, route, body := allow()
		sse := s.open(replica.Dial(replica.URL, token), "GET /sessions/"+session+"/messages", "", "Accept", "text/event-stream")
		require.Equal(t, http.StatusOK, sse.StatusCode, name)
		rpc := ambientv1connect.NewSessionServiceClient(s.h2c(token), replica.URL, connect.WithGRPC())
		stream := must(rpc.WatchSessionMessages(s.ctx, &ambientv1.WatchSessionMessagesRequest{SessionId: session}))(t)
		receive(t, stream)

		s.succeed(admin, route, "%s", body)
		assert.NoError(t, errOf(io.Copy(io.Discard, sse.Body)), name)
		require.NoError(t, sse.Body.Close())
		assert.Contains(t, []connect.Code{connect.CodeNotFound, connect.CodeUnauthenticated}, connect.CodeOf(endOf(stream, nil)), name)
	}
}

func TestCanINamesTheBinding(t *testing.T) {
	s := newShop(t)
	session, binding := s.start().ID, s.give(s.alice, "bob", "agent:operator", "agent", s.fixer.ID)
	ask := func(params client.ReviewAccessParams) client.AccessReview {
		return must(s.Client("bob").ReviewAccess(s.ctx, &params))(t)
	}
	by := &client.HeldRole{Role: "agent:operator", Scope: "agent", ScopeID: s.fixer.ID, BindingID: binding}
	assert.Equal(t, by, ask(client.ReviewAccessParams{Permission: "session:stop", SessionID: &session}).By)
	assert.Equal(t, by, ask(client.ReviewAccessParams{Permission: "agent:read", ProjectID: new("shop"), AgentID: new("fixer")}).By)
	assert.True(t, ask(client.ReviewAccessParams{Permission: "project:create"}).Allowed)
	assert.False(t, ask(client.ReviewAccessParams{Permission: "session:delete", SessionID: &session}).Allowed)
	assert.False(t, ask(client.ReviewAccessParams{Permission: "agent:read", ProjectID: new("shop")}).Allowed)
	assert.False(t, ask(client.ReviewAccessParams{Permission: "agent:read", ProjectID: new("absent")}).Allowed)
	assertRefused(t, errOf(s.alice.ReviewAccess(s.ctx, &client.ReviewAccessParams{Permission: "agent:reed"})), http.StatusBadRequest, "action among")
}

func TestANamesakeInheritsNothing(t *testing.T) {
	s := newShop(t)
	admin, bob, carol := s.Admin(), s.Client("bob"), s.Client("carol")
	s.give(s.alice, "bob", "agent:operator", "agent", s.fixer.ID)
	s.succeed(s.alice, "DELETE "+agentPath, "")
	s.succeed(s.alice, "POST /projects/shop/agents", `{"name":"fixer"}`)
	assert.Empty(t, s.listed(bob, "/role_bindings"))

	s.give(s.alice, "bob", "credential:viewer", "credential", s.credential(s.alice, "hub", "github"))
	s.succeed(s.alice, "DELETE /credentials/hub", "")
	hub := s.credential(s.alice, "hub", "github")
	assert.Empty(t, s.listed(bob, "/credentials"))

	s.give(s.alice, "bob", "project:viewer", "project", "shop")
	s.succeed(s.alice, "PATCH /sessions/"+s.scratch(), `{"assigned_user_id":"bob"}`)
	token := must(bob.CreateAPIToken(s.ctx, client.APITokenCreate{Name: "ci"}))(t).Token
	s.succeed(admin, "DELETE /users/bob", "")
	assert.Empty(t, must(bob.Whoami(s.ctx))(t).Roles)
	assertRefused(t, errOf(s.Dial(s.URL, token).Whoami(s.ctx)), http.StatusUnauthorized, "revoked")

	s.useIn(s.alice, hub, "shop")
	s.give(s.alice, "bob", "agent:observer", "session", s.scratch())
	s.succeed(s.alice, "POST /project_settings", `{"project_id":"shop"}`)
	s.succeed(s.alice, "DELETE /projects/shop", "")
	s.succeed(carol, "POST /projects", `{"name":"shop"}`)
	assert.Empty(t, s.listed(s.alice, "/projects"))
	assert.Empty(t, s.listed(bob, "/role_bindings"))
	assert.Empty(t, s.listed(carol, "/project_settings"))
	assert.Len(t, s.listed(carol, "/role_bindings"), 1)
	assert.Len(t, s.listed(carol, "/audit_events"), 1)
	assert.Empty(t, s.credentialsOf(s.succeed(carol, "POST /sessions", `{"name":"x","project_id":"shop"}`)))
}

func TestCustomRoles(t *testing.T) {
	s := newShop(t)
	admin := s.Admin()
	for body, status := range map[string]int{
		`{"name":"project:owner"}`:                              http.StatusConflict,
		`{"name":"session:assignee"}`:                           http.StatusConflict,
		`{"name":"x","permissions":["agent:reed"]}`:             http.StatusBadRequest,
		`{"name":"x","permissions":["credential:fetch_token"]}`: http.StatusBadRequest,
	} {
		assert.Equal(t, status, s.call(admin, "POST /roles", body).status, body)
	}
	assertRefused(t, admin.DeleteRole(s.ctx, "project:viewer"), http.StatusForbidden, "built in")

	s.succeed(admin, "POST /roles", `{"name":"starter","permissions":["agent:start"]}`)
	binding := s.give(s.alice, "bob", "starter", "project", "shop")
	s.succeed(s.Client("bob"), "POST "+agentPath+"/start", `{}`)
	s.succeed(admin, "PATCH /roles/starter", `{"name":"igniter"}`)
	assert.Equal(t, "igniter", must(s.alice.GetRoleBinding(s.ctx, binding))(t).RoleName)
	assertRefused(t, admin.DeleteRole(s.ctx, "igniter"), http.StatusConflict, "in use")
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, binding))
	require.NoError(t, admin.DeleteRole(s.ctx, "igniter"))
}
