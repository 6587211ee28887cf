package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

// intercept puts a handler in front of the repository.
func (s *gitShop) intercept(handle func(w http.ResponseWriter, r *http.Request, git http.Handler)) {
	git := s.repo.Handler("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, git) }))
	s.t.Cleanup(server.Close)
	s.url = server.URL + gittest.Path
}

func TestAFailedSyncIsRetriedUpToItsLimit(t *testing.T) {
	s := newGitShop(t, pollOften)
	s.push(leadManifest)
	var upAt atomic.Int32 // the attempt that finds git working
	s.intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		var attempt int32
		_ = s.Pool.QueryRow(r.Context(), "SELECT attempts FROM application_syncs WHERE finished_at IS NULL").Scan(&attempt)
		if attempt != upAt.Load() {
			git = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		}
		git.ServeHTTP(w, r)
	})
	upAt.Store(4)
	s.create(s.alice, client.ApplicationCreate{RetryLimit: nullable.NewNullableWithValue[int32](2)})

	s.sync(s.alice, client.SyncRequest{})
	last := s.settled(1)
	assert.Equal(t, []any{"Failed", int32(3)}, []any{last.Phase, last.Attempts})
	assert.Contains(t, last.Message, "status 502")

	upAt.Store(3)
	s.sync(s.alice, client.SyncRequest{})
	last = s.settled(2)
	assert.Equal(t, []any{"Succeeded", int32(3)}, []any{last.Phase, last.Attempts})
}

func TestRetriesBackOffAndDoNotOutliveAnEdit(t *testing.T) {
	s := newGitShop(t)
	s.push(leadManifest)
	s.create(s.alice, client.ApplicationCreate{SourceTargetRevision: "absent"})

	app := s.sync(s.alice, client.SyncRequest{})
	assert.Equal(t, []string{"Running", "Progressing"}, []string{app.OperationPhase, app.HealthStatus})
	assert.Contains(t, app.OperationMessage, "attempt 1 failed, and the next is in 2s")
	s.await("the second attempt", func() bool { return s.history()[0].Message != app.OperationMessage })
	assert.Contains(t, s.history()[0].Message, "attempt 2 failed, and the next is in 4s")

	bob, _ := s.holder("bob", "project:owner")
	s.edit(bob, `{"source_target_revision": "main"}`)
	assert.Contains(t, s.settled(1).Message, "was changed")
	assert.NotContains(t, s.prompts(), "lead")
}

func TestReplicasRunOneSyncOfAnApplicationAtATime(t *testing.T) {
	s := newGitShop(t, pollOften)
	s.push("{kind: Agent, name: lead, inbox: [{body: Hello.}]}")
	var fetching, overlaps atomic.Int32
	s.intercept(func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if fetching.Add(1) > 1 {
			overlaps.Add(1)
		}
		answer := httptest.NewRecorder()
		git.ServeHTTP(answer, r)
		fetching.Add(-1)
		_, _ = w.Write(answer.Body.Bytes())
	})
	replicas := []*apitest.Server{s.Server, s.Replica()}
	s.create(s.alice, client.ApplicationCreate{AutoSync: switchedOn})

	var callers sync.WaitGroup
	for i := range 6 {
		alice := replicas[i%2].Client("alice")
		callers.Go(func() { assert.NoError(t, errOf(alice.SyncApplication(s.ctx, "fleet", client.SyncRequest{}))) })
	}
	callers.Wait()

	s.settled(7)
	for _, past := range s.history() {
		assert.Equal(t, []any{"Succeeded", int32(1)}, []any{past.Phase, past.Attempts}, past.Message)
	}
	assert.Zero(t, overlaps.Load())
	assert.Len(t, must(s.alice.ListInboxMessages(s.ctx, "shop", "lead", nil))(t).Items, 1)
}

func TestASyncThatIsCutOffIsTakenUpAndKeepsWhatItCreated(t *testing.T) {
	for name, edit := range map[string]string{"taken up": "", "withdrawn by an edit": `{"retry_limit": 1}`} {
		t.Run(name, func(t *testing.T) {
			s := newGitShop(t)
			s.Replica()
			commit := s.push(scribeManifest, "{kind: Agent, name: lead, inbox: [{body: First.}, {body: Second.}]}")
			s.create(s.alice, client.ApplicationCreate{AutoPrune: switchedOn})
			stall := must(s.Pool.Begin(s.ctx))(t)
			defer func() { _ = stall.Rollback(s.ctx) }()
			must(stall.Exec(s.ctx, "LOCK TABLE inbox_messages IN EXCLUSIVE MODE"))(t)
			s.edit(s.alice, `{"operation_phase": "Running"}`)
			s.await("the agents", func() bool { return len(s.prompts()) == 3 })

			// To the others, a crash is a lease that is no longer renewed.
			must(s.Pool.Exec(s.ctx, "UPDATE applications SET lease = 'crashed', leased_until = now() + interval '1 hour'"))(t)
			require.NoError(t, stall.Rollback(s.ctx))
			s.push(leadManifest)
			if edit != "" {
				s.edit(s.alice, edit)
			}
			must(s.Pool.Exec(s.ctx, "UPDATE applications SET leased_until = now()"))(t)

			if last := s.settled(1); edit == "" {
				assert.Equal(t, []any{"Succeeded", int32(2), commit}, []any{last.Phase, last.Attempts, last.Revision})
			}
			s.mustSync(s.alice, "0 created, 1 configured, 1 pruned")
			assert.NotContains(t, s.prompts(), "scribe")
			if edit != "" {
				assert.NotContains(t, s.call(s.alice, "GET /projects/shop/agents/lead/inbox", "").body, "Second.", "it was sent without the lease")
			}
		})
	}
}
