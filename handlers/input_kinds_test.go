package handlers_test

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// smallestBodies holds a valid body for each operation that needs one. A # stands for what must be unique.
var smallestBodies = map[string]string{
	"createProject":          `{"name": "p#"}`,
	"createAgent":            `{"name": "a#"}`,
	"createUser":             `{"username": "u#", "name": "U"}`,
	"createRole":             `{"name": "r#"}`,
	"createRoleBinding":      `{"user_id": "u#", "role_id": "project:viewer", "scope": "project", "project_id": "shop"}`,
	"createCredential":       `{"name": "c#", "provider": "github"}`,
	"createProjectSettings":  `{"project_id": "p#"}`,
	"createAPIToken":         `{"name": "t#"}`,
	"createSignInLink":       ``,
	"signIn":                 `{"code": "c"}`,
	"createScheduledSession": `{"name": "s#", "schedule": "` + rarely + `"}`,
	"createApplication":      applicationOn("a#", "shop"),
	"updateApplication":      `{"auto_prune": false}`,
	"syncApplication":        `{}`,
	"compareCredentialToken": `{"token": "t"}`,
	"createSession":          `{"name": "s", "project_id": "shop"}`,
	"sendInboxMessage":       `{"body": "b"}`,
	"addSessionRepo":         `{"url": "https://example.com/r#.git"}`,
	"annotateAgent":          `{"changes": {"k": "v"}}`,
	"annotateProject":        `{"changes": {"k": "v"}}`,
	"delegateToAgent":        `{"prompt": "p"}`,
	"approve":                `{}`,
	"deny":                   `{}`,
	"cloneSession":           `{}`,
	"configureGitRemote":     `{"remoteUrl": "https://example.com/r.git"}`,
	"renameSession":          `{"name": "s"}`,
	"sendFeedback":           `{"metaType": "thumbs_up"}`,
	"setSessionModel":        `{"model": "m"}`,
	"setSessionWorkflow":     `{"git_url": "https://example.com/r.git"}`,
}

// numbered fills in one of smallestBodies.
func (s stocked) numbered(body string, number int) string {
	return strings.NewReplacer("#", strconv.Itoa(number), "<source>", s.source).Replace(body)
}

func TestADuplicateIsAConflictEvenInARace(t *testing.T) {
	s := newStocked(t)
	callers := []*sdk.Client{s.admin, s.Replica().Admin()}
	for _, route := range schemaRoutes(t) { // by name, so the project comes before its settings
		if body := smallestBodies[route.Operation.OperationID]; strings.Contains(body, "#") {
			bodies := slices.Repeat([]string{s.numbered(body, 1)}, 3)
			won := http.StatusCreated
			if route.Operation.Responses.Status(won) == nil {
				won = http.StatusOK
			}
			assert.ElementsMatch(t, []int{won, 409, 409}, s.atOnce(callers, s.at(route), bodies, ""), route.Operation.OperationID)
		}
	}
	for path, taken := range map[string]string{
		agentPath: "tester", "/roles/r1": "project:owner", "/credentials/forge": "tracker", schedulesPath + "/nightly": "weekly", "/applications/shop": "blog",
	} {
		assert.Equal(t, http.StatusConflict, s.call(s.admin, "PATCH "+path, `{"name": "`+taken+`"}`).status, path)
	}
}

func TestAnIDUnderTheWrongParentIsNotFound(t *testing.T) {
	s := newStocked(t)
	wrongParent := strings.NewReplacer("/shop/", "/blog/", s.ids["session_id"], s.scratch())
	for _, route := range schemaRoutes(t) {
		at, depth := route.Path, strings.Count(route.Path, "{")
		// A runner knows only its own, a PUT creates, and a provider has no parent.
		if depth > 1 && !isRelayed(route) && route.Method != http.MethodPut && !strings.Contains(at, "{provider}") {
			at = s.at(route)
			assert.Equal(t, http.StatusNotFound, s.call(s.admin, wrongParent.Replace(at), `{"body": "b"}`).status, at)
		}
		if depth > 2 {
			assert.Equal(t, http.StatusNotFound, s.call(s.admin, strings.Replace(at, s.fixer.ID, "tester", 1), `{"read": true}`).status, at)
		}
	}
	assert.Equal(t, []string{"first", "second"}, s.unread())
}

func TestAKeyIntoAnotherProjectIsRefused(t *testing.T) {
	s := newShop(t)
	bob := s.Client("bob")
	must(bob.CreateProject(s.ctx, client.ProjectCreate{Name: "blog"}))(t)
	must(bob.CreateAgent(s.ctx, "blog", client.AgentCreate{Name: "writer"}))(t)
	ids := strings.NewReplacer("AGENT", s.fixer.ID, "SESSION", s.scratch())
	for _, c := range []struct {
		path, body string
		status     int
	}{
		{"/projects/blog/agents", `{"name": "a", "parent_agent_id": "AGENT"}`, http.StatusBadRequest},
		{"/projects/blog/agents/writer/inbox", `{"body": "b", "from_agent_id": "AGENT"}`, http.StatusBadRequest},
		{"/projects/blog/agents/writer/start", `{"parent_session_id": "SESSION"}`, http.StatusBadRequest},
		{"/projects/blog/scheduled-sessions", `{"name": "s", "schedule": "@daily", "agent_id": "AGENT"}`, http.StatusBadRequest},
		{"/sessions", `{"name": "s", "project_id": "blog", "agent_id": "AGENT"}`, http.StatusBadRequest},
		{"/sessions", `{"name": "s", "project_id": "shop"}`, http.StatusNotFound},
		{"/project_settings", `{"project_id": "shop"}`, http.StatusNotFound},
	} {
		assert.Equal(t, c.status, s.call(bob, "POST "+c.path, ids.Replace(c.body)).status, "%s %s", c.path, c.body)
	}
}

func TestNoValueInAnyFieldFailsTheServerOrSpoilsAList(t *testing.T) {
	s := newStocked(t)
	s.Run(s.ids["session_id"], s.FakeRunner())
	noise := make([]byte, 4000) // too long for an index, even compressed
	must(rand.Read(noise))(t)
	values := []string{
		`null`, `-1`, `""`, `"\ud800"`, `"\u0000"`, `[null]`, `{"\ud800": null}`, `"` + hex.EncodeToString(noise) + `"`,
		`"9999-12-31T23:59:59-01:00"`, `[{"group": "\ud800", "role": "view"}]`,
	}
	count := 0
	for _, route := range schemaRoutes(t) {
		operation := route.Operation.OperationID
		smallest, known := smallestBodies[operation]
		require.True(t, known || !strings.HasPrefix(operation, "create"), "add %s to smallestBodies", operation)
		if strings.HasPrefix(operation, "update") {
			smallest = `{}`
		} else if !known {
			continue
		}
		for _, field := range bodyFields(route) {
			for _, value := range values {
				count++
				body := parsed[map[string]json.RawMessage](t, s.numbered(smallest, count))
				if body[field] = json.RawMessage(value); operation == "createProjectSettings" {
					must(s.admin.CreateProject(s.ctx, client.ProjectCreate{Name: "p" + strconv.Itoa(count)}))(t)
				}
				got := s.call(s.admin, s.at(route), string(must(json.Marshal(body))(t)))
				assert.Less(t, got.status, http.StatusInternalServerError, "%s %s %.40s", operation, field, value)
			}
		}
	}
	c := newContract(t)
	for _, route := range routesTaking(t, "query", "page") {
		c.check(s.open(s.admin, s.at(route)+"?size=1000", ""))
	}
}
