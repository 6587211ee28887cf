package handlers_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/routers"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/sdk"
)

type anyList struct {
	Page, Size, Total int
	Items             []map[string]any
}

func (l anyList) ids() (ids []string) {
	for _, item := range l.Items {
		ids = append(ids, item["id"].(string))
	}
	return ids
}

// lister calls one list operation as an admin. Parameters come in pairs.
type lister struct {
	stocked
	route *routers.Route
}

func (l lister) ask(parameters ...string) reply {
	query := url.Values{}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	if l.route.Path == "/session_messages" {
		query.Set("search", fmt.Sprintf("session_id = '%s' and (%s)", l.ids["session_id"], cmp.Or(query.Get("search"), "seq > 0")))
	}
	return l.call(l.admin, l.at(l.route)+"?"+query.Encode(), "")
}

func (l lister) page(t *testing.T, parameters ...string) anyList {
	t.Helper()
	got := l.ask(parameters...)
	require.Equal(t, http.StatusOK, got.status, "%q: %s", parameters, got.reason)
	return parsed[anyList](t, got.body)
}

// choices returns the valid names that a refusal lists.
func (l lister) choices(t *testing.T, parameters ...string) []string {
	t.Helper()
	got := l.ask(parameters...)
	require.Equal(t, http.StatusBadRequest, got.status, "%q", parameters)
	names := strings.Split(got.reason[strings.LastIndex(got.reason, ";"):], ", ")
	names[0] = names[0][strings.LastIndex(names[0], " ")+1:]
	require.Contains(t, names, "id", got.reason)
	return names
}

func overEachList(t *testing.T, parameter string, test func(*testing.T, lister)) {
	s := newStocked(t)
	for _, route := range routesTaking(t, "query", parameter) {
		t.Run(route.Operation.OperationID, func(t *testing.T) { test(t, lister{s, route}) })
	}
}

func TestEveryListIsPagedAndProjected(t *testing.T) {
	overEachList(t, "page", func(t *testing.T, l lister) {
		whole := l.page(t)
		require.GreaterOrEqual(t, whole.Total, 2)
		half := strconv.Itoa((whole.Total + 1) / 2)
		first, second := l.page(t, "size", half), l.page(t, "size", half, "page", "2")
		assert.Equal(t, whole.Items, append(first.Items, second.Items...))
		assert.Equal(t, anyList{2, whole.Total / 2, whole.Total, second.Items}, second)
		assert.Equal(t, whole, l.page(t, "size", "-1", "page", "0"))
		assert.Equal(t, anyList{1, 0, whole.Total, []map[string]any{}}, l.page(t, "size", "0"))
		assert.Equal(t, anyList{1<<31 - 1, 0, whole.Total, []map[string]any{}}, l.page(t, "size", "65500", "page", "2147483647"))

		projected := l.page(t, "fields", "created_at")
		assert.Equal(t, whole.ids(), projected.ids())
		assert.Equal(t, map[string]any{"id": whole.Items[0]["id"], "created_at": whole.Items[0]["created_at"]}, projected.Items[0])
		assert.Equal(t, whole, l.page(t, "fields", strings.Join(l.choices(t, "fields", "colour"), ",")))
	})
}

func TestEveryListIsSearchedAndSortedByWhatItShows(t *testing.T) {
	overEachList(t, "search", func(t *testing.T, l lister) {
		whole := l.page(t)
		backwards := l.page(t, "orderBy", "created_at DESC,id desc").ids()
		slices.Reverse(backwards)
		assert.Equal(t, l.page(t, "orderBy", "created_at, id").ids(), backwards)
		others := l.page(t, "search", "id != '"+whole.ids()[0]+"'")
		assert.Equal(t, whole.ids()[1:], others.ids())
		assert.Equal(t, whole.Total-1, others.Total)

		sortable := l.choices(t, "orderBy", "colour")
		assert.Subset(t, l.choices(t, "fields", "colour"), sortable)
		assert.Subset(t, l.choices(t, "search", "colour = 'red'"), sortable)
		assert.ElementsMatch(t, whole.ids(), l.page(t, "orderBy", strings.Join(sortable, " desc,")).ids())

		item, terms := whole.Items[0], []string{}
		for _, column := range sortable {
			switch value := item[column].(type) {
			case nil:
			case string:
				terms = append(terms, column+" = '"+strings.ReplaceAll(value, "'", "''")+"'")
			default:
				terms = append(terms, fmt.Sprint(column, " = ", value))
			}
		}
		assert.Equal(t, whole.ids()[:1], l.page(t, "search", strings.Join(terms, " and ")).ids(), "an item is found by all that it shows")

		for _, hidden := range []string{"token", "sealed_token", "hash", "subject", "groups", "runner_id", "runner_url", "idempotency_key", "at_project_id", "deleted_at"} {
			for parameter, value := range map[string]string{"search": hidden + " is not null", "orderBy": hidden, "fields": hidden} {
				assert.NotContains(t, l.choices(t, parameter, value), hidden)
			}
		}
		for _, bad := range []string{"id =", "created_at > 'noon'", "created_at like 1", "id = 'x'; select 1", "id = '\x00'"} {
			assert.Equal(t, http.StatusBadRequest, l.ask("search", bad).status, bad)
		}
	})
}

func TestTheTotalOfSessionsFollowsEveryWayOfCreatingAndDeletingThem(t *testing.T) {
	s := newShop(t)
	agree := func(want int) {
		t.Helper()
		for _, query := range []string{"", "project_id=shop", "orderBy=name", "search=name!=''"} {
			list := parsed[anyList](t, s.call(s.alice, "GET /sessions?"+query, "").body)
			assert.Equal(t, want, list.Total, query)
			assert.Len(t, list.Items, want, query)
		}
	}
	s.atOnce(slices.Repeat([]*sdk.Client{s.alice}, 30), "POST /sessions", slices.Repeat([]string{`{"name": "s", "project_id": "shop"}`}, 30), "")
	s.setPhase(s.start().ID, client.PhaseFailed)
	s.start()
	agree(32)
	shared := s.scratch()
	s.give(s.alice, "bob", "agent:observer", "session", shared)
	assert.EqualValues(t, 1, must(s.Client("bob").ListSessions(s.ctx, nil))(t).Total)
	require.NoError(t, s.alice.DeleteSession(s.ctx, shared))
	agree(32)
	require.NoError(t, s.alice.DeleteAgent(s.ctx, "shop", "fixer"))
	agree(30)
	require.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "shop"}))(t)
	agree(0)
	s.scratch()
	agree(1)

	var rows int
	require.NoError(t, s.Pool.QueryRow(s.ctx, "SELECT count(*) FROM session_tally WHERE project_id = 'shop'").Scan(&rows))
	assert.Equal(t, 1, rows, "the tally stays short")
}

func TestAListOfSessionsShowsEveryChangeSinceTheLast(t *testing.T) {
	s := newShop(t)
	s.scratch()
	id := s.start().ID
	s.scratch()
	for _, change := range []func(){
		func() {},
		func() { s.say(id, "Hello.") },
		func() { s.setPhase(id, client.PhaseFailed) },
		func() { must(s.Pool.Exec(s.ctx, "UPDATE sessions SET name = 'behind its back' WHERE id = $1", id))(t) },
		func() { must(s.Pool.Exec(s.ctx, "VACUUM FULL FREEZE sessions"))(t) },
		func() {
			must(s.Pool.Exec(s.ctx, "UPDATE sessions SET prompt = repeat('x', 100000) WHERE id = $1", id))(t)
		},
	} {
		change()
		for range 2 {
			listed := must(s.alice.ListSessions(s.ctx, nil))(t).Items
			require.Len(t, listed, 3)
			for _, session := range listed {
				assert.Equal(t, s.session(session.ID), session)
			}
		}
	}
}

func TestEveryKindWithLabelsIsSelectedByThem(t *testing.T) {
	overEachList(t, "labelSelector", func(t *testing.T, l lister) {
		all := l.page(t).Total
		for selector, want := range map[string]int{
			"env=prod": 1, "env": 1, "env in (dev,prod)": 1, "env=prod,team": 0, "env=pro": 0, "env!=prod": all - 1, "!env": all - 1,
		} {
			assert.Equal(t, want, l.page(t, "labelSelector", selector).Total, selector)
		}
		selected := l.page(t, "labelSelector", "env=prod")
		assert.JSONEq(t, `{"env": "prod"}`, selected.Items[0]["labels"].(string))
		assert.Equal(t, selected, l.page(t, "search", "labels.env = 'prod'"))
		assert.Equal(t, http.StatusBadRequest, l.ask("labelSelector", "env in (").status)
		assert.Contains(t, l.call(l.admin, "GET /roles?labelSelector=env", "").reason, "has no labels")
	})
}

func TestALabelSelectorIsServedByTheGINIndex(t *testing.T) {
	s := newStocked(t)
	column := func(sql string, args ...any) []string {
		return must(pgx.CollectRows(must(s.Pool.Query(s.ctx, sql, args...))(t), pgx.RowTo[string]))(t)
	}
	tables := column("SELECT table_name::text FROM information_schema.columns WHERE column_name = 'labels' AND table_schema = current_schema()")
	require.NotEmpty(t, tables)
	for _, table := range tables {
		must(s.Pool.Exec(s.ctx, fmt.Sprintf(`INSERT INTO %s SELECT copy.* FROM (SELECT t FROM %[1]s t LIMIT 1) one, generate_series(1, 2000) n,
			jsonb_populate_record(one.t, jsonb_build_object('id', n, 'name', n, 'username', n, 'payer', n, 'agent_id', null, 'labels', jsonb_build_object('n', n::text))) copy`, table)))(t)
		must(s.Pool.Exec(s.ctx, "VACUUM ANALYZE "+table))(t)
		for _, selector := range []string{"env=prod", "env in (dev,prod)", "env", "env=prod,team!=web"} {
			var args []any
			where := must(search.Selector(selector, "labels", func(value any) string {
				args = append(args, value)
				return "$" + strconv.Itoa(len(args))
			}))(t)
			plan := column("EXPLAIN SELECT count(*) FROM "+table+" WHERE deleted_at IS NULL AND "+where, args...)
			assert.Contains(t, strings.Join(plan, "\n"), "Index Scan on "+table+"_labels", selector)
		}
	}
}

func TestMessagesAreSearchedInOneSessionThatTheCallerMayRead(t *testing.T) {
	s := newShop(t)
	mine, other := s.scratch(), s.scratch()
	s.say(mine, "apples")
	s.say(mine, "pears")
	s.say(other, "pears")
	find := func(user, query string) (client.SessionMessageList, error) {
		return s.Client(user).SearchSessionMessages(s.ctx, &client.SearchSessionMessagesParams{Search: &query})
	}
	in := "session_id = '" + mine + "'"
	assert.Equal(t, s.messages(mine)[1:], must(find("alice", "payload like 'p%' and "+in))(t).Items)
	assert.Empty(t, must(find("alice", in+" and session_id = '"+other+"'"))(t).Items)
	for _, open := range []string{"", "seq = 1", in + " or seq = 1", "not " + in} {
		assertRefused(t, errOf(find("alice", open)), http.StatusBadRequest, "search must hold session_id")
	}
	assertRefused(t, errOf(find("bob", in)), http.StatusNotFound, "no session")
	assertRefused(t, errOf(find("alice", "session_id = ''")), http.StatusNotFound, "no session")
	require.NoError(t, s.alice.DeleteSession(s.ctx, mine))
	assertRefused(t, errOf(find("alice", in)), http.StatusNotFound, "no session")
}

func TestAProjectsHomeSaysWhatEachAgentIsDoing(t *testing.T) {
	s := newShop(t)
	idle := must(s.alice.CreateAgent(s.ctx, "shop", client.AgentCreate{Name: "idle", Description: "Waits.\nAnd waits."}))(t)
	s.leave("drained")
	session := s.start().ID
	s.leave("unread")
	want := []client.HomeAgent{
		{AgentID: s.fixer.ID, AgentName: "fixer", SessionID: session, InboxUnreadCount: 1, SessionPhase: "Pending"},
		{AgentID: idle.ID, AgentName: "idle", Summary: "Waits."},
	}
	want[0].LastActiveAt = must(s.alice.ListSessionMessages(s.ctx, session, nil))(t)[0].CreatedAt
	assert.Equal(t, want, must(s.alice.GetProjectHome(s.ctx, "shop"))(t).Agents)
	s.setPhase(session, "Running")
	assert.True(t, must(s.alice.GetProjectHome(s.ctx, "shop"))(t).Agents[0].Working)
	s.setPhase(session, "Failed")
	assert.Equal(t, "Failed", must(s.alice.GetProjectHome(s.ctx, "shop"))(t).Agents[0].SessionPhase)
	assertRefused(t, errOf(s.Client("bob").GetProjectHome(s.ctx, "shop")), http.StatusNotFound, "no project")
}
