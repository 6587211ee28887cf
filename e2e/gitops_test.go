package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

// awaitPrompts waits until a project's agents are those given, as name=prompt.
func awaitPrompts(t *testing.T, p *harness.Platform, project, want string) {
	t.Helper()
	harness.Eventually(t, "the agents "+want, func() bool {
		var have []string
		agents, err := p.API.ListAgents(t.Context(), project, nil)
		for _, agent := range agents.Items {
			have = append(have, agent.Name+"="+agent.Prompt)
		}
		return err == nil && strings.Join(have, " ") == want
	})
}

func TestGitKeepsALocalAndARemoteFleetInStep(t *testing.T) {
	t.Parallel()
	p, staging := harness.New(t).Up("--no-control-plane", "--gitops-poll", "200ms"), harness.New(t).Up("--no-control-plane")
	repo := gittest.New(t)
	repo.Commit(gittest.Files{
		"base/kustomization.yaml":    "resources: [lead.yaml, scribe.yaml]",
		"base/lead.yaml":             "{kind: Agent, name: lead, prompt: Lead.}",
		"base/scribe.yaml":           "{kind: Agent, name: scribe, prompt: Write.}",
		"staging/kustomization.yaml": "resources: [../base]",
	})
	url := repo.Serve("")

	p.Ctl("create", "application", "here", "--repo", url, "--path", "base", "--project", harness.Project, "--auto-sync", "--auto-prune", "--self-heal").Succeed()
	awaitPrompts(t, p, harness.Project, "lead=Lead. scribe=Write.")
	repo.Commit(gittest.Files{"base/lead.yaml": "{kind: Agent, name: lead, prompt: Steer.}"})
	awaitPrompts(t, p, harness.Project, "lead=Steer. scribe=Write.")
	p.Ctl("update", "agent", "lead", "--prompt", "Stray.").Succeed()
	awaitPrompts(t, p, harness.Project, "lead=Steer. scribe=Write.")
	repo.Commit(gittest.Files{"base/kustomization.yaml": "resources: [lead.yaml]", "base/scribe.yaml": ""})
	awaitPrompts(t, p, harness.Project, "lead=Steer.")
	assert.Regexp(t, `(?s)commit.*drift.*commit`, p.Ctl("application", "history", "here").Succeed())

	_, err := p.API.CreateCredential(t.Context(), client.CredentialCreate{Name: "staging", Provider: "ambient", URL: staging.URL, Token: staging.Token})
	require.NoError(t, err)
	p.Ctl("create", "application", "there", "--repo", url, "--path", "staging", "--project", "depot",
		"--ambient-url", staging.URL, "--credential", "staging", "--sync-options", "CreateProject=true").Succeed()
	p.Ctl("sync", "application", "there").Succeed()
	awaitPrompts(t, staging, "depot", "lead=Steer.")
	assert.Regexp(t, `Agent\s+lead\s+Synced`, p.Ctl("application", "status", "there").Succeed())
	assert.NotContains(t, p.Server.Await(`(?s).*`)[0], staging.Token)
}

func TestASyncSurvivesAKilledServer(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Up("--no-control-plane")
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"kustomization.yaml": "resources: [lead.yaml]", "lead.yaml": "{kind: Agent, name: lead, prompt: Lead.}"})
	var stall, stalled atomic.Bool
	git := repo.Handler("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && stall.Swap(false) {
			stalled.Store(true)
			<-r.Context().Done()
			return
		}
		git.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.Ctl("create", "application", "here", "--repo", server.URL+gittest.Path, "--path", ".", "--project", harness.Project).Succeed()
	p.Ctl("refresh", "application", "here").Succeed()

	stall.Store(true)
	asking := p.Ctl("sync", "application", "here")
	harness.Eventually(t, "the fetch", stalled.Load)
	p.Server.Stop(syscall.SIGKILL)
	assert.NotZero(t, asking.Wait())
	p.Start("--no-control-plane")

	awaitPrompts(t, p, harness.Project, "lead=Lead.")
}
