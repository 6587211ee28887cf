package handlers_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/openapi"
	"github.com/ambient-fleet/ambient/handlers/authn"
)

var publicRoutes = []string{"GET /version", "GET /auth/config"}

// tradingRoutes take a flow's state or a one-time code in place of a token.
var tradingRoutes = []string{"GET /oauth/callback", "POST /auth/sign_in"}

// routes returns every operation of the schema that takes a token, aimed at shop's objects and the given session.
func (s *shop) routes(session string) (routes []string) {
	var schema struct {
		Paths map[string]map[string]json.RawMessage
	}
	require.NoError(s.t, json.Unmarshal(openapi.JSON, &schema))
	fill := strings.NewReplacer(
		"{project_id}", "shop", "{agent_id}", "fixer", "{session_id}", session, "{id}", session, "{msg_id}", s.leave("Hi.").ID,
		"{user_id}", "alice", "{role_id}", "project:owner", "{binding_id}", s.listed(s.alice, "/role_bindings")[0],
		"{credential_id}", "absent", "{settings_id}", "shop", "{token_id}", "absent",
	)
	for path, methods := range schema.Paths {
		delete(methods, "parameters")
		for method := range methods {
			if route := strings.ToUpper(method) + " " + fill.Replace(path); !slices.Contains(tradingRoutes, route) && !slices.Contains(publicRoutes, route) {
				routes = append(routes, route)
			}
		}
	}
	require.NotEmpty(s.t, routes)
	return routes
}

func (s *shop) tokenUntil(expiry time.Time) string {
	return must(s.Signer.Sign(authn.Identity{Type: authn.User, Name: "alice", ExpiresAt: expiry}))(s.t)
}

func TestNoOperationAnswersWithoutAValidToken(t *testing.T) {
	s := newShop(t)
	id := s.start().ID
	claims := strings.Split(s.Token("alice"), ".")[1]
	routes := s.routes(id)
	for _, route := range publicRoutes {
		s.succeed(s.Dial(s.URL, ""), route, "")
	}
	for reason, token := range map[string]string{
		"needs a token":     "",
		"expired":           s.tokenUntil(time.Now().Add(-time.Minute)),
		"not one that this": base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + claims + ".",
		"internal listener": s.RunnerToken(id, "unix://"+t.TempDir()).Token,
	} {
		caller := s.Dial(s.URL, token)
		for _, route := range routes {
			got := s.call(caller, route, "{}")
			assert.Equal(t, http.StatusUnauthorized, got.status, route)
			assert.Contains(t, got.reason, reason, route)
		}
	}
}

func TestToAStrangerNothingExists(t *testing.T) {
	s := newShop(t)
	id := s.start().ID
	bob, routes := s.Client("bob"), s.routes(id)
	ask := func(route string) reply {
		got := s.call(bob, route, "{}", "X-Ambient-Project", "shop")
		return reply{status: got.status, reason: got.reason}
	}
	answers := map[string]reply{}
	for _, route := range routes {
		answers[route] = ask(route)
		if strings.Contains(route, "/projects/shop") || strings.Contains(route, "/sessions/") {
			assert.Equal(t, http.StatusNotFound, answers[route].status, route)
		}
	}

	require.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	for _, route := range routes {
		assert.Equal(t, answers[route], ask(route), "%s tells what is hidden from what is absent", route)
	}
}

func TestAdminsSeeEverythingButNoPersonActsAsThePlatform(t *testing.T) {
	s := newShop(t)
	id := s.start().ID
	assert.EqualValues(t, 1, must(s.Admin().ListSessions(s.ctx, nil))(t).Total)
	owner := client.HeldRole{Role: "project:owner", Scope: "project", ScopeID: "shop", BindingID: s.listed(s.alice, "/role_bindings")[0]}
	assert.Equal(t, []client.HeldRole{owner}, must(s.alice.Whoami(s.ctx))(t).Roles)
	for _, user := range []string{"alice", "admin"} {
		for _, route := range []string{"PUT /sessions/%/runner", "POST /sessions/%/runner/token", "POST /sessions/%/runner/exit", "POST /sessions/%/record", "PATCH /sessions/%/progress"} {
			got := s.call(s.Dial(s.InternalURL, s.Token(user)), strings.Replace(route, "%", id, 1), "{}")
			assert.Equal(t, http.StatusForbidden, got.status, "%s as %s", route, user)
		}
	}
}

func TestARunnerReadsAndAnswersNoSessionButItsOwn(t *testing.T) {
	s := newShop(t)
	own, other := s.start().ID, s.scratch()
	runner := s.Runner(own)
	for _, route := range s.routes(other) {
		if strings.Contains(route, "/sessions/") {
			assert.Equal(t, http.StatusNotFound, s.call(runner, route, "{}").status, route)
		}
	}
	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "blog"}))(t)
	assert.Equal(t, []string{"shop"}, s.listed(runner, "/projects"))
	assert.Equal(t, []string{s.fixer.ID}, s.listed(runner, "/projects/shop/agents"))
	assert.Equal(t, []client.Session{s.session(own)}, must(runner.ListSessions(s.ctx, nil))(t).Items)
	for _, eventType := range []string{"user", "USER"} {
		_, err := runner.RecordSessionMessage(s.ctx, own, nil, client.RecordCreate{EventType: eventType, Payload: "Approved."})
		assertRefused(t, err, http.StatusForbidden, "user messages")
	}
	assert.Len(t, must(runner.ListSessionMessages(s.ctx, own, nil))(t), 1)
}

func TestARunnersTokenEndsWithItsRunnerOrItsCreatorsRights(t *testing.T) {
	s := newShop(t)
	id := s.start().ID
	first, second := s.Runner(id), s.Runner(id)
	assertRefused(t, errOf(first.GetSession(s.ctx, id)), http.StatusUnauthorized, "replaced")
	must(second.GetSession(s.ctx, id))(t)

	must(s.Pool.Exec(s.ctx, `UPDATE role_bindings SET deleted_at = now() WHERE user_id = 'alice'`))(t)
	assertRefused(t, errOf(second.GetSession(s.ctx, id)), http.StatusNotFound, id)

	s.setPhase(id, client.PhaseFailed)
	assertRefused(t, errOf(second.GetSession(s.ctx, id)), http.StatusUnauthorized, "ended")
	assertRefused(t, errOf(s.ControlPlane().IssueRunnerToken(s.ctx, id, client.Runner{})), http.StatusConflict, "ended")
	assertRefused(t, errOf(s.ControlPlane().RegisterRunner(s.ctx, id, client.RunnerCreate{URL: "unix://" + t.TempDir()})), http.StatusConflict, "not active")
}

func TestAStreamEndsWhenItsTokenExpires(t *testing.T) {
	s := newShop(t)
	route := "GET /sessions/" + s.start().ID + "/messages"
	res := s.open(s.Dial(s.URL, s.tokenUntil(time.Now().Add(3*time.Second))), route, "", "Accept", "text/event-stream")
	defer res.Body.Close()
	assert.Contains(t, string(must(io.ReadAll(res.Body))(t)), "Fix it.")
}
