package fleet_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const (
	lead  = "{kind: Agent, name: lead}"
	fixer = "{kind: Agent, name: fixer}"
	key   = "{kind: Credential, name: key, provider: github}"
)

var prune, pruneAll = fleet.Choices{Prune: true}, fleet.Choices{Prune: true, PruneProject: true}

func newSync(t *testing.T) *world {
	w := newWorld(t)
	w.options.Sync = &fleet.Sync{CreateProject: true}
	return w
}

func TestASyncClearsOnlyWhatGitOnceSet(t *testing.T) {
	w := newSync(t)
	w.apply(fixer, everyField)
	_, err := w.alice.UpdateAgent(t.Context(), "shop", "lead", nil, client.AgentPatch{AnnotationChanges: wire.Changes{"note": new("mine")}})
	require.NoError(t, err)
	w.settled(fixer, everyField)

	assert.Equal(t, statuses{"lead": fleet.Configured}, w.apply(fixer, lead))
	cleared, bare := w.agent("lead"), w.agent("fixer")
	bare.ID, bare.Href, bare.Name, bare.CreatedAt, bare.UpdatedAt = cleared.ID, cleared.Href, cleared.Name, cleared.CreatedAt, cleared.UpdatedAt
	bare.Annotations = wire.StringMap{"note": "mine"}
	assert.Equal(t, bare, cleared)

	w.settled(fixer, "{kind: Agent, name: lead, llm_model: claude-sonnet-4-6, llm_max_tokens: 4000, llm_temperature: 0.7, trust_repository: false}")
	w.settled(fixer, lead)
}

func TestPruningTakesOnlyWhatIsManaged(t *testing.T) {
	w := newSync(t)
	w.apply(shop, lead, fixer, "{kind: Agent, name: reborn}", "{kind: RoleBinding, role: 'agent:operator', scope: agent, agent: fixer, user: bob}")
	require.NoError(t, w.alice.DeleteAgent(t.Context(), "shop", "reborn"))
	for _, name := range []string{"reborn", "manual"} {
		_, err := w.alice.CreateAgent(t.Context(), "shop", client.AgentCreate{Name: name})
		require.NoError(t, err)
	}
	const binding = "bob=agent:operator@agent/fixer"
	assert.Equal(t, statuses{"shop": fleet.Skipped, "fixer": fleet.Prunable, binding: fleet.Prunable}, w.apply(lead))
	assert.Equal(t, statuses{"shop": fleet.Skipped, "lead": fleet.Skipped, "fixer": fleet.Skipped, binding: fleet.Skipped},
		w.applyWith(pruneAll), "an empty render")
	assert.Equal(t, statuses{"lead": fleet.Skipped, "fixer": fleet.Pruned, binding: fleet.Pruned},
		w.applyWith(prune, "{kind: Agnet, name: lead}", shop), "a misspelt kind")
	assert.Equal(t, statuses{"shop": fleet.Skipped}, w.applyWith(pruneAll, lead), "git has an agent in it")
	assert.Contains(t, w.try(pruneAll, lead)["shop"].Note, "git still has Agent lead")
	assert.Equal(t, statuses{"shop": fleet.Skipped, "lead": fleet.Skipped, "key": fleet.Created}, w.applyWith(pruneAll, key, "{kind: Agnet, name: lead}"))
	for _, name := range []string{"lead", "reborn", "manual"} {
		w.agent(name)
	}
	assert.Equal(t, statuses{"shop": fleet.Prunable, "lead": fleet.Pruned}, w.applyWith(prune, key))
	assert.Equal(t, statuses{"shop": fleet.Pruned}, w.applyWith(pruneAll, key))
}

func TestAProjectThatWasMadeAgainIsNotPruned(t *testing.T) {
	w := newSync(t)
	w.apply(shop, lead)
	plan, err := w.plan(key)
	require.NoError(t, err)
	require.NoError(t, w.alice.DeleteProject(t.Context(), "shop"))
	_, err = w.alice.CreateProject(t.Context(), client.ProjectCreate{Name: "shop"})
	require.NoError(t, err)
	plan.Apply(t.Context(), pruneAll)
	assert.Equal(t, statuses{"lead": fleet.Created}, w.applyWith(pruneAll, lead))
}

func TestASyncStaysInItsProject(t *testing.T) {
	w := newSync(t)
	w.apply(lead)
	w.writes.Store(0)
	for _, document := range []string{
		"{kind: Project, name: other}",
		"{kind: Agent, name: spy, project: other}",
		"{kind: RoleBinding, role: 'platform:admin', scope: global, user: bob}",
		"{kind: RoleBinding, role: 'project:owner', scope: project, scope_id: other, user: bob}",
		"{kind: RoleBinding, role: 'project:owner', scope: session, scope_id: s, project: shop, user: bob}",
		"{kind: RoleBinding, role: 'credential:owner', scope: credential, scope_id: key, user: bob}",
		"{kind: RoleBinding, id: x, scope: credential, credential: key}",
	} {
		results := w.try(fleet.Choices{}, lead, document)
		require.Len(t, results, 2)
		for name, result := range results {
			assert.Equal(t, name != "lead", sdk.Status(result.Err) == http.StatusForbidden, document)
		}
	}
	assert.Equal(t, statuses{"s": fleet.Skipped, "a": fleet.Skipped, "c": fleet.Skipped},
		w.apply(lead, "{kind: ScheduledSession, name: s}", "{kind: Application, name: a}", "{kind: Cluster, metadata: {name: c}}"))
	assert.Zero(t, w.writes.Load())
}

func TestASyncCreatesAProjectOnlyIfItMay(t *testing.T) {
	w := newSync(t)
	w.options.Sync.CreateProject = false
	assert.ErrorContains(t, w.try(fleet.Choices{}, shop, lead)["lead"].Err, "CreateProject=true")
	assert.Zero(t, w.writes.Load())
}

func TestASyncNeverChangesACredentialNorPrunesAnothers(t *testing.T) {
	w := newSync(t)
	_, err := w.alice.CreateCredential(t.Context(), client.CredentialCreate{Name: "found", Provider: client.ProviderGithub})
	require.NoError(t, err)
	found, made := "{kind: Credential, name: found, provider: jira, token: $UNSET}", "{kind: Credential, name: made, provider: github, token: $TOKEN}"
	assert.Equal(t, statuses{"shop": fleet.Created, "made": fleet.Created}, w.apply(found, made))
	w.token = "another"
	w.settled(found, made)
	assert.Equal(t, statuses{"lead": fleet.Created, "made": fleet.Pruned}, w.applyWith(prune, lead))
}

func TestOmittedItemsAreNotTouched(t *testing.T) {
	w := newSync(t)
	assert.NotContains(t, w.applyWith(fleet.Choices{Omit: func(key fleet.Key) bool { return key.Name == "fixer" }}, lead, fixer), "fixer")
	assert.Equal(t, statuses{"fixer": fleet.Created}, w.apply(lead, fixer))
}

func TestAnyFailurePrunesNothing(t *testing.T) {
	w := newSync(t)
	const viewer = "{kind: RoleBinding, role: 'project:viewer', scope: project, user: bob}"
	w.apply(lead, fixer, viewer)
	for _, failing := range []string{
		"{kind: Agent, name: fixer, project: shpo}",
		"{kind: RoleBinding, role: 'project:veiwer', scope: project, user: bob}",
		"{kind: RoleBinding, role: 'platform:admin', scope: project, user: bob}", // only the server refuses it
	} {
		kept := w.try(pruneAll, lead, failing)["bob=project:viewer@project/shop"]
		assert.Equal(t, fleet.Skipped, kept.Status, failing)
		assert.Contains(t, kept.Note, "cannot be applied, so nothing is pruned")
		w.agent("fixer")
	}
	assert.Equal(t, statuses{"fixer": fleet.Pruned, "bob=project:viewer@project/shop": fleet.Pruned}, w.applyWith(prune, lead))
}

func TestACredentialIsKeptWhileABindingStays(t *testing.T) {
	w := newSync(t)
	const bound = "{kind: RoleBinding, scope: credential, credential: key}"
	w.apply(lead, key, bound)
	assert.Equal(t, statuses{"key": fleet.Skipped}, w.applyWith(prune, lead, bound))
	credential, err := w.alice.GetCredential(t.Context(), "key")
	require.NoError(t, err)
	for _, role := range []string{"credential:viewer", "credential:owner"} {
		shared, err := w.alice.CreateRoleBinding(t.Context(), client.RoleBindingCreate{UserID: "bob", RoleID: role, Scope: "credential", CredentialID: credential.ID})
		require.NoError(t, err)
		assert.Contains(t, w.try(prune, lead)["key"].Note, "it has bindings", role)
		require.NoError(t, w.alice.DeleteRoleBinding(t.Context(), shared.ID))
	}
	w.apply(lead, key, bound)
	assert.Equal(t, statuses{"key": fleet.Pruned, "key@project/shop": fleet.Pruned}, w.applyWith(prune, lead))
}
