package handlers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// succeed makes a request that has to succeed, and returns the id in its answer.
func (s *shop) succeed(c *sdk.Client, route, body string, args ...any) string {
	s.t.Helper()
	got := s.call(c, route, fmt.Sprintf(body, args...))
	require.Less(s.t, got.status, http.StatusMultipleChoices, "%s: %s", route, got.reason)
	var object struct{ ID string }
	if strings.HasPrefix(got.body, "{") {
		require.NoError(s.t, json.Unmarshal([]byte(got.body), &object))
	}
	return object.ID
}

// roleOn describes a binding. The place is a scope and, unless that is global, an id.
func roleOn(user, role, scope, id string) string {
	if scope == "global" {
		return fmt.Sprintf(`{"user_id":%q,"role_id":%q,"scope":"global"}`, user, role)
	}
	return fmt.Sprintf(`{"user_id":%q,"role_id":%q,"scope":%q,"%[3]s_id":%q}`, user, role, scope, id)
}

func (s *shop) give(grantor *sdk.Client, user, role, scope, id string) string {
	s.t.Helper()
	return s.succeed(grantor, "POST /role_bindings", "%s", roleOn(user, role, scope, id))
}

// credential stores one whose token is its name after "secret-".
func (s *shop) credential(owner *sdk.Client, name, provider string) string {
	s.t.Helper()
	return s.succeed(owner, "POST /credentials", `{"name":%q,"provider":%q,"token":"secret-%[1]s"}`, name, provider)
}

// useOf describes the binding that lets the sessions at a place use a credential.
func useOf(credential string, at client.RoleBindingCreate) client.RoleBindingCreate {
	at.RoleID, at.Scope, at.CredentialID = "credential:viewer", "credential", credential
	return at
}

func (s *shop) useIn(owner *sdk.Client, credential, project string) string {
	s.t.Helper()
	return must(owner.CreateRoleBinding(s.ctx, useOf(credential, client.RoleBindingCreate{ProjectID: project})))(s.t).ID
}

func (s *shop) sidecarToken(session, credential string) string {
	s.t.Helper()
	return s.tokenBeside(session, client.Runner{CredentialID: credential})
}

// tokenBeside gives a session a new runner, and returns the token of one of its sidecars.
func (s *shop) tokenBeside(session string, sidecar client.Runner) string {
	s.t.Helper()
	controlPlane := s.ControlPlane()
	sidecar.RunnerID = must(controlPlane.RegisterRunner(s.ctx, session, client.RunnerCreate{URL: "unix://" + s.t.TempDir()}))(s.t).RunnerID
	return must(controlPlane.IssueRunnerToken(s.ctx, session, sidecar))(s.t).Token
}

// listed returns the ids in a list, and holds its total to them.
func (s *shop) listed(c *sdk.Client, path string) (ids []string) {
	s.t.Helper()
	got := s.call(c, "GET "+path+"?size=1000", "")
	require.Equal(s.t, http.StatusOK, got.status, "%s: %s", path, got.reason)
	var list struct {
		Total int
		Items []struct{ ID string }
	}
	require.NoError(s.t, json.Unmarshal([]byte(got.body), &list))
	require.Len(s.t, list.Items, list.Total, path)
	for _, item := range list.Items {
		ids = append(ids, item.ID)
	}
	return ids
}
