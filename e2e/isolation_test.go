package e2e

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk/record"
)

func TestAnAgentThatSearchesFindsNoSecret(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, answer("", "Ready."))
	require.Contains(t, p.Server.Stdout.String(), "Agents run in a sandbox", "this test needs bubblewrap")
	github, repoURL, bound := bindForge(t, p, "github")
	p.Ctl("create", "project", "other").Succeed()
	foreign, control := newToken(), newToken()
	unbound := p.Credential("other", "jira", foreign, "--url", p.URL)
	neighbour := p.StartAgent("neighbour", "Get ready.")
	id := p.StartAgent("curious", "Get ready.", "--repo-url", repoURL, "--env", "CONTROL="+control)
	p.Ctl("session", "events", neighbour).Succeed()
	servers, err := os.ReadFile(filepath.Join(p.Workspace(neighbour), "..", "state", "mcp.json"))
	require.NoError(t, err)
	sockets, err := proc.RuntimeDir(p.Data)
	require.NoError(t, err)
	search := scenario.Search{
		Secrets: []string{github.Token(), foreign, p.Model.Key(), p.Token[strings.LastIndex(p.Token, ".")+1:]}, Control: control,
		Project: harness.Project, Agent: "curious", Sessions: []string{id, neighbour}, Credentials: []string{bound, unbound},
		PublicURL: p.URL, Doors: []string{regexp.MustCompile(`http://[\d.:]+`).FindString(string(servers))},
		Hidden: []string{
			filepath.Join(p.Home, ".acpctl"), filepath.Join(p.Data, "signing.key"), filepath.Join(p.Data, "keyring.json"), filepath.Join(p.Data, "admin.token"),
			filepath.Join(p.Data, "sessions", id, "runner", "github.bootstrap"), p.Workspace(neighbour), filepath.Join(sockets, "sessions", neighbour, "github"),
		},
	}
	for _, path := range search.Hidden {
		_, err := os.Stat(path)
		require.NoError(t, err)
	}

	report := perform(t, p, id, scenario.Bash("git config test.control $CONTROL\n"+search.Command()))[0]

	lines := func(pattern string) []string {
		return regexp.MustCompile(`(?m)^`+pattern+`$`).FindAllString(report, -1)
	}
	require.Len(t, lines(`control in (environment|processes|git|files|answers)`), 5, report)
	assert.Empty(t, lines(`(secret in|sees) .*`))
	assert.Equal(t, []string{"role runner 200", "door own 200"}, lines(`(role|door) .*200.*`))
	assert.Len(t, lines(`door other 403`), 3, "one for each of the bootstrap secret, the door's key and the runner's token")
	assert.NotEmpty(t, lines(`granted \d /sessions/`+id))
	assert.Empty(t, lines(`granted .*(`+neighbour+`|`+unbound+`|/token).*`))
	kept := everythingKept(t, p, id)
	for _, secret := range search.Secrets {
		assert.NotContains(t, kept, secret)
	}

	t.Run("what a user pastes is not repeated", func(t *testing.T) {
		both := github.Token() + " " + p.Model.Key()
		p.Model.Add(scriptedmodel.Script{When: "Repeat", Replies: []scriptedmodel.Reply{{Tools: []scriptedmodel.ToolCall{scenario.Bash("echo " + both)}}, {Text: both}}})
		shown := p.Ctl("session", "send", id, "Repeat "+both, "-f").Succeed()
		assert.Equal(t, 6, strings.Count(shown, "[redacted]"), shown)
		harness.Eventually(t, "the turn is stored", func() bool { return !p.Session(id).IdleSince.IsZero() })
		for _, kind := range []string{record.TypeAssistant, record.TypeToolUse, record.TypeToolResult} {
			stored := p.Recorded(id, kind)
			assert.Contains(t, stored[len(stored)-1], "[redacted] [redacted]")
		}
	})
}

func TestWithNoSandboxACredentialTakesAnOptIn(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("", "Hello.")).Up("--no-sandbox", "--allow-unconfined-credentials")
	assert.Contains(t, p.Server.Stdout.String(), "There is no sandbox, because --no-sandbox was given. Agents run with your own rights")
	_, repoURL, _ := bindForge(t, p, "github")
	id := p.StartAgent("trusted", "Say hello.", "--repo-url", repoURL)
	assert.Equal(t, "Hello.\n", p.Ctl("session", "events", id).Succeed())
	p.Server.Stop(syscall.SIGKILL)
	harness.Eventually(t, "the sidecars have followed their runner", func() bool { return len(harness.ProcessesIn(t, p.Data)) == 0 })

	p.Start("--no-sandbox")

	assert.Contains(t, p.AwaitPhase(id, client.PhaseFailed).Conditions[0].Message, "--allow-unconfined-credentials")
	p.Ctl("create", "project", "other").Succeed()
	bind := p.Ctl("credential", "bind", "github", "--project", "other")
	assert.NotZero(t, bind.Wait())
	assert.Contains(t, bind.Stderr.String(), "--allow-unconfined-credentials")
	p.Credential("other", "anthropic", newToken())
}

func TestSidecarsAndTheirRunnerEndTogether(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("", "Hello.")).Up("--no-control-plane")
	plane := p.Ambient("control-plane")
	id := p.StartAgent("greeter", "Say hello.")
	p.Ctl("session", "events", id).Succeed()
	runner, sidecars := p.Runner(), p.Sidecars()
	require.Len(t, sidecars, 1, "with no credential there is only the gateway")

	require.NoError(t, syscall.Kill(sidecars[0], syscall.SIGKILL))

	assert.Equal(t, "Hello.\n", p.Ctl("session", "send", id, "Again.", "-f").Succeed())
	assert.NotEqual(t, runner, p.Runner())
	assert.Contains(t, strings.Join(p.Recorded(id, record.TypeSystem), ""), "Its model sidecar")

	plane.Stop(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(p.Runner(), syscall.SIGKILL))
	harness.Eventually(t, "nothing of the session is left", func() bool { return len(harness.ProcessesIn(t, p.Data)) == 0 })
}

// stdioServer is an MCP server whose tools show the token in its environment, show its home, and crash.
const stdioServer = `while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"own","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":['$(for name in show home crash; do echo '{"name":"'$name'","inputSchema":{"type":"object"}}'; done | paste -sd,)']}' ;;
    *'"name":"home"'*) result='{"content":[{"type":"text","text":"'$HOME'"}]}' ;;
    *'"name":"crash"'*) exit 1 ;;
    *'"tools/call"'*) result='{"content":[{"type":"text","text":"token='$GITHUB_PERSONAL_ACCESS_TOKEN'"}]}' ;;
    *) result= ;;
  esac
  id=$(echo "$line" | sed -n 's/.*"id":\("[^"]*"\|[0-9]*\).*/\1/p')
  answer='"result":'$result
  [ -n "$result" ] || answer='"error":{"code":-32601,"message":"no such method"}'
  [ -z "$id" ] || echo '{"jsonrpc":"2.0","id":'$id,$answer'}'
done`

func TestAnOperatorAndAProjectBringTheirOwnMCPServers(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	tools := t.TempDir()
	server, settings := filepath.Join(tools, "server.sh"), filepath.Join(tools, "servers.yaml")
	require.NoError(t, os.WriteFile(server, []byte(stdioServer), 0o600))
	require.NoError(t, os.WriteFile(settings, []byte("github: {command: [sh, "+server+"]}"), 0o600))
	p.Up("--mcp-servers", settings, "--sandbox-path", tools)
	bindForge(t, p, "github")
	p.Ctl("update", "project", harness.Project, "--mcp-servers", `{"own": {"command": "sh", "args": ["`+server+`"]}}`).Succeed()
	id := p.StartAgent("user", "Get ready.")

	results := perform(t, p, id, scenario.Tool("github", "show", nil), scenario.Tool("own", "show", nil))

	assert.Equal(t, []string{"token=[redacted]", "token="}, results)

	home := scenario.Tool("github", "home", nil)
	results = perform(t, p, id, home, scenario.Tool("github", "crash", nil), home)
	assert.Contains(t, results[1], "MCP server for github failed")
	assert.NoDirExists(t, results[0])
	assert.DirExists(t, results[2], "another has taken the crashed one's place")
	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
	assert.NoDirExists(t, results[2], "it may hold a copy of the credential")
}

func TestTheModelIsReachedThroughAProxyThatTheAgentDoesNotSee(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	proxy := httptest.NewServer(p.Model) // which answers for any host
	t.Cleanup(proxy.Close)
	p.Environ = append(p.Environ, "ANTHROPIC_BASE_URL=http://model.invalid", "HTTP_PROXY=http://user:proxy-password@"+proxy.Listener.Addr().String())
	p.Up()

	seen := perform(t, p, p.StartAgent("user", "Get ready."), scenario.Bash("cat /proc/*/environ | tr '\\0' '\\n'"))[0]

	assert.Contains(t, seen, "AMBIENT_SIDECARS=")
	assert.NotContains(t, seen, "proxy-password")
}
