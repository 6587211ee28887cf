package e2e

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const shopRepo = "acme/shop"

func newToken() string { return "planted-" + rand.Text() }

func serve(t *testing.T, handler http.Handler) (url string) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// bindForge gives the project a credential for a forge with one private repository.
func bindForge(t *testing.T, p *harness.Platform, provider string) (forge *providertest.Forge, repoURL, credential string) {
	t.Helper()
	if forge = providertest.NewGitHub(t.TempDir(), newToken()); provider == "gitlab" {
		forge = providertest.NewGitLab(t.TempDir(), newToken())
	}
	require.NoError(t, forge.AddRepo(t.Context(), shopRepo, map[string]string{"price": "15\n"}))
	url := serve(t, forge)
	return forge, url + "/" + shopRepo + ".git", p.Credential(harness.Project, provider, forge.Token(), "--url", url)
}

// perform has a session's agent make the calls in one turn, and returns their results as the model got them.
func perform(t *testing.T, p *harness.Platform, id string, calls ...scriptedmodel.ToolCall) []string {
	t.Helper()
	task := "Task " + rand.Text()
	p.Model.Add(scenario.Calls(task, calls...))
	p.Ctl("session", "send", id, task, "-f").Succeed()

	request := lastRequest(p.Model)
	byCall := map[string]string{}
	for _, result := range request.ToolResults() {
		text, _, _ := strings.Cut(result.Content.Text(), "<system-reminder>") // which Claude Code adds to the last
		byCall[result.ToolUseID] = strings.TrimSpace(text)
	}
	var results []string
	for _, message := range request.Messages {
		for _, block := range message.Content {
			if block.Type == "tool_use" {
				results = append(results, byCall[block.ID])
			}
		}
	}
	require.GreaterOrEqual(t, len(results), len(calls))
	return results[len(results)-len(calls):]
}

// everythingKept returns a session's export and logs, and what the platform has printed.
func everythingKept(t *testing.T, p *harness.Platform, id string) string {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(p.Workspace(id), "..", "runner.log"))
	require.NoError(t, err)
	return string(log) + p.Server.Stdout.String() + p.Server.Stderr.String() + p.Ctl("session", "messages", id, "-o", "json").Succeed() +
		p.Ctl("session", "export", id).Succeed() + p.Ctl("session", "logs", id).Succeed() + p.Ctl("get", "audit", "-o", "json").Succeed()
}

func TestAnAgentWorksWithEachProviderThroughItsSidecar(t *testing.T) {
	t.Parallel()
	p := harness.Up(t)
	github, repoURL, _ := bindForge(t, p, "github")
	gitlab, gitlabURL, _ := bindForge(t, p, "gitlab")
	jira, drive := providertest.NewJira("bot@example.com", newToken()), providertest.NewDrive(newToken())
	p.Credential(harness.Project, "jira", jira.Token(), "--url", serve(t, jira), "--email", "bot@example.com")
	driveURL := serve(t, drive)
	account, err := drive.ServiceAccount(driveURL)
	require.NoError(t, err)
	p.Credential(harness.Project, "google", account, "--url", driveURL)
	ticket := jira.AddIssue("SHOP", providertest.JiraIssue{Summary: "Hats cost too much"})
	plan := drive.AddFile(providertest.DriveFile{Name: "Pricing", MimeType: "text/plain", Content: "Hats should cost 12."})
	id := p.StartAgent("fixer", "Get ready.", "--repo-url", repoURL)
	first, fetch := github.Token(), scenario.Bash("git fetch -q && git show origin/cheaper:price")
	readPrice := scenario.Tool("github", "get_file", scenario.Input{"repo": shopRepo, "path": "price"})

	t.Run("clones, and cannot push", func(t *testing.T) {
		results := perform(t, p, id, scenario.Bash("cat price; git config remote.origin.url"),
			scenario.Bash("git clone -q "+gitlabURL+" $TMPDIR/other && cat $TMPDIR/other/price"),
			scenario.Bash("echo 12 >price && git commit -qam Cheaper && git push origin HEAD:cheaper"))
		assert.Equal(t, []string{"15\n" + repoURL, "15"}, results[:2])
		assert.Contains(t, results[2], "mcp__github__push_files")
		assert.Len(t, p.Sidecars(), 5)
	})
	for provider, forge := range map[string]*providertest.Forge{"github": github, "gitlab": gitlab} {
		t.Run("opens a pull request on "+provider, func(t *testing.T) {
			results := perform(t, p, id, scenario.PullRequest(provider, shopRepo)...)
			assert.Equal(t, []providertest.Issue{{Number: 1, Title: "Lower the price", Head: "cheaper", Base: "main"}}, forge.PullRequests(shopRepo), results)
			price, err := forge.File(t.Context(), shopRepo, "cheaper", "price")
			require.NoError(t, err)
			assert.Equal(t, "12\n", price)
			assert.Equal(t, []string{forge.Token()}, forge.Shown())
		})
	}
	t.Run("uses Jira and Drive", func(t *testing.T) {
		results := perform(t, p, id,
			scenario.Tool("jira", "search", scenario.Input{"jql": "project = SHOP"}), scenario.Tool("google", "search", scenario.Input{"query": "Hats"}),
			scenario.Tool("google", "read", scenario.Input{"id": plan}), scenario.Tool("jira", "transition", scenario.Input{"key": ticket, "name": "Done"}))
		assert.Regexp(t, `(?s)Hats cost too much.*\|.*Pricing.*\|.*Hats should cost 12`, strings.Join(results, "|"))
		assert.Equal(t, "Done", jira.Issues()[0].Status)
	})
	t.Run("follows a rotation", func(t *testing.T) {
		runner, claude := p.Runner(), p.Claude()
		github.SetToken(newToken())
		p.CtlWith(github.Token(), "credential", "update", "github", "--token-file", "-").Succeed()
		assert.Equal(t, []string{"15", "12"}, perform(t, p, id, readPrice, fetch))
		assert.Equal(t, []string{first, github.Token()}, github.Shown())
		assert.Equal(t, []int{runner, claude}, []int{p.Runner(), p.Claude()})
	})
	t.Run("loses what is unbound", func(t *testing.T) {
		p.Ctl("credential", "unbind", "github", "--project", harness.Project).Succeed()
		for _, result := range perform(t, p, id, readPrice, fetch) {
			assert.Contains(t, result, "may no longer use credential")
		}
	})

	kept := everythingKept(t, p, id)
	for _, secret := range []string{first, github.Token(), gitlab.Token(), jira.Token(), drive.Token(), p.Model.Key()} {
		assert.NotContains(t, kept, secret)
	}
	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
	assert.Empty(t, harness.ProcessesIn(t, p.Data))
}

func TestATurnRunsOnVertexOnlyWhereItsCredentialIsBound(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("", "Hello."))
	p.Environ = append(p.Environ, "ANTHROPIC_API_KEY=", "CLOUD_ML_REGION=europe-west1")
	p.Up()
	vertex := providertest.NewVertex(newToken(), p.Model)
	url := serve(t, vertex)
	account, err := vertex.ServiceAccount(url)
	require.NoError(t, err)
	p.Ctl("create", "project", "other").Succeed()
	p.Credential("other", "vertex", account, "--url", url)

	unbound := p.AwaitPhase(p.StartAgent("early", "Say hello."), client.PhaseFailed)
	assert.Contains(t, unbound.Conditions[0].Message, "credential")
	assert.Empty(t, vertex.Shown())

	p.Ctl("credential", "bind", "vertex", "--project", harness.Project).Succeed()
	id := p.StartAgent("greeter", "Say hello.")
	assert.Equal(t, "Hello.\n", p.Ctl("session", "events", id).Succeed())
	require.Len(t, vertex.Calls(), 1)
	assert.Equal(t, providertest.VertexCall{Project: providertest.GoogleProject, Region: "europe-west1", Model: "claude-sonnet-4-6", Method: "streamRawPredict"}, vertex.Calls()[0])
	harness.Eventually(t, "the call is counted", func() bool { return p.Session(id).OutputTokens > 0 })
	counted := p.Session(id)
	assert.Greater(t, counted.InputTokens+counted.CacheWriteTokens+counted.CacheReadTokens, int64(1000))

	first := vertex.Token()
	vertex.RevokeAccounts()
	vertex.SetToken(newToken())
	account, err = vertex.ServiceAccount(url)
	require.NoError(t, err)
	p.CtlWith(account, "credential", "update", "vertex", "--token-file", "-").Succeed()
	assert.Equal(t, "Hello.\n", p.Ctl("session", "send", id, "Again.", "-f").Succeed())
	assert.Equal(t, []string{first, vertex.Token()}, vertex.Shown())
	assert.Empty(t, p.Recorded(id, record.TypeSystem))
}
