package handlers_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// A new operation takes one line here. Those that a runner answers go to a fake one.
func TestEveryOperationKeepsToTheSchema(t *testing.T) {
	s, provider := newShopWithOAuth(t, withFileSources)
	c, ctx := newContract(t), s.ctx
	admin, controlPlane := c.api(s.Admin()), c.api(s.ControlPlane())
	labels, document := wire.StringMap{"env": "dev"}, wire.Document(`[{"url": "https://example.com/shop.git"}]`)

	must(admin.GetVersion(ctx))(t)
	must(admin.GetAuthConfig(ctx))(t)
	must(admin.Whoami(ctx))(t)
	must(admin.ReviewAccess(ctx, &client.ReviewAccessParams{Permission: "agent:start", ProjectID: new("shop")}))(t)

	must(admin.CreateProject(ctx, client.ProjectCreate{Name: "blog", Labels: labels}))(t)
	must(admin.UpdateProject(ctx, "blog", nil, client.ProjectPatch{Description: new("Our blog."), Annotations: labels}))(t)
	must(admin.GetProject(ctx, "blog"))(t)
	must(admin.ListProjects(ctx, nil))(t)

	settings := must(admin.CreateProjectSettings(ctx, nil, client.ProjectSettingsCreate{ProjectID: "blog", Repositories: document}))(t).ID
	must(admin.UpdateProjectSettings(ctx, settings, nil, client.ProjectSettingsPatch{GroupAccess: wire.Document(`[{"group": "web", "role": "view"}]`)}))(t)
	must(admin.GetProjectSettings(ctx, settings))(t)
	must(admin.ListProjectSettings(ctx, nil))(t)

	agent := must(admin.CreateAgent(ctx, "blog", client.AgentCreate{Name: "writer", Labels: labels, ResourceOverrides: document}))(t).ID
	must(admin.UpdateAgent(ctx, "blog", agent, nil, client.AgentPatch{Prompt: new("You write."), EnvironmentVariables: labels}))(t)
	must(admin.GetAgent(ctx, "blog", agent))(t)
	must(admin.ListAgents(ctx, "blog", nil))(t)

	note := must(admin.SendInboxMessage(ctx, "blog", agent, client.InboxMessageCreate{Body: "Hello.", FromAgentID: agent}))(t).ID
	must(admin.UpdateInboxMessage(ctx, "blog", agent, note, nil, client.InboxMessagePatch{Read: new(true)}))(t)
	must(admin.ListInboxMessages(ctx, "blog", agent, nil))(t)

	must(admin.PreviewAgentStart(ctx, "blog", agent, nil))(t)
	session := must(admin.StartAgent(ctx, "blog", agent, client.AgentStart{Prompt: "Write.", Repos: document}))(t).Session.ID
	must(admin.StartAgent(ctx, "blog", agent, client.AgentStart{}))(t)
	must(admin.CreateSession(ctx, nil, client.SessionCreate{Name: "draft", ProjectID: "blog", ParentSessionID: session}))(t)
	must(admin.UpdateSession(ctx, session, nil, client.SessionPatch{Labels: labels, AssignedUserID: new("alice")}))(t)
	must(admin.StartSession(ctx, session))(t)
	must(admin.GetSession(ctx, session))(t)
	must(admin.ListSessions(ctx, nil))(t)
	must(admin.ListAgentSessions(ctx, "blog", agent, nil))(t)
	must(admin.GetProjectHome(ctx, "blog"))(t)

	registered := must(controlPlane.RegisterRunner(ctx, session, client.RunnerCreate{URL: "unix://" + t.TempDir() + "/absent"}))(t)
	runner := c.api(s.Dial(s.InternalURL, must(controlPlane.IssueRunnerToken(ctx, session, registered))(t).Token))
	must(runner.AnnotateProject(ctx, "blog", client.Annotate{Changes: wire.Changes{"plan": new("Write.")}}))(t)
	must(runner.AnnotateAgent(ctx, "blog", agent, client.Annotate{Changes: wire.Changes{"plan": nil}}))(t)
	must(admin.CreateAgent(ctx, "blog", client.AgentCreate{Name: "editor"}))(t)
	must(runner.DelegateToAgent(ctx, "blog", "editor", client.Delegation{Prompt: "Edit."}))(t)
	must(runner.GetAgentResult(ctx, "blog", "editor"))(t)
	gateway := must(controlPlane.IssueRunnerToken(ctx, session, client.Runner{RunnerID: registered.RunnerID, Gateway: true}))(t)
	meter := c.api(s.Dial(s.InternalURL, gateway.Token))
	must(meter.ReviewModelCall(ctx, session, client.PlannedCall{Model: "m"}))(t)
	require.NoError(t, meter.RecordModelCall(ctx, session, client.ModelUsage{Key: "1", Model: "m", InputTokens: 1}))
	must(admin.GetUsage(ctx, nil))(t)
	must(runner.RecordSessionMessage(ctx, session, nil, client.RecordCreate{EventType: "assistant", Payload: "Done.", ReplyTo: 1}))(t)
	require.NoError(t, runner.ReportSessionProgress(ctx, session, client.Progress{SettledSeq: 1, SDKSessionID: "abc"}))
	must(admin.Raw.StreamSessionEvents(ctx, session, nil))(t)
	must(admin.PushSessionMessage(ctx, session, nil, client.SessionMessageCreate{Payload: "Thanks."}))(t)
	must(admin.ListSessionMessages(ctx, session, nil))(t)
	must(admin.SearchSessionMessages(ctx, &client.SearchSessionMessagesParams{Search: new("session_id = '" + session + "'")}))(t)

	s.Run(session, s.FakeRunner())
	must(admin.Raw.RunSession(ctx, session, client.RunInput{Messages: []client.RunMessage{{Role: "user", Content: "Go on."}}}))(t)
	must(admin.InterruptSession(ctx, session))(t)
	must(admin.ReloadSession(ctx, session, nil))(t)
	must(admin.GetCapabilities(ctx, session))(t)
	must(admin.GetMCPStatus(ctx, session))(t)
	must(admin.ListTasks(ctx, session))(t)
	must(admin.GetTaskOutput(ctx, session, "t1"))(t)
	must(admin.StopTask(ctx, session, "t1"))(t)
	must(admin.SetSessionModel(ctx, session, client.ModelChoice{Model: "other"}))(t)
	must(admin.GetWorkflowMetadata(ctx, session))(t)
	must(admin.SetSessionWorkflow(ctx, session, client.Workflow{GitURL: "https://example.com/flows.git"}))(t)
	must(admin.GetWorkflowMetadata(ctx, session))(t)

	must(admin.Raw.PutWorkspaceFileWithBody(ctx, session, "src/a.txt", "text/plain", strings.NewReader("a")))(t)
	must(admin.Raw.GetWorkspaceFile(ctx, session, "src/a.txt"))(t)
	must(admin.ListWorkspace(ctx, session, nil))(t)
	must(admin.DeleteWorkspaceFile(ctx, session, "src/a.txt"))(t)
	must(admin.Raw.StageFileWithBody(ctx, session, "src/a.txt", "text/plain", strings.NewReader("a")))(t)
	must(admin.Raw.GetStagedFile(ctx, session, "src/a.txt"))(t)
	must(admin.ListStagedFiles(ctx, session, nil))(t)
	require.NoError(t, admin.DeleteStagedFile(ctx, session, "src/a.txt"))
	must(admin.GetGitStatus(ctx, session, nil))(t)
	must(admin.GetGitBranches(ctx, session, nil))(t)
	must(admin.ConfigureGitRemote(ctx, session, client.GitRemoteRequest{RemoteURL: "https://example.com/shop.git"}))(t)
	must(admin.AddSessionRepo(ctx, session, client.Repo{URL: "https://example.com/docs.git"}))(t)
	must(admin.GetReposStatus(ctx, session))(t)
	must(admin.RemoveSessionRepo(ctx, session, "docs"))(t)

	must(admin.RenameSession(ctx, session, nil, client.SessionRename{Name: "post"}))(t)
	must(admin.CloneSession(ctx, session, client.SessionClone{}))(t)
	must(admin.SendFeedback(ctx, session, client.Feedback{MetaType: "thumbs_up"}))(t)
	must(admin.ExportSession(ctx, session, nil))(t)
	must(admin.GetSessionLogs(ctx, session))(t)
	must(admin.ListRunnerEvents(ctx, session))(t)
	require.NoError(t, controlPlane.RecordPodEvents(ctx, session, client.PodEvents{Events: []client.PodEvent{{Key: "1", CreatedAt: time.Now(), Type: "Normal"}}}))
	must(controlPlane.ReportRunnerExit(ctx, session, client.RunnerExit{RunnerID: registered.RunnerID, Reason: "Killed", Message: "It was killed."}))(t)

	s.hook(signedHook)
	asking := s.run(s.scratch())
	must(c.api(asking.api).ReviewToolCall(ctx, asking.id, shell("ls")))(t)
	must(admin.Approve(ctx, asking.askUnconfined(), client.Decision{}))(t)
	must(admin.Deny(ctx, asking.askUnconfined(), client.Decision{Message: "No."}))(t)
	must(admin.GetApproval(ctx, asking.askUnconfined()))(t)
	must(admin.ListApprovals(ctx, nil))(t)
	assert.NotEmpty(t, must(admin.ListNotifications(ctx, "shop", nil))(t).Items)

	must(admin.CreateScheduledSession(ctx, "shop", client.ScheduledSessionCreate{Name: "nightly", AgentID: "fixer", Schedule: rarely, Labels: labels}))(t)
	must(admin.UpdateScheduledSession(ctx, "shop", "nightly", nil, client.ScheduledSessionPatch{Timezone: new("Europe/Paris")}))(t)
	must(admin.SuspendScheduledSession(ctx, "shop", "nightly"))(t)
	must(admin.ResumeScheduledSession(ctx, "shop", "nightly"))(t)
	must(admin.TriggerScheduledSession(ctx, "shop", "nightly"))(t)
	must(admin.GetScheduledSession(ctx, "shop", "nightly"))(t)
	must(admin.ListScheduledSessions(ctx, "shop", nil))(t)
	must(admin.ListScheduleSessions(ctx, "shop", "nightly", nil))(t)
	must(admin.ListScheduleRuns(ctx, "shop", "nightly", nil))(t)
	require.NoError(t, admin.DeleteScheduledSession(ctx, "shop", "nightly"))

	fleet := gittest.New(t)
	fleet.Commit(gittest.Files{"kustomization.yaml": "resources: [fixer.yaml]", "fixer.yaml": "{kind: Agent, name: fixer, prompt: You fix.}"})
	must(admin.CreateApplication(ctx, client.ApplicationCreate{Name: "fleet", SourceRepoURL: "file://" + fleet.Dir, SourcePath: ".", DestinationProject: "shop"}))(t)
	must(admin.UpdateApplication(ctx, "fleet", nil, client.ApplicationPatch{Labels: labels}))(t)
	must(admin.RefreshApplication(ctx, "fleet"))(t)
	assert.NotEmpty(t, must(admin.GetApplicationStatus(ctx, "fleet"))(t).ResourceStatus)
	must(admin.SyncApplication(ctx, "fleet", client.SyncRequest{}))(t)
	must(admin.GetApplication(ctx, "fleet"))(t)
	must(admin.ListApplications(ctx, nil))(t)
	must(admin.ListApplicationSyncs(ctx, "fleet", nil))(t)
	require.NoError(t, admin.DeleteApplication(ctx, "fleet"))

	user := must(admin.CreateUser(ctx, client.UserCreate{Username: "bob", Name: "Bob", Labels: labels}))(t).ID
	must(admin.UpdateUser(ctx, user, nil, client.UserPatch{Email: new("bob@example.com")}))(t)
	must(admin.GetUser(ctx, user))(t)
	must(admin.ListUsers(ctx, nil))(t)

	role := must(admin.CreateRole(ctx, client.RoleCreate{Name: "team:starter", Permissions: wire.StringList{"agent:start"}}))(t).ID
	must(admin.UpdateRole(ctx, role, nil, client.RolePatch{Description: new("Starts agents.")}))(t)
	must(admin.GetRole(ctx, role))(t)
	must(admin.ListRoles(ctx, nil))(t)

	credential := must(admin.CreateCredential(ctx, client.CredentialCreate{Name: "forge", Provider: "github", Token: "secret"}))(t).ID
	must(admin.UpdateCredential(ctx, credential, nil, client.CredentialPatch{URL: new("https://git.example.com"), Labels: labels}))(t)
	must(admin.GetCredential(ctx, credential))(t)
	must(admin.CompareCredentialToken(ctx, credential, client.CredentialSecret{Token: "secret"}))(t)
	must(admin.ListCredentials(ctx, nil))(t)
	must(controlPlane.GetCredentialToken(ctx, credential, nil))(t)

	binding := must(admin.CreateRoleBinding(ctx, client.RoleBindingCreate{RoleID: role, Scope: "agent", AgentID: agent, UserID: "bob"}))(t).ID
	must(admin.CreateRoleBinding(ctx, client.RoleBindingCreate{RoleID: "credential:viewer", Scope: "credential", CredentialID: credential, SessionID: session}))(t)
	must(admin.UpdateRoleBinding(ctx, binding, nil, client.RoleBindingPatch{RoleID: new("agent:observer")}))(t)
	must(admin.GetRoleBinding(ctx, binding))(t)
	must(admin.ListRoleBindings(ctx, nil))(t)
	must(admin.ListProjectRoleBindings(ctx, "blog", nil))(t)
	must(admin.ListAgentRoleBindings(ctx, "blog", agent, nil))(t)
	must(admin.ListSessionRoleBindings(ctx, session, nil))(t)
	must(admin.ListCredentialRoleBindings(ctx, credential, nil))(t)
	must(admin.ListUserRoleBindings(ctx, user, nil))(t)
	must(admin.GetSessionCredentials(ctx, session))(t)
	must(admin.FinishOAuth(ctx, provider.agree(must(admin.GetOAuthURL(ctx, s.scratch(), "github"))(t).URL)))(t)

	token := must(admin.CreateAPIToken(ctx, client.APITokenCreate{Name: "nightly"}))(t).APIToken.ID
	must(admin.ListAPITokens(ctx, nil))(t)
	must(admin.SignIn(ctx, linkCode(t, admin)))(t)
	must(admin.ListAuditEvents(ctx, nil))(t)

	must(admin.StopSession(ctx, session))(t)
	must(controlPlane.UpdateSessionStatus(ctx, session, nil, client.SessionStatusPatch{Phase: new(client.Phase("Stopped")), ReconciledRepos: document}))(t)
	require.NoError(t, admin.DeleteAPIToken(ctx, token))
	require.NoError(t, admin.DeleteRoleBinding(ctx, binding))
	require.NoError(t, admin.DeleteCredential(ctx, credential))
	require.NoError(t, admin.DeleteRole(ctx, role))
	require.NoError(t, admin.DeleteUser(ctx, user))
	require.NoError(t, admin.DeleteSession(ctx, session))
	must(controlPlane.GetDeletedSession(ctx, session))(t)
	require.NoError(t, admin.DeleteInboxMessage(ctx, "blog", agent, note))
	require.NoError(t, admin.DeleteAgent(ctx, "blog", agent))
	require.NoError(t, admin.DeleteProjectSettings(ctx, settings))
	created := must(admin.GetProject(ctx, "blog"))(t).CreatedAt
	require.NoError(t, admin.DeleteProject(ctx, "blog"))
	must(controlPlane.GetDeletedProject(ctx, "blog", &client.GetDeletedProjectParams{CreatedAt: created.Format(time.RFC3339Nano)}))(t)

	for _, route := range schemaRoutes(t) {
		for status := range route.Operation.Responses.Map() {
			response := route.Operation.OperationID + " " + status
			assert.True(t, status == "default" || c.seen[response], "no call above gave %s", response)
		}
	}
}

func TestEveryOperationRefusesAsTheSchemaSays(t *testing.T) {
	s := newShop(t)
	c, nobody := newContract(t), s.Dial(s.URL, "not-a-token")
	for _, route := range schemaRoutes(t) {
		if public := route.Operation.Extensions["x-permission"].(map[string]any)["on"] == "public"; !public {
			res := s.open(nobody, route.Method+" "+pathParameter.ReplaceAllString(route.Path, "x"), "")
			assert.Equal(t, http.StatusUnauthorized, res.StatusCode, route.Operation.OperationID)
			c.check(res)
		}
	}
}

// contract holds responses to the schema, and remembers which it has seen.
type contract struct {
	t      *testing.T
	router *http.ServeMux
	routes map[string]*routers.Route // by the router's pattern
	seen   map[string]bool           // such as "getAgent 200"
}

func newContract(t *testing.T) contract {
	c := contract{t, http.NewServeMux(), map[string]*routers.Route{}, map[string]bool{}}
	for _, route := range schemaRoutes(t) {
		pattern := route.Method + " " + sdk.BasePath + route.Path
		c.router.Handle(pattern, http.NotFoundHandler())
		c.routes[pattern] = route
	}
	return c
}

type checkedCaller struct {
	contract
	caller *sdk.Client
}

// api returns the generated client, with each of its responses checked.
func (c contract) api(caller *sdk.Client) client.API {
	return client.API{Raw: must(client.NewClient(caller.BaseURL()+sdk.BasePath, client.WithHTTPClient(checkedCaller{c, caller})))(c.t)}
}

func (c checkedCaller) Do(req *http.Request) (*http.Response, error) {
	res, err := c.caller.Do(req)
	if err == nil {
		assert.NotNil(c.t, c.check(res).Operation.Responses.Status(res.StatusCode), "%s gave %s", req.URL.Path, res.Status)
	}
	return res, err
}

func (c contract) check(res *http.Response) *routers.Route {
	_, pattern := c.router.Handler(res.Request)
	route := c.routes[pattern]
	require.NotNil(c.t, route, "%s is not in the schema", res.Request.URL.Path)
	body := must(io.ReadAll(res.Body))(c.t)
	require.NoError(c.t, res.Body.Close())
	res.Body = io.NopCloser(bytes.NewReader(body))

	isStream := res.Header.Get("Content-Type") == "text/event-stream"
	if isStream {
		assert.Contains(c.t, route.Operation.Responses.Status(res.StatusCode).Value.Content, "text/event-stream", pattern)
	}
	assert.NoError(c.t, openapi3filter.ValidateResponse(c.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: res.Request, Route: route},
		Status:                 res.StatusCode, Header: res.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: isStream},
	}), pattern)
	status, _, _ := strings.Cut(res.Status, " ")
	c.seen[route.Operation.OperationID+" "+status] = true
	return route
}
