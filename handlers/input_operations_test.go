package handlers_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// leastValue returns a value that has what a schema requires, and no more.
func leastValue(schema *openapi3.Schema) any {
	switch {
	case schema.Enum != nil:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return "2026-01-01T00:00:00Z"
	case schema.Type.Is("string"):
		return "a"
	case schema.Type.Is("integer"), schema.Type.Is("number"):
		return 1
	case schema.Type.Is("array"):
		return []any{leastValue(schema.Items.Value)}
	}
	fields := map[string]any{}
	for _, name := range schema.Required {
		fields[name] = leastValue(schema.Properties[name].Value)
	}
	return fields
}

// beyondTheSchema returns the query and the fields without which an operation refuses what its schema allows.
func (s stocked) beyondTheSchema(operation string) (url.Values, string) {
	queries := map[string]url.Values{
		"getDeletedProject":     {"created_at": {"2026-01-01T00:00:00Z"}},
		"reviewAccess":          {"permission": {"agent:read"}},
		"searchSessionMessages": {"search": {"session_id = '" + s.ids["session_id"] + "'"}},
		"finishOAuth":           {"state": {"a"}},
	}
	fields := map[string]string{
		"createApplication":      applicationOn("news", "news"),
		"createProject":          `{"name": "news"}`,
		"createProjectSettings":  `{"project_id": "shop"}`,
		"createRoleBinding":      `{"user_id": "bob", "role_id": "platform:viewer"}`,
		"createScheduledSession": `{"schedule": "@yearly", "session_prompt": "a"}`,
		"createSession":          `{"project_id": "shop"}`,
		"reviewToolCall":         `{"input": "{}"}`,
		"runSession":             `{"messages": [{"role": "user", "content": "a"}]}`,
		"updateSessionStatus":    `{"sdk_session_id": "a"}`,
	}
	return queries[operation], cmp.Or(fields[operation], "{}")
}

type badRequest struct {
	route, body string
	header      []string
}

// badRequests spoils one parameter or field of an operation at a time, and then its whole body.
func (s stocked) badRequests(route *routers.Route) (all []badRequest, good badRequest) {
	query, more := s.beyondTheSchema(route.Operation.OperationID)
	good = badRequest{route: s.at(route) + "?" + query.Encode()}
	if body := route.Operation.RequestBody; body != nil && body.Value.Content.Get("application/json") != nil {
		schema := body.Value.Content.Get("application/json").Schema.Value
		fields := leastValue(schema).(map[string]any)
		maps.Copy(fields, parsed[map[string]any](s.t, strings.ReplaceAll(more, "<source>", s.source)))
		good.body = string(must(json.Marshal(fields))(s.t))
		for name := range schema.Properties {
			for _, value := range []string{`null`, `-1`, `1e400`, `9223372036854775807`, `""`, `"\u0000"`, `[[]]`, `[{}]`, `{"": {}}`} {
				spoilt := maps.Clone(fields)
				spoilt[name] = json.RawMessage(value)
				all = append(all, badRequest{route: good.route, body: string(must(json.Marshal(spoilt))(s.t))})
			}
		}
		for _, body := range []string{"", "null", "[]", "{", "\xff", strings.Repeat("[", 100_000)} {
			all = append(all, badRequest{route: good.route, body: body})
		}
	}
	for _, parameter := range slices.Concat(route.PathItem.Parameters, route.Operation.Parameters) {
		for _, value := range []string{"\x00", "\xff", "-1", "9223372036854775807", "'%,", "0000-00-00", strings.Repeat("é", 3000)} {
			bad, name := good, parameter.Value.Name
			switch parameter.Value.In {
			case "path":
				aimed := *route
				aimed.Path = strings.Replace(route.Path, "{"+name+"}", url.PathEscape(value), 1)
				bad.route = s.at(&aimed) + "?" + query.Encode()
			case "query":
				spoilt := url.Values{}
				maps.Copy(spoilt, query)
				spoilt.Set(name, value)
				bad.route = s.at(route) + "?" + spoilt.Encode()
			default:
				bad.header = []string{name, strings.ReplaceAll(value, "\x00", "\t")} // a client cannot send that in a header
			}
			all = append(all, bad)
		}
	}
	return all, good
}

func TestNoBadRequestToAnyOperationFailsTheServer(t *testing.T) {
	s := newStocked(t)
	session := s.ids["session_id"]
	s.ids["id"], s.ids["name"], s.ids["token_id"] = session, "shop", "weekly"
	_, runner := s.Run(session, s.FakeRunner())
	token := must(s.ControlPlane().IssueRunnerToken(s.ctx, session, client.Runner{RunnerID: runner}))(t).Token
	// What ends the fixture's objects goes last.
	routes := schemaRoutes(t)
	rank := func(route *routers.Route) int {
		if route.Operation.OperationID == "registerRunner" { // or the server would call the address that it is given
			return 10
		} else if route.Method == http.MethodDelete {
			return 10 - strings.Count(route.Path, "{")
		}
		return 1 + slices.Index([]string{"updateSessionStatus", "reportRunnerExit", "stopSession"}, route.Operation.OperationID)
	}
	slices.SortStableFunc(routes, func(a, b *routers.Route) int { return rank(a) - rank(b) })
	callers := []*sdk.Client{s.admin, s.Dial(s.InternalURL, token), s.ControlPlane()}
	send := func(request badRequest) (status int) {
		for _, caller := range callers {
			res := s.open(caller, request.route, request.body, request.header...)
			require.NoError(t, res.Body.Close())
			if status = res.StatusCode; status != http.StatusForbidden && status != http.StatusUnauthorized {
				break // it has found the caller whose operation this is
			}
		}
		return status
	}
	for _, route := range routes {
		all, good := s.badRequests(route)
		for _, bad := range all {
			assert.NotEqual(t, http.StatusInternalServerError, send(bad), "%.100s %.100s %.40q", bad.route, bad.body, bad.header)
		}
		// A bad base could be refused before what was spoilt is looked at. This server has no OAuth application.
		if !strings.Contains(route.Path, "/oauth/") {
			assert.NotContains(t, []int{http.StatusBadRequest, http.StatusInternalServerError}, send(good), "%s %s", good.route, good.body)
		}
	}
}
