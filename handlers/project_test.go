package handlers_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

func TestProjectIsCreatedReadAndPatched(t *testing.T) {
	s := newShop(t)
	created := must(s.alice.CreateProject(s.ctx, client.ProjectCreate{
		Name: "blog", Description: "'; DROP TABLE projects; --", Prompt: "Write.", Labels: wire.StringMap{"env": "dev", "tier": "1"},
	}))(t)
	assert.Equal(t, "blog", created.ID)
	assert.Equal(t, created, must(s.alice.GetProject(s.ctx, "blog"))(t))

	patched := must(s.alice.UpdateProject(s.ctx, "blog", nil, client.ProjectPatch{Prompt: new(""), Labels: wire.StringMap{"env": "prod"}}))(t)
	assert.Equal(t, "'; DROP TABLE projects; --", patched.Description, "what a patch leaves out stays")
	assert.Empty(t, patched.Prompt)
	assert.Equal(t, wire.StringMap{"env": "prod"}, patched.Labels, "a field is replaced whole")
	assert.Equal(t, created.CreatedAt, patched.CreatedAt)

	assertRefused(t, errOf(s.alice.UpdateProject(s.ctx, "blog", nil, client.ProjectPatch{Name: new("news")})), http.StatusBadRequest, "display_name")
	assertRefused(t, errOf(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "blog"})), http.StatusConflict, "exists already")
}

func TestLabelsAreTakenInBothFormsAndSentAsAString(t *testing.T) {
	s := newShop(t)
	for _, labels := range []string{`{"b": "2", "a": "1"}`, `"{\"b\": \"2\", \"a\": \"1\"}"`} {
		assert.Contains(t, s.call(s.alice, "PATCH /projects/shop/", `{"labels": `+labels+`}`).body, `"labels":"{\"a\":\"1\",\"b\":\"2\"}"`)
	}
}

func TestOnlyOneOfManyWhoWantANameOwnsTheProject(t *testing.T) {
	s := newShop(t)
	var created, owners atomic.Int32
	var users sync.WaitGroup
	for i := range 20 {
		user := s.Client(fmt.Sprint("user", i))
		users.Go(func() {
			if _, err := user.CreateProject(s.ctx, client.ProjectCreate{Name: "prize"}); err == nil {
				created.Add(1)
			} else {
				assertRefused(t, err, http.StatusConflict, "prize")
			}
			if _, err := user.GetProject(s.ctx, "prize"); err == nil {
				owners.Add(1)
			}
		})
	}
	users.Wait()
	assert.EqualValues(t, 1, created.Load())
	assert.EqualValues(t, 1, owners.Load())
}

func TestListsArePaged(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"dd", "bb", "aa", "cc"} {
		must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: name}))(t)
	}
	var names []string
	for project, err := range sdk.All(func(page int32) ([]client.Project, int32, error) {
		list, err := s.alice.ListProjects(s.ctx, &client.ListProjectsParams{Page: &page, Size: new(int32(2))})
		return list.Items, list.Total, err
	}) {
		require.NoError(t, err)
		names = append(names, project.Name)
	}
	assert.Equal(t, []string{"aa", "bb", "cc", "dd", "shop"}, names)

	for query, page := range map[string]int{"size=0": 1, "page=4&size=2": 4, "page=2147483647&size=2147483647": 1<<31 - 1} {
		want := fmt.Sprintf(`{"kind": "ProjectList", "page": %d, "size": 0, "total": 5, "items": []}`, page)
		assert.JSONEq(t, want, s.call(s.alice, "GET /projects?"+query, "").body, query)
	}
}

func TestAPageHoldsAtMostAThousand(t *testing.T) {
	s := newShop(t)
	must(s.Pool.Exec(s.ctx, `INSERT INTO inbox_messages (id, agent_id, from_name, body)
		SELECT n::text, $1, 'bob', 'hello' FROM generate_series(1, 1001) n`, s.fixer.ID))(t)
	for size, want := range map[int32]int{5000: 1000, -1: 1000, 7: 7} {
		list := must(s.alice.ListInboxMessages(s.ctx, "shop", "fixer", &client.ListInboxMessagesParams{Size: &size}))(t)
		assert.Len(t, list.Items, want)
		assert.EqualValues(t, 1001, list.Total)
	}
}

func TestAProjectOfAReusedNameInheritsNothing(t *testing.T) {
	s := newShop(t)
	s.leave("A secret.")
	session := s.start()
	runner := s.Runner(session.ID)
	require.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	assertRefused(t, s.alice.DeleteProject(s.ctx, "shop"), http.StatusNotFound, "shop")

	bob := s.Client("bob")
	must(bob.CreateProject(s.ctx, client.ProjectCreate{Name: "shop"}))(t)
	assert.Empty(t, must(bob.ListAgents(s.ctx, "shop", nil))(t).Items)
	assert.Empty(t, must(s.Admin().ListSessions(s.ctx, nil))(t).Items)
	must(bob.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: "fixer"}))(t)
	assert.Empty(t, must(bob.ListInboxMessages(s.ctx, "shop", "fixer", nil))(t).Items)
	assertRefused(t, errOf(bob.GetAgent(s.ctx, "shop", s.fixer.ID)), http.StatusNotFound, s.fixer.ID)
	assertRefused(t, errOf(bob.ListSessionMessages(s.ctx, session.ID, nil)), http.StatusNotFound, session.ID)

	assertRefused(t, errOf(s.alice.GetProject(s.ctx, "shop")), http.StatusNotFound, "shop")
	assert.Empty(t, must(s.alice.Whoami(s.ctx))(t).Roles)
	assertRefused(t, errOf(runner.Whoami(s.ctx)), http.StatusUnauthorized, "ended")
	must(s.ControlPlane().GetDeletedSession(s.ctx, session.ID))(t)
}

func TestDeletingAProjectLeavesNothingThatWasAddedMeanwhile(t *testing.T) {
	s := newShop(t)
	var writers sync.WaitGroup
	begun := make(chan struct{}, 8)
	for i := range cap(begun) {
		writers.Go(func() {
			var err error
			for n := 0; err == nil; n++ {
				name := fmt.Sprintf("agent-%d-%d", i, n)
				if _, err = s.alice.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: name}); err == nil {
					_, err = s.alice.StartAgent(s.ctx, "shop", name, client.AgentStart{Prompt: "Go."})
				}
				if n == 0 {
					begun <- struct{}{}
				}
			}
			assert.Equal(t, http.StatusNotFound, sdk.Status(err), "%v", err)
		})
	}
	for range cap(begun) {
		<-begun
	}
	assert.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	writers.Wait()

	var left int
	require.NoError(t, s.Pool.QueryRow(s.ctx, `SELECT
		(SELECT count(*) FROM agents WHERE deleted_at IS NULL) + (SELECT count(*) FROM sessions WHERE deleted_at IS NULL)`).Scan(&left))
	assert.Zero(t, left)
}

// Writes that passed it could keep it waiting for ever, or deadlock with it.
func TestWritesWaitBehindAProjectsDeletion(t *testing.T) {
	for name, write := range map[string]struct{ route, body string }{
		"create an agent":  {"POST /projects/shop/agents", `{"name": "late"}`},
		"edit an agent":    {"PATCH /projects/shop/agents/fixer", `{"prompt": "Late."}`},
		"start an agent":   {"POST /projects/shop/agents/fixer/start", `{}`},
		"leave a message":  {"POST /projects/shop/agents/fixer/inbox", `{"body": "Late."}`},
		"create a session": {"POST /sessions", `{"name": "late", "project_id": "shop"}`},
		"delete it too":    {"DELETE /projects/shop", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			earlier := must(s.Pool.Begin(s.ctx))(t)
			defer func() { _ = earlier.Rollback(s.ctx) }()
			require.NoError(t, db.New(earlier).ProjectEnter(s.ctx, "shop"))
			var calls sync.WaitGroup
			calls.Go(func() { assert.NoError(t, s.alice.DeleteProject(s.ctx, "shop")) })
			s.awaitBlocked("ProjectVacate")

			calls.Go(func() { assert.Equal(t, http.StatusNotFound, s.call(s.alice, write.route, write.body).status) })

			s.awaitBlocked("ProjectEnter")
			require.NoError(t, earlier.Commit(s.ctx))
			calls.Wait()
		})
	}
}
