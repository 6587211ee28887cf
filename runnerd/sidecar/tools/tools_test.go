package tools_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

const token = "planted-token"

type args = map[string]any

// agent is an MCP client of one set. rotate ends the set's context.
type agent struct {
	*mcp.ClientSession
	t      *testing.T
	rotate func()
}

func newServer() *mcp.Server { return mcp.NewServer(&mcp.Implementation{Name: "test"}, nil) }

func connect(t *testing.T, set tools.Set, with credential.Credential) agent {
	t.Helper()
	ctx, rotate := context.WithCancel(t.Context())
	t.Cleanup(rotate)
	server := newServer()
	_, err := set(ctx, server, with)
	require.NoError(t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	t.Cleanup(func() { session.Close() })
	return agent{session, t, rotate}
}

func (a agent) call(tool string, in args, fails bool) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: in})
	require.NoError(a.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	require.Equal(a.t, fails, result.IsError, "%s %v: %s", tool, in, text)
	return text
}

func (a agent) ok(tool string, in args) string    { a.t.Helper(); return a.call(tool, in, false) }
func (a agent) fails(tool string, in args) string { a.t.Helper(); return a.call(tool, in, true) }

type page struct {
	Next                   string
	Items, Comments, Files []args
}

func (a agent) page(tool string, in args) (p page) {
	a.t.Helper()
	require.NoError(a.t, json.Unmarshal([]byte(a.ok(tool, in)), &p))
	return p
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnUnusableCredentialStillHasItsTools(t *testing.T) {
	for provider, count := range map[string]int{"github": 9, "gitlab": 9, "jira": 5, "google": 2, "kubeconfig": 4} {
		listed, err := connect(t, tools.BuiltIn[provider], credential.Credential{Token: token, URL: "no address"}).ListTools(t.Context(), nil)
		require.NoError(t, err)
		assert.Len(t, listed.Tools, count, provider)
	}
	assert.Contains(t, connect(t, tools.BuiltIn["jira"], credential.Credential{Token: token}).fails("search", args{"jql": "x"}), "needs the address of Jira")
}

func TestRefusalsNameCauseAndRemedy(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another origin was followed") }))
	failures := map[string]providertest.Failure{
		"rate limit: try again in 7 seconds":               {Status: 429, Header: http.Header{"Retry-After": {"7"}}},
		"rate limit: try again after 2030-01-01T00:00:00Z": {Status: 403, Header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1893456000"}}},
		"rate limit: try again after 2030-01-01T00:00:01Z": {Status: 429, Header: http.Header{"Ratelimit-Remaining": {"0"}, "Ratelimit-Reset": {"1893456001"}}},
		"secondary rate limit. This is a rate limit":       {Status: 403, Body: `{"message": "You have exceeded a secondary rate limit."}`},
		"Slow down. This is a rate limit":                  {Status: 403, Body: `{"error": {"message": "Slow down", "errors": [{"reason": "userRateLimitExceeded"}]}}`},
		"403: No. The credential may not":                  {Status: 403, Body: `{"message": "No"}`},
		"502: Bad Gateway. The fault is theirs":            {Status: 502, Body: "<html>"},
		"where the credential is never sent":               {Status: 302, Header: http.Header{"Location": {elsewhere}}},
	}
	github, gitlab := providertest.NewGitHub(t.TempDir(), token), providertest.NewGitLab(t.TempDir(), token)
	jira, drive := providertest.NewJira("", token), providertest.NewDrive(token)
	for provider, use := range map[string]struct {
		fake http.Handler
		gate *providertest.Gate
		tool string
		in   args
	}{
		"github": {github, &github.Gate, "list_issues", args{"repo": repo}},
		"gitlab": {gitlab, &gitlab.Gate, "list_issues", args{"repo": repo}},
		"jira":   {jira, &jira.Gate, "search", args{"jql": "project = OPS"}},
		"google": {drive, &drive.Gate, "search", args{}},
	} {
		agent := connect(t, tools.BuiltIn[provider], credential.Credential{Token: token, URL: serve(t, use.fake), OAuth: true})
		for want, failure := range failures {
			use.gate.FailNext(failure)
			assert.Contains(t, agent.fails(use.tool, use.in), want, provider)
		}
		use.gate.SetToken("another")
		assert.Contains(t, agent.fails(use.tool, use.in), "acpctl credential update", provider)
		assert.Equal(t, []string{token}, use.gate.Shown())
	}
}
