package handlers_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/openapi"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/sdk"
)

var loadSchema = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(openapi.JSON) })

// schemaRoutes returns every operation, so that a test that ranges over them covers a new Kind unasked.
func schemaRoutes(t *testing.T) (all []*routers.Route) {
	schema := must(loadSchema())(t)
	for path, item := range schema.Paths.Map() {
		for method, operation := range item.Operations() {
			all = append(all, &routers.Route{Spec: schema, Path: path, PathItem: item, Method: method, Operation: operation})
		}
	}
	slices.SortFunc(all, func(a, b *routers.Route) int { return cmp.Compare(a.Operation.OperationID, b.Operation.OperationID) })
	return all
}

// routesTaking returns the operations that have a parameter.
func routesTaking(t *testing.T, in, name string) []*routers.Route {
	found := slices.DeleteFunc(schemaRoutes(t), func(r *routers.Route) bool { return r.Operation.Parameters.GetByInAndName(in, name) == nil })
	require.NotEmpty(t, found)
	return found
}

// isRelayed reports whether only a session's runner can answer an operation.
func isRelayed(route *routers.Route) bool { return route.Operation.Extensions["x-runner"] == "only" }

// bodyFields returns the names of the fields in an operation's request.
func bodyFields(route *routers.Route) (names []string) {
	var collect func(*openapi3.SchemaRef)
	collect = func(schema *openapi3.SchemaRef) {
		for name := range schema.Value.Properties {
			names = append(names, name)
		}
		for _, part := range schema.Value.AllOf {
			collect(part)
		}
	}
	if body := route.Operation.RequestBody; body != nil {
		collect(body.Value.Content.Get("application/json").Schema)
	}
	slices.Sort(names)
	return names
}

// withFileSources lets applications fetch from the test's own directories.
func withFileSources(config *handlers.Config) { config.Guard.Files = true }

// applicationOn describes an application whose syncs fail at once and for good, since <source> is an empty directory.
func applicationOn(name, project string) string {
	return fmt.Sprintf(`{"name":%q,"destination_project":%q,"source_repo_url":"<source>","source_path":".","retry_limit":0}`, name, project)
}

// stocked is a shop in which every list has two items or more, and one of each Kind that has labels has env=prod.
type stocked struct {
	*shop
	admin  *sdk.Client
	ids    map[string]string // by the name of the path parameter
	source string
}

func newStocked(t *testing.T) stocked {
	s := stocked{shop: newShop(t, withFileSources), source: "file://" + t.TempDir()}
	s.admin = s.Admin()
	post := func(path, body string) string {
		got := s.call(s.admin, "POST "+path, strings.Replace(body, "<source>", s.source, 1))
		require.Equal(t, http.StatusCreated, got.status, "%s: %s", path, got.body)
		return parsed[struct{ ID string }](t, got.body).ID
	}
	const prod = `, "labels": {"env": "prod"}}`
	post("/projects", `{"name": "blog"`+prod)
	post("/projects/shop/agents", `{"name": "tester"`+prod)
	post(schedulesPath, `{"name": "weekly", "schedule": "`+rarely+`"`+prod)
	schedule := s.plan("nightly", "fixer", rarely).ID
	var approval string
	for _, patch := range []string{`{"name": "old"` + prod, `{}`} {
		run := must(s.admin.TriggerScheduledSession(s.ctx, "shop", schedule))(t).SessionID
		s.succeed(s.admin, "PATCH /sessions/"+run, "%s", patch)
		approval = s.run(run).askUnconfined()
		s.setPhase(run, client.PhaseCompleted)
	}
	// Those that are being sent would not keep still.
	must(s.Pool.Exec(s.ctx, `INSERT INTO notifications (id, project_id, event, text, object_id, next_attempt_at)
		SELECT id, project_id, 'approval.waiting', reason, id, NULL FROM approvals`))(t)
	// Once it has been synced, an application keeps still.
	application := post("/applications", applicationOn("shop", "shop"))
	for _, id := range []string{application, application, post("/applications", strings.TrimSuffix(applicationOn("blog", "blog"), "}")+prod)} {
		s.succeed(s.admin, "POST /applications/"+id+"/sync", "")
	}
	session := s.start().ID
	s.say(session, "And then?")
	s.leave("first")
	s.succeed(s.admin, "PUT /sessions/"+session+"/files/a.txt", "a")
	s.succeed(s.admin, "PUT /sessions/"+session+"/files/b.txt", "b")
	s.succeed(s.admin, "POST /sessions/"+session+"/repos", `{"url": "https://example.com/docs.git"}`)
	post("/users", `{"username": "carol", "name": "Carol"`+prod)
	post("/credentials", `{"name": "tracker", "provider": "jira", "token": "secret"`+prod)
	post("/project_settings", `{"project_id": "blog"}`)
	post("/api_tokens", `{"name": "nightly"}`)
	post("/api_tokens", `{"name": "weekly"}`)
	s.ids = map[string]string{
		"project_id": "shop", "agent_id": s.fixer.ID, "session_id": session, "msg_id": s.leave("second").ID,
		"path": "a.txt", "repo_name": "docs", "task_id": "t1", "provider": "github", "sched_id": schedule, "application_id": application,
		"approval_id":   approval,
		"user_id":       post("/users", `{"username": "bob", "name": "Bob"}`),
		"role_id":       post("/roles", `{"name": "team:starter", "permissions": ["agent:start"]}`),
		"credential_id": post("/credentials", `{"name": "forge", "provider": "github", "token": "secret"}`),
		"settings_id":   post("/project_settings", `{"project_id": "shop"}`),
	}
	for _, grant := range [][2]string{
		{"credential", "credential:viewer"}, {"session", "agent:observer"}, {"agent", "agent:observer"}, {"project", "project:viewer"},
	} {
		for _, user := range []string{"bob", "carol"} {
			key := grant[0] + "_id"
			body := must(json.Marshal(map[string]string{"user_id": user, "role_id": grant[1], "scope": grant[0], key: s.ids[key]}))(t)
			s.ids["binding_id"] = post("/role_bindings", string(body))
		}
	}
	return s
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// at returns a route as call takes it, with the stock's ids in its path.
func (s stocked) at(route *routers.Route) string {
	return route.Method + " " + pathParameter.ReplaceAllStringFunc(route.Path, func(name string) string {
		id := s.ids[name[1:len(name)-1]]
		require.NotEmpty(s.t, id, "add a %s to newStocked", name)
		return id
	})
}

func parsed[T any](t *testing.T, body string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(body), &value), "%.200s", body)
	return value
}
