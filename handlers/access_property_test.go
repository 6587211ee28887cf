package handlers_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/oidctest"
	"github.com/ambient-fleet/ambient/sdk"
)

// town is a server with three estates in two projects, and users whose roles chance decides.
// Each user is in an OIDC group of its own name.
type town struct {
	*shop
	random  *rand.Rand
	admin   *sdk.Client
	estates []estate
	users   map[string]*sdk.Client
}

var (
	townUsers = []string{"ann", "ben", "cat", "dan"}
	townRoles = []string{
		"project:owner", "project:editor", "project:viewer", "agent:operator", "agent:editor", "agent:observer",
		"credential:owner", "credential:viewer", "custom-0", "custom-1", "custom-2",
	}
	townPermissions = []string{
		"role_binding:create", "role_binding:*", "role:update", "project_settings:*", "project:update", "agent:start", "agent:delete",
		"session:update", "session:*", "session_message:*", "credential:read", "user:read", "api_token:list", "*:read", "*:delete",
		"application:read", "application:*",
	}
)

func newTown(t *testing.T, seed uint64) *town {
	issuer := oidctest.Start(t)
	verifier := must(authn.NewOIDC(authn.OIDCConfig{Issuer: issuer.URL, ClientID: oidctest.ClientID, Audience: oidctest.Audience}))(t)
	s := newShop(t, withFileSources, func(c *handlers.Config) { c.OIDC = verifier })
	s.ctx = t.Context()
	w := &town{shop: s, random: rand.New(rand.NewPCG(seed, 0)), admin: s.Admin(), users: map[string]*sdk.Client{}}
	first := s.newEstate(w.admin, nil)
	w.estates = []estate{first, s.newEstate(w.admin, first), s.newEstate(w.admin, nil)}
	for _, name := range townUsers {
		w.users[name] = s.Dial(s.URL, issuer.Token(name, oidctest.Claims{"groups": []string{name}}))
		s.succeed(w.users[name], "GET /whoami", "")
	}
	for i := range 3 {
		s.succeed(w.admin, "POST /roles", `{"name":"custom-%d","permissions":%s}`, i, w.somePermissions())
	}
	return w
}

func oneOf[T any](w *town, among ...T) T { return among[w.random.IntN(len(among))] }

func (w *town) somePermissions() string {
	return fmt.Sprintf("[%q,%q,%q]", oneOf(w, townPermissions...), oneOf(w, townPermissions...), oneOf(w, townPermissions[:4]...))
}

// someChange returns a request that may give someone a right.
func (w *town) someChange() (route, body string) {
	e, user, role := oneOf(w, w.estates...), oneOf(w, townUsers...), oneOf(w, townRoles...)
	scope := oneOf(w, "project", "project", "agent", "agent", "session", "session", "credential", "credential", "global")
	switch w.random.IntN(8) {
	case 0:
		return fmt.Sprint("PATCH /roles/custom-", w.random.IntN(3)), `{"permissions":` + w.somePermissions() + `}`
	case 1:
		return "PATCH /project_settings/" + e["settings"], fmt.Sprintf(`{"group_access":[{"group":%q,"role":%q}]}`, user, role)
	case 2:
		return "PATCH /sessions/" + e["session"], fmt.Sprintf(`{"assigned_user_id":%q}`, user)
	case 3, 4:
		moved := map[string]any{"scope": scope, "project_id": nil, "agent_id": nil, "session_id": nil, "credential_id": nil}
		if scope != "global" {
			moved[scope+"_id"] = e[scope]
		}
		patch := oneOf(w, moved, map[string]any{"role_id": role}, map[string]any{"user_id": user})
		return "PATCH /role_bindings/" + oneOf(w, w.bindings()...), string(must(json.Marshal(patch))(w.t))
	}
	return "POST /role_bindings", roleOn(user, role, scope, e[scope])
}

// bindings are all but the admin's.
func (w *town) bindings() []string {
	own := w.listed(w.admin, "/users/admin/role_bindings")
	return slices.DeleteFunc(w.listed(w.admin, "/role_bindings"), func(id string) bool { return slices.Contains(own, id) })
}

func TestListsShowExactlyWhatMayBeRead(t *testing.T) {
	w := newTown(t, 1)
	// Each list is filtered in SQL, and each read of one of its items is decided in CEL.
	lists := []string{"/projects", "/sessions", "/credentials", "/project_settings", "/users", "/role_bindings", "/applications", "/approvals"}
	for _, e := range w.estates[1:] {
		lists = append(lists, e.fill("/projects/<project>/agents"), e.fill("/projects/<project>/scheduled-sessions"))
	}
	outcomes := map[bool]int{}
	for round := range 8 {
		for range 6 {
			route, body := w.someChange()
			require.Less(t, w.call(w.admin, route, body).status, http.StatusInternalServerError, "%s %s", route, body)
		}
		for _, list := range lists {
			all := w.listed(w.admin, list)
			for name, user := range w.users {
				var shown []string
				if w.call(user, "GET "+list, "").status != http.StatusNotFound {
					shown = w.listed(user, list)
				}
				for _, id := range all {
					readable := w.call(user, "GET "+list+"/"+id, "").status == http.StatusOK
					require.Equal(t, readable, slices.Contains(shown, id), "round %d: %s reads %s/%s", round, name, list, id)
					outcomes[readable]++
				}
			}
		}
		for name, user := range w.users {
			events := w.call(user, "GET /audit_events?size=1000", "").body
			for _, e := range w.estates {
				review := w.call(user, e.fill("GET /access_review?permission=audit_event:list&project_id=<project>"), "").body
				assert.Equal(t, strings.Contains(review, `"allowed":true`), strings.Contains(events, e.fill(`"project_id":"<project>"`)), name)
			}
		}
	}
	assert.Greater(t, min(outcomes[true], outcomes[false]), 100, "chance gave too few cases of one kind")
}

// rights works out all that a user may do from the roles that the server says it holds. It shares no code with the policy.
func (w *town) rights(user string) map[string]bool {
	places := [][]string{{"the platform"}}
	for _, e := range w.estates {
		places = append(places, []string{e["project"]}, []string{e["project"], e["agent"]},
			[]string{e["project"], e["agent"], e["session"]}, []string{e["credential"]})
	}
	roles := map[string][]string{policy.RoleAssignee: {"session:start", "session:stop", "session_message:list", "session_message:create"}}
	for _, role := range must(w.admin.ListRoles(w.ctx, nil))(w.t).Items {
		roles[role.Name] = role.Permissions
	}
	rights := map[string]bool{}
	for _, held := range must(w.users[user].Whoami(w.ctx))(w.t).Roles {
		if held.Scope == "credential" && (held.Group != "" || w.isOnProject(held.BindingID)) {
			continue // it follows from the same binding's credential:read on the project, which is counted
		}
		for rule := range maps.Values(permissions.ByOperation) {
			if !slices.ContainsFunc(roles[held.Role], func(permission string) bool { return implies(permission, rule.Needs) }) {
				continue
			}
			for _, place := range places {
				if held.Scope == "global" || slices.Contains(place, held.ScopeID) {
					rights[rule.Needs+" on "+place[len(place)-1]] = true
				}
			}
		}
	}
	return rights
}

func (w *town) isOnProject(binding string) bool {
	return must(w.admin.GetRoleBinding(w.ctx, binding))(w.t).Scope == "project"
}

func implies(permission, need string) bool {
	heldResource, heldAction, _ := strings.Cut(permission, ":")
	resource, action, _ := strings.Cut(need, ":")
	seeing := (action == "read" || action == "list") && slices.Contains([]string{"read", "update", "delete", "start"}, heldAction)
	return need != "" && (heldResource == "*" || heldResource == resource) && (heldAction == "*" || heldAction == action || seeing)
}

func TestNobodyGivesARightThatTheyLack(t *testing.T) {
	w := newTown(t, 2)
	w.succeed(w.admin, "POST /roles", `{"name":"steward","permissions":["role_binding:*","project_settings:*","session:update","agent:update"]}`)
	w.succeed(w.admin, "POST /roles", `{"name":"author","permissions":["role:update","role_binding:*","agent:*","project_settings:*"]}`)
	w.give(w.admin, "ann", "project:owner", "project", w.estates[0]["project"])
	w.give(w.admin, "ann", "credential:owner", "credential", w.estates[0]["credential"])
	w.give(w.admin, "ben", "steward", "project", w.estates[2]["project"])
	w.give(w.admin, "cat", "author", "global", "")
	kept := w.bindings()
	snapshot := func() map[string]map[string]bool {
		all := map[string]map[string]bool{}
		for _, user := range townUsers {
			all[user] = w.rights(user)
		}
		return all
	}
	before, succeeded := snapshot(), map[string]int{}
	for step := range 800 {
		grantor := oneOf(w, townUsers...)
		route, body := w.someChange()
		if slices.Contains(kept[len(kept)-4:], route[strings.LastIndex(route, "/")+1:]) {
			continue // with those four gone, soon nobody could grant anything
		}
		got := w.call(w.users[grantor], route, body)
		require.Less(t, got.status, http.StatusInternalServerError, "%s %s", route, body)
		if got.status >= http.StatusBadRequest {
			continue
		}
		succeeded[strings.Join(strings.Split(route, "/")[:2], "/")]++
		after := snapshot()
		for user, rights := range after {
			for right := range rights {
				if !before[user][right] && !before[grantor][right] {
					t.Fatalf("step %d: %s gave %s %s by %s %s", step, grantor, user, right, route, body)
				}
			}
		}
		before = after
	}
	assert.Equal(t, before, snapshot(), "a refused change took effect")
	assert.Len(t, succeeded, 5, "each kind of change must have succeeded: %v", succeeded)
}
