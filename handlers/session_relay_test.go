package handlers_test

// The runners here are fakes on loopback: these tests are of what the API server does on the way.

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// relayedRoutes returns every route of a session that only its runner can answer.
func (s *shop) relayedRoutes(id string) (routes []string) {
	for _, route := range schemaRoutes(s.t) {
		if isRelayed(route) {
			routes = append(routes, route.Method+" "+pathParameter.ReplaceAllString(strings.Replace(route.Path, "{session_id}", id, 1), "x"))
		}
	}
	assert.NotEmpty(s.t, routes)
	return routes
}

func TestWithNoRunnerARouteThatNeedsOneNamesThePhase(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	for _, phase := range []client.Phase{"Pending", "Creating", "Running", "Stopping", "Stopped", "Completed", "Failed"} {
		s.setPhase(id, phase)
		for _, route := range append(s.relayedRoutes(id), "GET /sessions/"+id+"/logs") {
			got := s.call(s.alice, route, "{}")
			assert.Equal(t, http.StatusConflict, got.status, route)
			assert.Contains(t, got.reason, "the session is "+string(phase), route)
		}
	}
}

func TestEveryRelayedRouteOfAnUnreachableRunnerIsABadGateway(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	s.Runner(id)
	before := s.setPhase(id, client.PhaseRunning)
	for _, route := range append(s.relayedRoutes(id), "GET /sessions/"+id+"/logs", "POST /sessions/"+id+"/model") {
		got := s.call(s.alice, route, `{"model": "other"}`)
		assert.Equal(t, http.StatusBadGateway, got.status, route)
		assert.Contains(t, got.reason, "cannot be reached", route)
	}
	conditional := s.call(s.alice, "POST /sessions/"+id+"/model", `{"model": "other"}`, "If-Match", s.session(id).UpdatedAt.Format(time.RFC3339Nano))
	assert.Equal(t, http.StatusBadGateway, conditional.status)
	assert.Equal(t, before.LLMModel, s.session(id).LLMModel)
}

func TestNoHeaderPassesThroughTheRelay(t *testing.T) {
	s := newShop(t)
	id, asked := s.scratch(), make(chan http.Header, 1)
	_, runner := s.Run(id, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header
		for _, name := range []string{"Set-Cookie", "Location", "Access-Control-Allow-Origin", "X-Operation-Id", "X-Content-Type-Options", "Content-Disposition"} {
			w.Header().Set(name, "planted")
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, "<h1>A page</h1>")
	}))
	for _, route := range s.relayedRoutes(id) {
		res := s.open(s.alice, route, "{}", "Cookie", "private", "X-Forwarded-For", "private", "User-Agent", "private", "Content-Type", "text/private")
		header := <-asked
		assert.Equal(t, "Bearer "+s.Signer.InboundToken(runner), header.Get("Authorization"), route)
		assert.NotContains(t, fmt.Sprint(header), "private", route)

		assert.ElementsMatch(t, []string{"Content-Length", "Content-Type", "Date", "X-Content-Type-Options", "X-Operation-Id"}, slices.Collect(maps.Keys(res.Header)), route)
		assert.NotContains(t, fmt.Sprint(res.Header), "planted", route)
		assert.Contains(t, res.Header.Get("Content-Type"), "application/json", route)
	}
}

func TestARunnersRefusalCannotPassForTheServers(t *testing.T) {
	s := newShop(t)
	for given, want := range map[int]int{400: 400, 404: 404, 409: 409, 413: 413, 302: 502, 401: 502, 403: 502, 429: 502, 500: 502} {
		id := s.scratch()
		s.Run(id, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(given)
			fmt.Fprint(w, `{"kind": "Error", "reason": "its own words"}`)
		}))
		got := s.call(s.alice, "GET /sessions/"+id+"/tasks", "")
		assert.Equal(t, want, got.status, given)
		assert.Contains(t, got.reason, "its own words", given)
	}
}

func TestAFileThatTheRunnerCutsShortDoesNotPassForWhole(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	s.Run(id, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("x", mebibyte))
		panic(http.ErrAbortHandler)
	}))
	assert.ErrorIs(t, errOf(io.ReadAll(s.open(s.alice, "GET /sessions/"+id+"/workspace/a", "").Body)), io.ErrUnexpectedEOF)
}

func TestAFilesPathArrivesAsItWasMeant(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	s.Run(id, s.FakeRunner())
	session := "/sessions/" + id
	for _, name := range []string{
		"a", "src/deep/a.go", "100%.txt", "a%2Fb", "%2e%2e/a", "a b+c?d#e;f&g", "día/é", `back\slash`, "..a/b..", ".git/config",
		"agui/run", "x/files/y", "x/workspace/y", "credentials", "-rf",
	} {
		encoded := url.PathEscape(name)
		for _, path := range []string{encoded, strings.ReplaceAll(encoded, "%2F", "/")} {
			assert.Equal(t, "bytes of "+name, s.call(s.alice, "GET "+session+"/workspace/"+path, "").body)
			for _, body := range []string{"", "\x00\xff{"} {
				put := s.call(s.alice, "PUT "+session+"/workspace/"+path, body)
				assert.Equal(t, fmt.Sprintf("wrote %d bytes to %s", len(body), name), parsed[client.Done](t, put.body).Message, put.reason)
				staged := s.call(s.alice, "PUT "+session+"/files/"+path, body)
				assert.Equal(t, name, parsed[client.StagedFile](t, staged.body).Path, staged.reason)
				assert.Equal(t, reply{status: http.StatusOK, body: body}, s.call(s.alice, "GET "+session+"/files/"+encoded, ""))
			}
		}
	}
}

func TestAPathThatLeavesTheWorkspaceGetsNoFurther(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	s.Run(id, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the runner was asked for %s", r.RequestURI) }))
	session := "/sessions/" + id
	for _, path := range []string{
		".", "./.", "..", "%2e%2e", "../a", "..%2Fa", "%2E%2E%2fa", "a/../../b", "a/..", "../tasks", "/abs", "%2Fabs", "a%00b", "a/%ff", strings.Repeat("x", 256),
	} {
		for _, method := range []string{"GET ", "PUT ", "DELETE "} {
			for _, under := range []string{"/workspace/", "/files/"} {
				got := s.call(s.alice, method+session+under+path, "{}")
				assert.Equal(t, http.StatusBadRequest, got.status, method+under+path)
				assert.Contains(t, got.reason, "path", method+under+path)
			}
		}
	}
	for _, route := range []string{"/workspace?path=..", "/git/status?path=/abs", "/git/branches?path=a%00", "/tasks/../output", "/tasks/./output"} {
		assert.Equal(t, http.StatusBadRequest, s.call(s.alice, "GET "+session+route, "").status, route)
	}
	assert.Empty(t, must(s.alice.ListStagedFiles(s.ctx, id, nil))(t).Items)

	res, _ := verbatim(t, s.URL, "GET "+sdk.BasePath+session+"/workspace/../../other/workspace/a", s.Token("alice"))
	assert.Equal(t, http.StatusBadRequest, res.StatusCode)
}
