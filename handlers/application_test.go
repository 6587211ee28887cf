package handlers_test

import (
	"net/http"
	"testing"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

func TestARefreshShowsTheDifferenceAndASyncRemovesIt(t *testing.T) {
	s := newGitShop(t)
	commit := s.push(leadManifest, "{kind: Cluster, name: east}", "{kind: ScheduledSession, name: nightly}", "{kind: Application, name: inner}")
	s.create(s.alice, client.ApplicationCreate{})
	created := s.refresh()
	assert.Equal(t, []any{"OutOfSync", "Degraded", "", "main", int32(3)},
		[]any{created.SyncStatus, created.HealthStatus, created.OperationPhase, created.SourceTargetRevision, created.RetryLimit})
	assert.NotContains(t, s.prompts(), "lead")

	s.mustSync(s.alice, "1 created, 0 configured, 0 pruned")

	synced := s.refresh()
	assert.Equal(t, []any{"Synced", "Healthy", commit, created.UpdatedAt}, []any{synced.SyncStatus, synced.HealthStatus, synced.SyncRevision, synced.UpdatedAt})
	assert.Equal(t, map[string]string{"lead": "Synced", "east": "Skipped", "nightly": "Skipped", "inner": "Skipped"}, s.statuses("fleet"))

	s.patchLead(`{"prompt": "Stray."}`)
	assert.Equal(t, "OutOfSync", s.refresh().SyncStatus)
	assert.Contains(t, must(s.alice.GetApplicationStatus(s.ctx, "fleet"))(t).ResourceStatus, client.ResourceStatus{
		Kind: "Agent", Name: "lead", Status: "OutOfSync", Health: "Degraded", Message: "differs from git",
		Diff: []client.FieldDiff{{Field: "prompt", Live: "Stray.", Desired: "Lead."}},
	})
	assert.Len(t, s.history(), 1)
}

func TestDriftIsOnlyInTheFieldsThatGitSets(t *testing.T) {
	s := newGitShop(t)
	s.push(projectManifest, `{kind: Agent, name: lead, description: Leads., prompt: "", llm_max_tokens: 4000, labels: {team: a, tier: 1}, inbox: [{body: Hello.}]}`)
	s.create(s.alice, client.ApplicationCreate{})
	s.mustSync(s.alice, "1 created, 1 configured, 0 pruned")
	s.patchLead(`{"annotation_changes": {"state": "busy"}, "display_name": "Mine"}`)
	writes := func() int32 { return must(s.Admin().ListAuditEvents(s.ctx, nil))(t).Total }

	assert.Equal(t, "Synced", s.refresh().SyncStatus)
	before := writes()
	s.mustSync(s.alice, "0 created, 0 configured, 0 pruned")
	assert.Equal(t, before+1, writes(), "only the request for the sync")

	s.push(projectManifest, "{kind: Agent, name: lead, labels: {team: a}}")
	s.mustSync(s.alice, "0 created, 1 configured, 0 pruned")
	lead := must(s.alice.GetAgent(s.ctx, "shop", "lead"))(t)
	assert.Equal(t, []string{"", "Mine", "busy"}, []string{lead.Description, lead.DisplayName, lead.Annotations["state"]})
	assert.EqualValues(t, map[string]string{"team": "a"}, lead.Labels)
}

func TestPollingSyncsACommitAndHealsDrift(t *testing.T) {
	s := newGitShop(t, pollOften)
	s.push(leadManifest, scribeManifest)
	s.create(s.alice, client.ApplicationCreate{AutoSync: switchedOn, AutoPrune: switchedOn})
	s.settled(1)

	commit := s.push("{kind: Agent, name: lead, prompt: Lead well.}")
	last := s.settled(2)
	assert.Equal(t, []string{"commit", commit, "0 created, 1 configured, 1 pruned"}, []string{last.Trigger, last.Revision, last.Message})

	s.patchLead(`{"prompt": "Stray."}`)
	assert.Equal(t, "OutOfSync", s.refresh().SyncStatus)
	assert.Len(t, s.history(), 2, "without self_heal, drift is allowed")
	s.edit(s.alice, `{"self_heal": true}`)
	s.settled(3)
	require.NoError(t, s.alice.DeleteAgent(s.ctx, "shop", "lead"))
	assert.Equal(t, "drift", s.settled(4).Trigger)
	assert.Equal(t, map[string]string{"fixer": "", "lead": "Lead well."}, s.prompts())
}

func TestHealingAloneRollsOutNoCommitAndRepeatsNoFailure(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest, bindingManifest("bob", "platform:admin"))
	s.create(s.alice, client.ApplicationCreate{SelfHeal: switchedOn})
	s.sync(s.alice, client.SyncRequest{})
	s.push("{kind: Agent, name: lead, prompt: Not yet.}", bindingManifest("bob", "platform:admin"))
	s.refresh()
	s.refresh()
	assert.Len(t, s.history(), 1)
	assert.Equal(t, "Forbidden", s.statuses("fleet")["bob=platform:admin@project/shop"])

	s.patchLead(`{"prompt": "Stray."}`)
	s.refresh()

	s.settled(2)
	assert.Equal(t, "Lead.", s.prompts()["lead"])
}

func TestAnApplicationPrunesOnlyWhatItManages(t *testing.T) {
	s := newGitShop(t)
	s.storeCredential(s.alice, "mine", "github", "", "s3cret")
	s.push(leadManifest, scribeManifest, "{kind: Agent, name: clerk}", bindingManifest("bob", "project:viewer"), "{kind: Credential, name: mine, provider: github}")
	s.create(s.alice, client.ApplicationCreate{})
	s.mustSync(s.alice, "4 created, 0 configured, 0 pruned")
	s.push(leadManifest)
	require.NoError(t, s.alice.DeleteAgent(s.ctx, "shop", "clerk"))
	must(s.alice.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: "clerk", Prompt: "By hand."}))(t)

	s.mustSync(s.alice, "0 created, 0 configured, 0 pruned")
	assert.Equal(t, "OutOfSync", s.statuses("fleet")["scribe"])
	pruned := s.sync(s.alice, client.SyncRequest{Prune: switchedOn})

	assert.Equal(t, "0 created, 0 configured, 2 pruned", pruned.OperationMessage)
	assert.Equal(t, map[string]string{"fixer": "", "lead": "Lead.", "clerk": "By hand."}, s.prompts())
	assert.NoError(t, errOf(s.alice.GetCredential(s.ctx, "mine")))
}

func TestABrokenSourcePrunesNothing(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest, scribeManifest)
	s.create(s.alice, client.ApplicationCreate{AutoPrune: switchedOn, RetryLimit: nullable.NewNullableWithValue[int32](0)})
	s.mustSync(s.alice, "2 created, 0 configured, 0 pruned")
	outside := gittest.New(t)
	outside.Commit(fleetFiles(".", leadManifest))
	resources := func(name string) gittest.Files {
		return gittest.Files{"fleet/kustomization.yaml": "resources: [" + name + "]"}
	}

	for _, c := range []struct {
		files          gittest.Files
		revision, want string
	}{
		{nil, "absent", "no branch, tag or commit"},
		{fleetFiles("fleet", leadManifest, "kind: [Agent"), "", "all.yaml"},
		{fleetFiles("fleet", "{kind: Agent, name: lead, promt: x}"), "", "prompt"},
		{fleetFiles("fleet", "# nothing"), "", "renders nothing"},
		{fleetFiles("fleet", "{kind: Cluster, name: east}"), "", "renders nothing"},
		{gittest.Files{"fleet/all.yaml": "-> " + outside.Dir + "/all.yaml"}, "", "outside"},
		{resources(outside.Dir + "/all.yaml"), "", "kustomization.yaml"},
		{resources("../../all.yaml"), "", "kustomization.yaml"},
		{resources(`"` + outside.Serve("") + `"`), "", "kustomization.yaml"},
		{gittest.Files{"fleet": "", "README": "Gone."}, "", "correct source_path"},
	} {
		s.repo.Commit(c.files)
		app := s.sync(s.alice, client.SyncRequest{Revision: c.revision})
		assert.Equal(t, []string{"Failed", "Unknown"}, []string{app.OperationPhase, app.SyncStatus}, c.files)
		assert.Contains(t, app.Conditions.Find("SyncError").Message, c.want)
		assert.Len(t, s.prompts(), 3, c.files)
	}

	s.push(leadManifest)
	s.mustSync(s.alice, "0 created, 0 configured, 1 pruned")
	assert.Empty(t, s.refresh().Conditions)
}

func TestAProjectIsPrunedOnlyWhenAskedTwice(t *testing.T) {
	s := newGitShop(t)
	s.push(projectManifest, leadManifest)
	s.create(s.alice, client.ApplicationCreate{AutoPrune: switchedOn})
	s.mustSync(s.alice, "1 created, 1 configured, 0 pruned")
	s.push(leadManifest)
	both := client.SyncRequest{Prune: switchedOn, PruneProject: true}
	require.Empty(t, s.call(s.Admin(), "POST /roles", `{"name": "syncer", "permissions": ["application:update"]}`).reason)
	bob, _ := s.holder("bob", "syncer")

	s.sync(s.alice, both)
	assert.Equal(t, map[string]string{"shop": "Skipped", "lead": "Synced"}, s.statuses("fleet"))
	s.push("{kind: Credential, name: key, provider: github}")
	s.mustSync(s.alice, "1 created, 0 configured, 1 pruned")
	s.sync(s.alice, client.SyncRequest{Prune: switchedOn})
	assertRefused(t, errOf(s.alice.SyncApplication(s.ctx, "fleet", client.SyncRequest{PruneProject: true})), http.StatusBadRequest, "send prune too")
	assertRefused(t, errOf(bob.SyncApplication(s.ctx, "fleet", both)), http.StatusForbidden, "right to delete the project")
	require.NoError(t, errOf(s.alice.GetProject(s.ctx, "shop")))

	assert.Equal(t, "0 created, 0 configured, 1 pruned", s.sync(s.alice, both).OperationMessage)
	assertRefused(t, errOf(s.Admin().GetProject(s.ctx, "shop")), http.StatusNotFound, "no project")

	// A project that takes the name inherits neither the application nor its claims.
	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "shop"}))(t)
	assert.Empty(t, must(s.alice.ListApplications(s.ctx, nil))(t).Items)
	assert.Contains(t, s.sync(s.Admin(), client.SyncRequest{}).OperationMessage, "was deleted")
	s.push(projectManifest, leadManifest)
	s.create(s.alice, client.ApplicationCreate{Name: "second"})
	assert.Equal(t, "Succeeded", must(s.alice.SyncApplication(s.ctx, "second", client.SyncRequest{}))(t).OperationPhase)
}

func TestTheSecondApplicationToClaimAnObjectReportsAConflict(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	s.repo.Commit(fleetFiles("rival", "{kind: Agent, name: lead, prompt: Mine.}", scribeManifest))
	s.create(s.alice, client.ApplicationCreate{})
	s.create(s.alice, client.ApplicationCreate{Name: "rival", SourcePath: "rival", AutoPrune: switchedOn})
	syncRival := func() client.Application {
		return must(s.alice.SyncApplication(s.ctx, "rival", client.SyncRequest{}))(t)
	}
	s.mustSync(s.alice, "1 created, 0 configured, 0 pruned")

	rival := syncRival()
	assert.Equal(t, "Failed", rival.OperationPhase)
	assert.Contains(t, rival.Conditions.Find("Conflict").Message, `application "fleet" manages it`)
	assert.Equal(t, map[string]string{"lead": "Conflict", "scribe": "Synced"}, s.statuses("rival"))
	assert.Equal(t, "Lead.", s.prompts()["lead"])

	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "depot"}))(t)
	s.edit(s.alice, `{"destination_project": "depot"}`)
	assert.Equal(t, "Succeeded", syncRival().OperationPhase)
	s.edit(s.alice, `{"destination_project": "shop"}`)
	assert.Equal(t, "Failed", s.sync(s.alice, client.SyncRequest{}).OperationPhase)

	require.NoError(t, s.alice.DeleteApplication(s.ctx, "rival"))
	s.mustSync(s.alice, "0 created, 1 configured, 0 pruned")
	assert.Contains(t, s.prompts(), "scribe")
}

func TestThePatchFormsOfSyncAndRefreshAreNoEdits(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	s.create(s.alice, client.ApplicationCreate{})
	before := s.refresh()

	s.edit(s.Admin(), `{"operation_phase": "Running"}`)
	last := s.settled(1)
	s.patchLead(`{"prompt": "Stray."}`)
	s.edit(s.Admin(), `{"sync_status": "Unknown"}`)
	s.await("the refresh", func() bool { return s.statuses("fleet")["lead"] == "OutOfSync" })
	s.edit(s.Admin(), `{"sync_status": "Synced", "operation_phase": "Failed"}`)

	after := must(s.alice.GetApplication(s.ctx, "fleet"))(t)
	assert.Equal(t, []any{"alice", "alice", before.UpdatedAt, "OutOfSync", "Succeeded"},
		[]any{last.Actor, after.LastEditor, after.UpdatedAt, after.SyncStatus, after.OperationPhase})
}

// No URL here is connected to, since no application is stored.
func TestAnApplicationThatCouldNeverSyncIsRefused(t *testing.T) {
	s := newGitShop(t)
	s.storeCredential(s.Admin(), "public", "github", "", "s3cret")
	s.storeCredential(s.Admin(), "staging", "ambient", s.InternalURL, "s3cret")
	for want, app := range map[string]client.ApplicationCreate{
		"must not hold a password":     {SourceRepoURL: "http://me:s3cret@" + s.url[len("http://"):]},
		"cannot be a file URL":         {SourceRepoURL: "file://" + s.repo.Dir},
		"one of the schemes":           {SourceRepoURL: s.repo.Dir},
		"source_known_hosts must hold": {SourceRepoURL: s.repo.ServeSSH().URL},
		"source_target_revision":       {SourceTargetRevision: "--all"},
		"inside the repository":        {SourcePath: "fleet/../.."},
		"no option":                    {SyncOptions: "CreateProject=true,Force=true"},
		"a project's name":             {DestinationProject: "../users"},
		"source_credential_id is sent": {SourceCredentialID: "public"},
		"must name an ambient":         {DestinationAmbientURL: s.URL},
		"credential_id is sent only":   {DestinationAmbientURL: s.URL, CredentialID: "staging"},
		"set both or neither":          {CredentialID: "staging"},
	} {
		_, err := s.Admin().CreateApplication(s.ctx, s.completed(app))
		assertRefused(t, err, http.StatusBadRequest, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
