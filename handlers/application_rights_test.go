package handlers_test

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
)

func TestAnApplicationIsMadeOnlyWhereItsEditorMayHaveOne(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	bob, _ := s.holder("bob", "project:editor")
	must(bob.CreateProject(s.ctx, client.ProjectCreate{Name: "bobs"}))(t)
	s.storeCredential(s.alice, "here", "ambient", s.URL, "s3cret")

	assertRefused(t, errOf(bob.CreateApplication(s.ctx, s.completed(client.ApplicationCreate{}))), http.StatusForbidden, "a project that you own")
	s.create(s.alice, client.ApplicationCreate{})
	for _, move := range []string{
		`{"destination_project": "bobs"}`, `{"destination_project": "absent", "sync_options": "CreateProject=true"}`,
		`{"destination_ambient_url": "` + s.URL + `", "credential_id": "here"}`,
	} {
		assert.Contains(t, s.call(s.alice, "PATCH /applications/fleet", move).reason, "gitops:admin", move)
	}
	assert.Equal(t, http.StatusNotFound, s.call(bob, "PATCH /applications/fleet", `{"destination_project": "bobs"}`).status)
}

func TestACommitGetsNoMoreThanItsProjectEvenFromAnAdmin(t *testing.T) {
	s := newGitShop(t)
	must(s.Admin().CreateProject(s.ctx, client.ProjectCreate{Name: "depot"}))(t)
	s.storeCredential(s.Admin(), "precious", "github", "", "s3cret")
	require.Empty(t, s.call(s.Admin(), "POST /roles", `{"name": "wide", "permissions": ["user:delete"]}`).reason)
	s.push(leadManifest, bindingManifest("bob", "project:owner"), bindingManifest("eve", "wide"),
		"{kind: RoleBinding, user_id: eve, role_id: 'platform:admin', scope: global}",
		"{kind: RoleBinding, user_id: eve, role_id: 'project:owner', scope: project, scope_id: depot}",
		"{kind: RoleBinding, user_id: eve, role_id: 'credential:owner', scope: credential, scope_id: precious}",
		"{kind: RoleBinding, scope: credential, scope_id: precious}",
		"{kind: Credential, name: own, provider: gitlab, token: abc}", "{kind: RoleBinding, scope: credential, scope_id: own}",
		"{kind: Project, name: extra}", "{kind: Agent, name: stranger, project_id: depot}")
	s.create(s.Admin(), client.ApplicationCreate{SyncOptions: "CreateProject=true"})

	app := s.sync(s.Admin(), client.SyncRequest{})

	assert.Equal(t, []string{"Failed", "Degraded"}, []string{app.OperationPhase, app.HealthStatus})
	assert.Equal(t, map[string]string{
		"lead": "Synced", "bob=project:owner@project/shop": "Synced", "own": "Synced", "own@project/shop": "Synced",
		"eve=wide@project/shop": "Forbidden", "eve=platform:admin@global": "Forbidden", "eve=project:owner@project/depot": "Forbidden",
		"eve=credential:owner@credential/precious": "Forbidden", "precious@project/shop": "Forbidden", "extra": "Forbidden", "stranger": "Forbidden",
	}, s.statuses("fleet"))
	assert.Empty(t, must(s.Client("eve").ListRoleBindings(s.ctx, nil))(t).Items)
	named := map[string]string{}
	for _, event := range must(s.Admin().ListAuditEvents(s.ctx, nil))(t).Items {
		if strings.HasPrefix(event.Detail, "by application fleet") {
			named[event.Operation+" "+event.Outcome] = event.Actor
		}
	}
	assert.Subset(t, named, map[string]string{"createAgent allowed": "admin", "createRoleBinding refused": "admin"})
}

func TestASyncHasItsEditorsPresentRightsAndAOneOffItsCallers(t *testing.T) {
	s := newGitShop(t)
	first := s.push(leadManifest)
	bob, owning := s.holder("bob", "project:owner")
	s.create(bob, client.ApplicationCreate{})
	s.holder("bob", "project:editor")
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, owning.ID))
	s.push(leadManifest, bindingManifest("eve", "project:viewer"))

	s.sync(s.alice, client.SyncRequest{})
	assert.Equal(t, map[string]string{"lead": "Synced", "eve=project:viewer@project/shop": "Forbidden"}, s.statuses("fleet"))

	app := s.sync(s.alice, client.SyncRequest{Revision: first[:10]})
	assert.Equal(t, []string{first, "main", "bob", "alice"}, []string{app.SyncRevision, app.SourceTargetRevision, app.LastEditor, s.history()[0].Actor})

	s.edit(s.alice, `{"retry_limit": 1}`)
	require.Empty(t, s.call(s.Admin(), "POST /roles", `{"name": "syncer", "permissions": ["application:update"]}`).reason)
	carol, _ := s.holder("carol", "syncer")
	assert.Equal(t, "Failed", s.sync(carol, client.SyncRequest{Revision: "main"}).OperationPhase)
	s.mustSync(carol, "1 created, 0 configured, 0 pruned")
}

func TestAGitOpsAdminCreatesTheProjectOnlyWithTheOption(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	gita, _ := s.holder("gita", "gitops:admin")
	s.create(gita, client.ApplicationCreate{DestinationProject: "depot"})

	assert.Contains(t, s.sync(gita, client.SyncRequest{}).OperationMessage, "CreateProject=true")
	s.edit(gita, `{"sync_options": "CreateProject=true"}`)
	s.mustSync(gita, "2 created, 0 configured, 0 pruned")
	assert.Equal(t, "Synced", s.refresh().SyncStatus)
	must(gita.CreateRoleBinding(s.ctx, client.RoleBindingCreate{UserID: "bob", RoleID: "project:owner", Scope: "project", ProjectID: "depot"}))(t)
	assert.Len(t, must(s.Client("bob").ListApplications(s.ctx, nil))(t).Items, 1)

	require.NoError(t, gita.DeleteProject(s.ctx, "depot"))
	s.mustSync(gita, "2 created, 0 configured, 0 pruned")
	require.NoError(t, gita.DeleteProject(s.ctx, "depot"))
	must(s.Client("eve").CreateProject(s.ctx, client.ProjectCreate{Name: "depot"}))(t)
	assert.Contains(t, s.sync(gita, client.SyncRequest{}).OperationMessage, "another has its name")

	s.edit(gita, `{"destination_project": "shop"}`)
	s.mustSync(gita, "1 created, 0 configured, 0 pruned")
	assertRefused(t, errOf(gita.GetAgent(s.ctx, "shop", "lead")), http.StatusNotFound, "no agent")
}

func TestAPrivateSourceNeedsACredentialThatTheActorOwns(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	url, overSSH := s.repo.Serve("s3cret"), s.repo.ServeSSH()
	bob, _ := s.holder("bob", "project:owner")
	credential := s.storeCredential(s.alice, "git", "github", url, "s3cret")
	private := client.ApplicationCreate{SourceRepoURL: url, SourceCredentialID: "git"}
	share := func(role string) client.RoleBinding {
		return must(s.alice.CreateRoleBinding(s.ctx, client.RoleBindingCreate{UserID: "bob", RoleID: role, Scope: "credential", CredentialID: credential.ID}))(t)
	}

	assertRefused(t, errOf(bob.CreateApplication(s.ctx, s.completed(private))), http.StatusNotFound, "source_credential_id")
	share("credential:viewer")
	assertRefused(t, errOf(bob.CreateApplication(s.ctx, s.completed(private))), http.StatusForbidden, "only an owner")
	owning := share("credential:owner")
	s.create(bob, private)
	s.mustSync(bob, "1 created, 0 configured, 0 pruned")

	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, owning.ID))
	assert.Contains(t, s.sync(s.alice, client.SyncRequest{}).OperationMessage, "as bob: source_credential_id: only an owner")
	assert.Equal(t, http.StatusForbidden, s.call(bob, "PATCH /applications/fleet", `{"source_path": "."}`).status)

	s.storeCredential(bob, "key", "ssh", overSSH.Origin, overSSH.PrivateKey)
	s.edit(bob, string(must(json.Marshal(map[string]string{
		"source_repo_url": overSSH.URL, "source_credential_id": "key", "source_known_hosts": overSSH.KnownHosts,
	}))(t)))
	s.push(leadManifest, scribeManifest)
	s.mustSync(bob, "1 created, 0 configured, 0 pruned")
}

func TestOnlyListedVariablesAreExpandedAndOnlyForAGitOpsAdmin(t *testing.T) {
	s := newGitShop(t, func(c *handlers.Config) { c.GitOpsVariables = []string{"PATH"} })
	s.push("{kind: Credential, name: listed, provider: github, token: $PATH}")
	s.create(s.alice, client.ApplicationCreate{})
	gita, _ := s.holder("gita", "gitops:admin")

	assert.Contains(t, s.sync(s.alice, client.SyncRequest{}).OperationMessage, "PATH")
	assert.Empty(t, must(s.Admin().ListCredentials(s.ctx, nil))(t).Items)
	s.edit(gita, `{"auto_prune": false}`)
	s.mustSync(gita, "1 created, 0 configured, 0 pruned")
	assert.True(t, must(gita.CompareCredentialToken(s.ctx, "listed", client.CredentialSecret{Token: os.Getenv("PATH")}))(t).Same)

	require.NotEmpty(t, os.Getenv("HOME"))
	s.push("{kind: Credential, name: unlisted, provider: github, token: $HOME}")
	assert.Contains(t, s.sync(gita, client.SyncRequest{}).OperationMessage, "HOME")
	assert.Len(t, must(s.Admin().ListCredentials(s.ctx, nil))(t).Items, 1)
}

func TestARemoteSyncHasItsCredentialsRightsAndNeedsAGitOpsAdmin(t *testing.T) {
	s := newGitShop(t)
	remote := apitest.Start(t)
	gita, admin := s.holder("gita", "gitops:admin")
	s.storeCredential(gita, "staging", "ambient", remote.URL, remote.Token("deployer"))
	s.push(projectManifest, leadManifest, scribeManifest, bindingManifest("eve", "platform:admin"))
	s.create(gita, client.ApplicationCreate{DestinationAmbientURL: remote.URL + "/", CredentialID: "staging", SyncOptions: "CreateProject=true", AutoPrune: switchedOn})

	s.sync(gita, client.SyncRequest{})
	assert.Equal(t, map[string]string{"shop": "Synced", "lead": "Synced", "scribe": "Synced", "eve=platform:admin@project/shop": "Forbidden"}, s.statuses("fleet"))
	s.push(projectManifest, leadManifest)
	s.mustSync(gita, "0 created, 0 configured, 1 pruned")
	assert.Len(t, must(remote.Admin().ListAgents(s.ctx, "shop", nil))(t).Items, 1)
	assert.NotContains(t, s.prompts(), "lead")
	assert.Empty(t, must(s.alice.ListApplications(s.ctx, nil))(t).Items, "she owns only the local project of that name")

	require.Empty(t, s.call(gita, "PATCH /credentials/staging", `{"url": "`+remote.InternalURL+`"}`).reason)
	assert.Contains(t, s.sync(gita, client.SyncRequest{}).OperationMessage, "sent only to its own url")
	require.NoError(t, s.Admin().DeleteRoleBinding(s.ctx, admin.ID))
	assert.Contains(t, s.sync(s.Admin(), client.SyncRequest{}).OperationMessage, "gita is not a gitops:admin")
}
