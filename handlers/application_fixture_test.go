package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/internal/urlguard"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	leadManifest    = "{kind: Agent, name: lead, prompt: Lead.}"
	scribeManifest  = "{kind: Agent, name: scribe, prompt: Write.}"
	projectManifest = "{kind: Project, name: shop, description: From git.}"
)

var switchedOn = nullable.NewNullableWithValue(true)

// gitShop is a shop with a repository on loopback. Its helpers are about the application named fleet.
type gitShop struct {
	*shop
	repo *gittest.Repository
	url  string
}

func newGitShop(t *testing.T, options ...apitest.Option) *gitShop {
	t.Helper()
	s := &gitShop{shop: newShop(t, append(options, func(c *handlers.Config) { c.Guard.Allowed = urlguard.Loopback })...), repo: gittest.New(t)}
	s.url = s.repo.Serve("")
	return s
}

func pollOften(c *handlers.Config) { c.GitOpsPoll = 100 * time.Millisecond }

func fleetFiles(dir string, manifests ...string) gittest.Files {
	return gittest.Files{dir + "/kustomization.yaml": "resources: [all.yaml]\n", dir + "/all.yaml": strings.Join(manifests, "\n---\n") + "\n"}
}

func bindingManifest(user, role string) string {
	return fmt.Sprintf("{kind: RoleBinding, user_id: %s, role_id: %q, scope: project, scope_id: shop}", user, role)
}

func (s *gitShop) push(manifests ...string) string {
	return s.repo.Commit(fleetFiles("fleet", manifests...))
}

// create fills in what the application lacks, and waits for its first refresh.
func (s *gitShop) create(as *sdk.Client, app client.ApplicationCreate) {
	s.t.Helper()
	created := must(as.CreateApplication(s.ctx, s.completed(app)))(s.t)
	s.await("a refresh", func() bool { return !must(as.GetApplication(s.ctx, created.ID))(s.t).RefreshedAt.IsZero() })
}

func (s *gitShop) completed(app client.ApplicationCreate) client.ApplicationCreate {
	for field, value := range map[*string]string{&app.Name: "fleet", &app.SourceRepoURL: s.url, &app.SourcePath: "fleet", &app.DestinationProject: "shop"} {
		if *field == "" {
			*field = value
		}
	}
	return app
}

func (s *gitShop) sync(as *sdk.Client, req client.SyncRequest) client.Application {
	s.t.Helper()
	return must(as.SyncApplication(s.ctx, "fleet", req))(s.t)
}

func (s *gitShop) mustSync(as *sdk.Client, summary string) {
	s.t.Helper()
	app := s.sync(as, client.SyncRequest{})
	require.Equal(s.t, "Succeeded: "+summary, app.OperationPhase+": "+app.OperationMessage)
}

func (s *gitShop) refresh() client.Application {
	s.t.Helper()
	return must(s.Admin().RefreshApplication(s.ctx, "fleet"))(s.t)
}

func (s *gitShop) edit(as *sdk.Client, patch string) {
	s.t.Helper()
	answer := s.call(as, "PATCH /applications/fleet", patch)
	require.Empty(s.t, answer.reason)
}

func (s *gitShop) history() []client.ApplicationSync {
	s.t.Helper()
	return must(s.Admin().ListApplicationSyncs(s.ctx, "fleet", nil))(s.t).Items
}

// settled waits until there have been so many syncs and all have ended, and returns the last.
func (s *gitShop) settled(count int) client.ApplicationSync {
	s.t.Helper()
	s.await("syncs to end", func() bool { return len(s.history()) >= count && s.history()[0].Phase != "Running" })
	require.Len(s.t, s.history(), count)
	return s.history()[0]
}

// statuses returns each resource's status, by its name.
func (s *gitShop) statuses(application string) map[string]string {
	s.t.Helper()
	statuses := map[string]string{}
	for _, resource := range must(s.Admin().GetApplicationStatus(s.ctx, application))(s.t).ResourceStatus {
		statuses[resource.Name] = resource.Status
	}
	return statuses
}

// prompts returns the prompt of each of shop's agents.
func (s *gitShop) prompts() map[string]string {
	s.t.Helper()
	prompts := map[string]string{}
	for _, agent := range must(s.Admin().ListAgents(s.ctx, "shop", nil))(s.t).Items {
		prompts[agent.Name] = agent.Prompt
	}
	return prompts
}

func (s *gitShop) patchLead(patch string) {
	s.t.Helper()
	require.Empty(s.t, s.call(s.alice, "PATCH /projects/shop/agents/lead", patch).reason)
}

// holder gives a user a role, on shop unless it is one of the platform's.
func (s *gitShop) holder(user, role string) (*sdk.Client, client.RoleBinding) {
	s.t.Helper()
	binding := client.RoleBindingCreate{UserID: user, RoleID: role, Scope: "project", ProjectID: "shop"}
	if strings.HasPrefix(role, "gitops:") {
		binding.Scope, binding.ProjectID = "global", ""
	}
	return s.Client(user), must(s.Admin().CreateRoleBinding(s.ctx, binding))(s.t)
}

func (s *gitShop) storeCredential(as *sdk.Client, name string, provider client.Provider, url, token string) client.Credential {
	s.t.Helper()
	return must(as.CreateCredential(s.ctx, client.CredentialCreate{Name: name, Provider: provider, URL: strings.TrimSuffix(url, gittest.Path), Token: token}))(s.t)
}
