package handlers_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

func TestASyncStaysOutOfAProjectThatSomeoneElseMadeSince(t *testing.T) {
	for name, duringFetch := range map[string]bool{"before the sync": false, "during its fetch": true} {
		t.Run(name, func(t *testing.T) {
			s := newGitShop(t)
			s.push(leadManifest)
			eve := s.Client("eve")
			takeName := func() { assert.NoError(t, errOf(eve.CreateProject(s.ctx, client.ProjectCreate{Name: "depot"}))) }
			var armed atomic.Bool
			s.intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
				if armed.Swap(false) {
					takeName()
				}
				git.ServeHTTP(w, r)
			})
			s.create(s.Admin(), client.ApplicationCreate{DestinationProject: "depot", SyncOptions: "CreateProject=true"})
			if armed.Store(duringFetch); !duringFetch {
				takeName()
			}

			assert.Contains(t, s.sync(s.Admin(), client.SyncRequest{}).OperationMessage, "not by it: set destination_project again")
			assert.Empty(t, must(eve.ListAgents(s.ctx, "depot", nil))(t).Items)

			s.edit(s.Admin(), `{"destination_project": "depot"}`)
			s.mustSync(s.Admin(), "1 created, 0 configured, 0 pruned")
		})
	}
}

func TestASyncThatIsCutOffGoesOnInTheProjectThatItMade(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	s.create(s.Admin(), client.ApplicationCreate{DestinationProject: "depot", SyncOptions: "CreateProject=true"})
	stall := must(s.Pool.Begin(s.ctx))(t)
	defer func() { _ = stall.Rollback(s.ctx) }()
	must(stall.Exec(s.ctx, "LOCK TABLE agents IN SHARE MODE"))(t)
	s.edit(s.Admin(), `{"operation_phase": "Running"}`)
	s.await("the project", func() bool { return errOf(s.Admin().GetProject(s.ctx, "depot")) == nil })

	must(s.Pool.Exec(s.ctx, "UPDATE applications SET lease = 'crashed', leased_until = now() + interval '1 hour'"))(t)
	require.NoError(t, stall.Rollback(s.ctx))
	s.await("the first attempt to stop", func() bool {
		var writing bool
		require.NoError(t, s.Pool.QueryRow(s.ctx, `SELECT EXISTS (SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
			WHERE d.datname = current_database() AND relation = 'agents'::regclass AND mode = 'RowExclusiveLock')`).Scan(&writing))
		return !writing
	})
	must(s.Pool.Exec(s.ctx, "UPDATE applications SET leased_until = now()"))(t)

	last := s.settled(1)
	assert.Equal(t, []any{"Succeeded", int32(2)}, []any{last.Phase, last.Attempts}, last.Message)
}

func TestHealingOutlastsABrokenCommitAndRepeatsNoFailure(t *testing.T) {
	for name, auto := range map[string]bool{"with auto_sync": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			s := newGitShop(t)
			syncs := 0
			roll := func() {
				if auto {
					s.refresh()
				} else {
					s.sync(s.alice, client.SyncRequest{})
				}
				syncs++
				s.settled(syncs)
			}
			staysQuiet := func() {
				for range 3 {
					s.refresh()
				}
				s.settled(syncs)
			}
			s.push(leadManifest, scribeManifest)
			s.create(s.alice, client.ApplicationCreate{SelfHeal: switchedOn, AutoPrune: switchedOn, AutoSync: nullable.NewNullableWithValue(auto)})
			roll()
			applied := s.push(leadManifest, bindingManifest("bob", "platform:admin"))
			roll()
			staysQuiet()

			s.push("kind: [Agent")
			roll()
			s.patchLead(`{"prompt": "Stray."}`)
			s.refresh()
			syncs++
			assert.Equal(t, applied, s.settled(syncs).Revision)
			assert.Equal(t, map[string]string{"fixer": "", "lead": "Lead.", "scribe": "Write."}, s.prompts())
			staysQuiet()
		})
	}
}

func TestACredentialThatAnotherProjectUsesIsNotPruned(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest, "{kind: Credential, name: key, provider: github, token: abc}")
	s.create(s.alice, client.ApplicationCreate{AutoPrune: switchedOn})
	s.mustSync(s.alice, "2 created, 0 configured, 0 pruned")
	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "depot"}))(t)
	bound := must(s.alice.CreateRoleBinding(s.ctx, client.RoleBindingCreate{
		RoleID: "credential:viewer", Scope: "credential", CredentialID: must(s.alice.GetCredential(s.ctx, "key"))(t).ID, ProjectID: "depot",
	}))(t)
	s.push(leadManifest)

	s.mustSync(s.alice, "0 created, 0 configured, 0 pruned")
	assert.Equal(t, "Skipped", s.statuses("fleet")["key"])

	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, bound.ID))
	s.mustSync(s.alice, "0 created, 0 configured, 1 pruned")
}

func TestAnEmptiedFileIsReported(t *testing.T) {
	s := newGitShop(t)
	s.repo.Commit(gittest.Files{"fleet/kustomization.yaml": "resources: [a.yaml, b.yaml]", "fleet/a.yaml": leadManifest, "fleet/b.yaml": "# nothing\n"})
	s.create(s.alice, client.ApplicationCreate{})
	assert.Equal(t, map[string]string{"lead": "OutOfSync", "fleet/b.yaml": "Skipped"}, s.statuses("fleet"))
}
