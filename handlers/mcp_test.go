package handlers_test

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// toolUser is a real MCP client.
type toolUser struct {
	*shop
	session *mcp.ClientSession
}

func (s *shop) connectMCP(as *sdk.Client) (toolUser, error) {
	transport := &mcp.StreamableClientTransport{Endpoint: as.BaseURL() + sdk.MCPPath, HTTPClient: as.HTTPClient()}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.ctx, transport, nil)
	if err == nil {
		s.t.Cleanup(func() { _ = session.Close() })
	}
	return toolUser{s, session}, err
}

func (u toolUser) try(tool, input string, fails bool) string {
	u.t.Helper()
	result := must(u.session.CallTool(u.ctx, &mcp.CallToolParams{Name: tool, Arguments: parsed[map[string]any](u.t, input)}))(u.t)
	text := result.Content[0].(*mcp.TextContent).Text
	require.Equal(u.t, fails, result.IsError, "%s: %s", tool, text)
	return text
}

func (u toolUser) use(tool, input string) string     { return u.try(tool, input, false) }
func (u toolUser) refused(tool, input string) string { return u.try(tool, input, true) }

func TestAnAgentUsesEveryPlatformTool(t *testing.T) {
	s := newShop(t)
	s.hire("tester", false)
	s.leave("Welcome.")
	agent := must(s.connectMCP(s.atWork(s.alice, "fixer").api))(t)
	assert.Len(t, must(agent.session.ListTools(s.ctx, nil))(t).Tools, 9)

	agent.use("annotate_project", `{"set":{"goal":"green","old":"x"}}`)
	assert.JSONEq(t, `{"goal":"green"}`, agent.use("annotate_project", `{"remove":["old"]}`))
	assert.Contains(t, agent.use("get_project", `{}`), "green")
	agent.use("annotate_agent", `{"set":{"lesson":"run the tests"}}`)
	assert.Contains(t, agent.use("get_agent", `{}`), "run the tests")
	assert.Contains(t, agent.use("list_agents", `{}`), "tester")
	assert.Contains(t, agent.use("list_inbox", `{}`), "Welcome.")
	assert.Contains(t, agent.use("message_peer", `{"peer":"tester","message":"Hello."}`), "Sent.")
	agent.use("start_peer", `{"peer":"tester","task":"Test it."}`)
	tester := s.play(s.activeSession("tester"))
	assert.Regexp(t, `(?s)> Hello.*> Test it`, s.messages(tester.id)[0].Payload)
	tester.endTurn()
	tester.end(wire.ReasonRunFinished)
	assert.Regexp(t, `Completed.*Done`, agent.use("read_peer_result", `{"peer":"tester"}`))

	assert.Contains(t, agent.refused("list_inbox", `{"agent":"tester"}`), "none that you may see")
	assert.Contains(t, agent.refused("message_peer", `{"peer":"tester","message":"x","from_name":"alice"}`), "from_name")
}

func TestAPersonUsesThePlatformToolsWithTheirOwnRights(t *testing.T) {
	s := newShop(t)
	s.give(s.alice, "bob", "project:viewer", "project", "shop")
	alice, bob, stranger := must(s.connectMCP(s.alice))(t), must(s.connectMCP(s.Client("bob")))(t), must(s.connectMCP(s.Client("carol")))(t)
	const message = `{"project":"shop","peer":"fixer","message":"Hello."}`
	assert.Contains(t, alice.refused("get_project", `{}`), "project is required")
	assert.Contains(t, alice.refused("get_agent", `{"project":"shop"}`), "agent is required")
	alice.use("message_peer", message)
	assert.Contains(t, alice.use("list_inbox", `{"project":"shop","agent":"fixer"}`), `"from_name":"alice"`)
	assert.Contains(t, bob.use("list_agents", `{"project":"shop"}`), "fixer")
	assert.Contains(t, bob.refused("message_peer", message), "your roles do not allow this")
	assert.Contains(t, stranger.refused("get_project", `{"project":"shop"}`), "none that you may see")
}

func TestThePlatformToolsNeedATokenThatWorksThere(t *testing.T) {
	s := newShop(t)
	for _, token := range []string{"", "made-up", s.atWork(s.alice, "fixer").token} {
		caller := s.Dial(s.URL, token)
		require.Error(t, errOf(s.connectMCP(caller)))
		assert.Equal(t, http.StatusUnauthorized, s.call(caller, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).status)
	}
}

func TestAProjectsMCPServersAreCheckedAndHandedDown(t *testing.T) {
	s := newShop(t)
	s.succeed(s.alice, "PATCH /projects/shop", `{"mcp_servers":{"docs":{"url":"https://example.com/mcp"},"lint":{"command":"lint","args":["-v"]}}}`)
	for servers, reason := range map[string]string{
		`{"a__b":{"command":"x"}}`:                          "lower-case letters",
		`{"ambient":{"command":"x"}}`:                       "taken",
		`{"github":{"command":"x"}}`:                        "taken",
		`{"a":null}`:                                        "either an http",
		`{"a":{"url":"file:///x"}}`:                         "either an http",
		`{"a":{"url":"https://example.com","command":"x"}}`: "either an http",
		`{"a":{"command":"x","cwd":"/"}}`:                   "either an http",
		`[]`:                                                "an object like",
	} {
		got := s.call(s.alice, "PATCH /projects/shop", `{"mcp_servers":`+servers+`}`)
		assert.Equal(t, http.StatusBadRequest, got.status, servers)
		assert.Contains(t, got.reason, reason, servers)
	}
	session := s.start().ID
	s.succeed(s.alice, "PATCH /projects/shop", `{"mcp_servers":null}`)
	assert.Equal(t, wire.MCPServers{"docs": {URL: "https://example.com/mcp"}, "lint": {Command: "lint", Args: []string{"-v"}}}, s.session(session).MCPServers)
	assert.Empty(t, s.session(s.scratch()).MCPServers)
}
