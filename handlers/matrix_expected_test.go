package handlers_test

import "net/http"

// What each role may do, as the specification has it. Nothing here comes from the policy.

const (
	mayAlways = " whoami getVersion getAuthConfig finishOAuth signIn "
	mayAsUser = mayAlways + " reviewAccess listRoles getRole createProject createCredential createAPIToken createSignInLink "

	mayReadProject    = " getProject listProjects getProjectHome "
	mayReadAgent      = " getAgent listAgents getScheduledSession listScheduledSessions listScheduleRuns "
	mayReadSession    = mayReadState + " listSessionMessages searchSessionMessages streamSessionEvents exportSession getSessionLogs listTasks getTaskOutput " + mayReadApprovals
	mayReadSessions   = mayReadSession + " listAgentSessions getAgentResult listScheduleSessions "
	mayReadApprovals  = " getApproval listApprovals "
	mayReadCredential = " getCredential listCredentials "
	mayReadUser       = " getUser listUsers "
	mayReadBindings   = " getRoleBinding listRoleBindings listProjectRoleBindings listAgentRoleBindings listSessionRoleBindings "
	mayReadEveryGrant = mayReadBindings + " listUserRoleBindings listCredentialRoleBindings "

	mayChangeAgent = " updateAgent annotateAgent updateScheduledSession suspendScheduledSession resumeScheduledSession "
	mayReadGitOps  = " getApplication listApplications getApplicationStatus listApplicationSyncs "
	mayOwnGitOps   = mayReadGitOps + " createApplication updateApplication deleteApplication syncApplication refreshApplication "

	// Reading a session's files follows reading it. Writing them and steering its agent follow messaging it.
	mayReadState = ` getSession listSessions listWorkspace getWorkspaceFile listStagedFiles getStagedFile getGitStatus getGitBranches
		getReposStatus getCapabilities getMCPStatus getWorkflowMetadata listRunnerEvents getUsage `
	mayMessage = ` pushSessionMessage runSession sendFeedback interruptSession stopTask reloadSession setSessionModel setSessionWorkflow
		putWorkspaceFile deleteWorkspaceFile stageFile deleteStagedFile configureGitRemote addSessionRepo removeSessionRepo approve deny `

	maySteer   = mayMessage + " startSession stopSession "
	mayAsPeer  = mayReadProject + " annotateProject delegateToAgent sendInboxMessage "
	mayOperate = mayReadAgent + mayReadSessions + maySteer + mayChangeAgent +
		" startAgent triggerScheduledSession delegateToAgent previewAgentStart sendInboxMessage listInboxMessages "
	mayEdit = mayReadProject + mayOperate + " createAgent createScheduledSession createSession cloneSession "
	mayOwn  = mayEdit + mayReadBindings + mayOwnGitOps + ` updateProject annotateProject deleteProject deleteAgent deleteScheduledSession getOAuthURL
		updateSession renameSession updateSessionStatus deleteSession getSessionCredentials updateInboxMessage deleteInboxMessage
		getProjectSettings listProjectSettings createProjectSettings updateProjectSettings deleteProjectSettings
		createRoleBinding updateRoleBinding deleteRoleBinding deleteRoleBinding/use listAuditEvents listNotifications `
	mayOwnCredential = mayReadCredential + ` updateCredential compareCredentialToken deleteCredential listCredentialRoleBindings
		createRoleBinding/share deleteRoleBinding/use `
)

// matrixRow is a role, the scope at which it is tried, and what it allows within that scope.
type matrixRow struct{ role, scope, may string }

const (
	noRole    = "no role"
	goneSince = "2026-01-01T00:00:00Z" // when the deleted project was created
)

var matrixRows = []matrixRow{
	{noRole, "global", mayAsUser},
	{"platform:admin", "global", mayAsUser + mayOwn + mayOwnCredential + mayReadUser + mayReadEveryGrant +
		"createUser updateUser deleteUser createRole updateRole deleteRole listAPITokens deleteAPIToken"},
	{"platform:viewer", "global", mayAsUser + mayReadProject + mayReadAgent + mayReadSessions + mayReadCredential + mayReadUser + mayReadEveryGrant + mayReadGitOps},
	{"gitops:admin", "global", mayAsUser + mayOwnGitOps},
	{"gitops:viewer", "global", mayAsUser + mayReadGitOps},
	{"project:owner", "project", mayAsUser + mayOwn},
	{"project:editor", "project", mayAsUser + mayEdit},
	{"project:viewer", "project", mayAsUser + mayReadProject + mayReadAgent + mayReadSessions},
	{"agent:operator", "agent", mayAsUser + mayOperate},
	{"agent:editor", "agent", mayAsUser + mayReadAgent + mayChangeAgent},
	{"agent:observer", "agent", mayAsUser + mayReadAgent + mayReadSessions},
	{"credential:owner", "credential", mayAsUser + mayOwnCredential},
	{"credential:viewer", "credential", mayAsUser + mayReadCredential},
	{"session:assignee", "session", mayAsUser + mayReadSession + maySteer},
	{"agent:runner", "session", mayAlways + mayAsPeer + mayReadAgent + mayReadSession +
		"listAgentSessions annotateAgent listInboxMessages recordSessionMessage reportSessionProgress reviewToolCall"},
	{"session:gateway", "session", mayAlways + "recordModelCall reviewModelCall"},
	{"credential:token-reader", "session", mayAlways + "getCredentialToken reviewToolCall"}, // a sidecar, which has session:sidecar too
	{"platform:control-plane", "global", mayAlways + mayReadProject + mayReadState +
		"updateSessionStatus registerRunner reportRunnerExit issueRunnerToken getDeletedSession getSessionCredentials getCredentialToken " +
		"recordPodEvents getDeletedProject getProjectSettings listProjectSettings"},
}

// matrixProbe is one request. Words in angle brackets stand for the objects that it is aimed at.
type matrixProbe struct {
	operation string // with a suffix after a slash, if there are several ways to call it
	route     string
	body      string
	shows     string // what a list's answer holds if the caller may see the object
	rpc       string
	request   string
}

const (
	probedAgent    = "/projects/<project>/agents/<agent>"
	probedSchedule = "/projects/<project>/scheduled-sessions/<schedule>"
	probedSession  = "/sessions/<session>"
	wholePage      = `{"size":500}`
)

// matrixAdmitted are the failures that only a caller who was let in gets: the agent is at work, the state is made up,
// and the call was approved.
var matrixAdmitted = map[string]int{
	"delegateToAgent": http.StatusConflict, "triggerScheduledSession": http.StatusConflict, "finishOAuth": http.StatusBadRequest,
	"deny": http.StatusConflict, "signIn": http.StatusUnauthorized,
}

// matrixProbes are in an order in which each can succeed after those before it.
var matrixProbes = []matrixProbe{
	{operation: "whoami", route: "GET /whoami"},
	{operation: "getVersion", route: "GET /version"},
	{operation: "getAuthConfig", route: "GET /auth/config"},
	{operation: "createSignInLink", route: "POST /auth/links"},
	{operation: "signIn", route: "POST /auth/sign_in", body: `{"code":"made-up"}`},
	{operation: "reviewAccess", route: "GET /access_review?permission=project:read&project_id=<project>"},
	{operation: "listAuditEvents", route: "GET /audit_events?project_id=<project>", shows: "<agent>"},
	{operation: "listAPITokens", route: "GET /api_tokens?search=id='<token>'", shows: "<token>"},
	{operation: "createAPIToken", route: "POST /api_tokens", body: `{"name":"<new>"}`},
	{operation: "deleteAPIToken", route: "DELETE /api_tokens/<token>"},

	{operation: "listRoles", route: "GET /roles?search=id='<role>'", shows: "<role>"},
	{operation: "getRole", route: "GET /roles/<role>"},
	{operation: "createRole", route: "POST /roles", body: `{"name":"<new>"}`},
	{operation: "updateRole", route: "PATCH /roles/<role>", body: `{"description":"x"}`},
	{operation: "deleteRole", route: "DELETE /roles/<role>"},

	{"listProjects", "GET /projects?search=name='<project>'", "", `"<project>"`, "ListProjects", wholePage},
	{"getProject", "GET /projects/<project>", "", "", "GetProject", `{"id":"<project>"}`},
	{"createProject", "POST /projects", `{"name":"<new>"}`, "", "CreateProject", `{"name":"<new>"}`},
	{"updateProject", "PATCH /projects/<project>", `{"description":"x"}`, "", "UpdateProject", `{"id":"<project>","description":"x"}`},
	{operation: "annotateProject", route: "POST /projects/<project>/annotations", body: `{"changes":{"k":"v"}}`},
	{operation: "getProjectHome", route: "GET /projects/<project>/home"},

	{"listProjectSettings", "GET /project_settings?search=id='<settings>'", "", "<settings>", "ListProjectSettings", wholePage},
	{"getProjectSettings", "GET /project_settings/<settings>", "", "", "GetProjectSettings", `{"id":"<settings>"}`},
	{"updateProjectSettings", "PATCH /project_settings/<settings>", `{}`, "", "UpdateProjectSettings", `{"id":"<settings>"}`},
	{"deleteProjectSettings", "DELETE /project_settings/<settings>", "", "", "DeleteProjectSettings", `{"id":"<settings>"}`},
	{"createProjectSettings", "POST /project_settings", `{"project_id":"<project>"}`, "", "CreateProjectSettings", `{"project_id":"<project>"}`},

	{operation: "listAgents", route: "GET /projects/<project>/agents", shows: "<agent>"},
	{operation: "getAgent", route: "GET " + probedAgent},
	{operation: "createAgent", route: "POST /projects/<project>/agents", body: `{"name":"<new>"}`},
	{operation: "updateAgent", route: "PATCH " + probedAgent, body: `{"prompt":"x"}`},
	{operation: "previewAgentStart", route: "GET " + probedAgent + "/start"},
	{operation: "startAgent", route: "POST " + probedAgent + "/start", body: `{}`},
	{operation: "annotateAgent", route: "POST " + probedAgent + "/annotations", body: `{"changes":{"k":"v"}}`},
	{operation: "delegateToAgent", route: "POST " + probedAgent + "/delegate", body: `{"prompt":"x"}`},
	{operation: "getAgentResult", route: "GET " + probedAgent + "/result", shows: "<session>"},
	{operation: "listAgentSessions", route: "GET " + probedAgent + "/sessions", shows: "<session>"},
	{operation: "listInboxMessages", route: "GET " + probedAgent + "/inbox", shows: "<mail>"},
	{operation: "sendInboxMessage", route: "POST " + probedAgent + "/inbox", body: `{"body":"x"}`},
	{operation: "updateInboxMessage", route: "PATCH " + probedAgent + "/inbox/<mail>", body: `{"read":true}`},
	{operation: "deleteInboxMessage", route: "DELETE " + probedAgent + "/inbox/<mail>"},

	{operation: "listScheduledSessions", route: "GET /projects/<project>/scheduled-sessions", shows: "<schedule>"},
	{operation: "getScheduledSession", route: "GET " + probedSchedule},
	{operation: "createScheduledSession", route: "POST /projects/<project>/scheduled-sessions", body: `{"name":"<new>","schedule":"` + rarely + `"}`},
	{operation: "updateScheduledSession", route: "PATCH " + probedSchedule, body: `{"description":"x"}`},
	{operation: "suspendScheduledSession", route: "POST " + probedSchedule + "/suspend"},
	{operation: "resumeScheduledSession", route: "POST " + probedSchedule + "/resume"},
	{operation: "triggerScheduledSession", route: "POST " + probedSchedule + "/trigger"},
	{operation: "listScheduleSessions", route: "GET " + probedSchedule + "/runs"},
	{operation: "listScheduleRuns", route: "GET " + probedSchedule + "/history"},
	{operation: "deleteScheduledSession", route: "DELETE " + probedSchedule},

	{operation: "listApplications", route: "GET /applications?search=id='<application>'", shows: "<application>"},
	{operation: "getApplication", route: "GET /applications/<application>"},
	{operation: "createApplication", route: "POST /applications", body: applicationOn("<new>", "<project>")},
	{operation: "updateApplication", route: "PATCH /applications/<application>", body: `{"auto_prune":false}`},
	{operation: "refreshApplication", route: "POST /applications/<application>/refresh"},
	{operation: "syncApplication", route: "POST /applications/<application>/sync"},
	{operation: "getApplicationStatus", route: "GET /applications/<application>/status"},
	{operation: "listApplicationSyncs", route: "GET /applications/<application>/syncs"},
	{operation: "deleteApplication", route: "DELETE /applications/<application>"},

	{"listSessions", "GET /sessions?project_id=<project>", "", "<session>", "ListSessions", wholePage},
	{"getSession", "GET " + probedSession, "", "", "GetSession", `{"id":"<session>"}`},
	{"createSession", "POST /sessions", `{"name":"x","project_id":"<project>"}`, "", "CreateSession", `{"name":"x","project_id":"<project>"}`},
	{"updateSession", "PATCH " + probedSession, `{"name":"x"}`, "", "UpdateSession", `{"id":"<session>","name":"x"}`},
	{"updateSessionStatus", "PATCH " + probedSession + "/status", `{"sdk_session_id":"x"}`, "", "UpdateSessionStatus", `{"id":"<session>","sdk_session_id":"x"}`},
	{"pushSessionMessage", "POST " + probedSession + "/messages", `{"payload":"x"}`, "", "PushSessionMessage", `{"session_id":"<session>","payload":"x"}`},
	{
		"recordSessionMessage", "POST " + probedSession + "/record", `{"event_type":"assistant","payload":"x"}`, "",
		"PushSessionMessage", `{"session_id":"<session>","event_type":"assistant","payload":"x"}`,
	},
	{operation: "reportSessionProgress", route: "PATCH " + probedSession + "/progress", body: `{}`},
	{operation: "listSessionMessages", route: "GET " + probedSession + "/messages", shows: "<session>"},
	{operation: "searchSessionMessages", route: "GET /session_messages?search=session_id='<session>'", shows: "<session>"},
	{operation: "streamSessionEvents", route: "GET " + probedSession + "/events"},
	{operation: "getSessionCredentials", route: "GET " + probedSession + "/credentials", shows: "<credential>"},
	{operation: "recordModelCall", route: "POST " + probedSession + "/model_calls", body: `{"key":"1","model":"x"}`},
	{operation: "reviewModelCall", route: "POST " + probedSession + "/model_calls/review", body: `{"model":"x"}`},
	{operation: "getUsage", route: "GET /usage?by=session", shows: "<session>"},
	{operation: "listNotifications", route: "GET /projects/<project>/notifications"},
	{operation: "reviewToolCall", route: "POST " + probedSession + "/tool_calls", body: `{"key":"1","name":"Read","input":"{}"}`},
	{operation: "listApprovals", route: "GET /approvals?search=id='<approval>'", shows: "<approval>"},
	{operation: "getApproval", route: "GET /approvals/<approval>"},
	{operation: "approve", route: "POST /approvals/<approval>/approve"},
	{operation: "deny", route: "POST /approvals/<approval>/deny"},
	{operation: "getOAuthURL", route: "GET " + probedSession + "/oauth/github/url"},
	{operation: "finishOAuth", route: "GET /oauth/callback?state=x"},
	{operation: "getDeletedProject", route: "GET /deleted_projects/gone?created_at=" + goneSince},
	{operation: "recordPodEvents", route: "POST " + probedSession + "/runner/events", body: `{"events":[]}`},
	{operation: "getDeletedSession", route: "GET /deleted_sessions/<gone>"},

	{operation: "runSession", route: "POST " + probedSession + "/run", body: `{"messages":[{"role":"user","content":"x"}]}`},
	{operation: "interruptSession", route: "POST " + probedSession + "/interrupt"},
	{operation: "reloadSession", route: "POST " + probedSession + "/reload"},
	{operation: "getCapabilities", route: "GET " + probedSession + "/capabilities"},
	{operation: "getMCPStatus", route: "GET " + probedSession + "/mcp/status"},
	{operation: "listTasks", route: "GET " + probedSession + "/tasks"},
	{operation: "getTaskOutput", route: "GET " + probedSession + "/tasks/t1/output"},
	{operation: "stopTask", route: "POST " + probedSession + "/tasks/t1/stop"},
	{operation: "setSessionModel", route: "POST " + probedSession + "/model", body: `{"model":"x"}`},
	{operation: "setSessionWorkflow", route: "POST " + probedSession + "/workflow", body: `{"git_url":"https://example.com/flows.git"}`},
	{operation: "getWorkflowMetadata", route: "GET " + probedSession + "/workflow/metadata"},
	{operation: "renameSession", route: "PATCH " + probedSession + "/displayname", body: `{"name":"x"}`},
	{operation: "cloneSession", route: "POST " + probedSession + "/clone"},
	{operation: "sendFeedback", route: "POST " + probedSession + "/feedback", body: `{"metaType":"thumbs_up"}`},
	{operation: "exportSession", route: "GET " + probedSession + "/export"},
	{operation: "getSessionLogs", route: "GET " + probedSession + "/logs"},
	{operation: "listRunnerEvents", route: "GET " + probedSession + "/pod-events"},

	{operation: "listWorkspace", route: "GET " + probedSession + "/workspace"},
	{operation: "getWorkspaceFile", route: "GET " + probedSession + "/workspace/src/a.txt"},
	{operation: "putWorkspaceFile", route: "PUT " + probedSession + "/workspace/src/a.txt", body: `x`},
	{operation: "deleteWorkspaceFile", route: "DELETE " + probedSession + "/workspace/src/a.txt"},
	{operation: "listStagedFiles", route: "GET " + probedSession + "/files", shows: "src/a.txt"},
	{operation: "getStagedFile", route: "GET " + probedSession + "/files/src/a.txt"},
	{operation: "stageFile", route: "PUT " + probedSession + "/files/src/a.txt", body: `x`},
	{operation: "deleteStagedFile", route: "DELETE " + probedSession + "/files/src/a.txt"},
	{operation: "getGitStatus", route: "GET " + probedSession + "/git/status"},
	{operation: "getGitBranches", route: "GET " + probedSession + "/git/branches"},
	{operation: "configureGitRemote", route: "POST " + probedSession + "/git/configure-remote", body: `{"remoteUrl":"https://example.com/x.git"}`},
	{operation: "getReposStatus", route: "GET " + probedSession + "/repos/status"},
	{operation: "addSessionRepo", route: "POST " + probedSession + "/repos", body: `{"url":"https://example.com/x.git"}`},
	{operation: "removeSessionRepo", route: "DELETE " + probedSession + "/repos/docs"},

	{operation: "listCredentials", route: "GET /credentials?search=id='<credential>'", shows: "<credential>"},
	{operation: "getCredential", route: "GET /credentials/<credential>"},
	{operation: "getCredentialToken", route: "GET /credentials/<credential>/token", shows: "secret-"},
	{operation: "createCredential", route: "POST /credentials", body: `{"name":"<new>","provider":"github"}`},
	{operation: "compareCredentialToken", route: "POST /credentials/<credential>/compare", body: `{"token":"x"}`},
	{operation: "updateCredential", route: "PATCH /credentials/<credential>", body: `{"description":"x"}`},

	{operation: "listRoleBindings", route: "GET /role_bindings?search=id='<binding>'", shows: "<binding>"},
	{operation: "listProjectRoleBindings", route: "GET /projects/<project>/role_bindings", shows: "<use>"},
	{operation: "listAgentRoleBindings", route: "GET " + probedAgent + "/role_bindings", shows: "<binding>"},
	{operation: "listSessionRoleBindings", route: "GET " + probedSession + "/role_bindings"},
	{operation: "listCredentialRoleBindings", route: "GET /credentials/<credential>/role_bindings", shows: "<use>"},
	{operation: "listUserRoleBindings", route: "GET /users/<user>/role_bindings", shows: "<binding>"},
	{operation: "getRoleBinding", route: "GET /role_bindings/<binding>"},
	{operation: "createRoleBinding", route: "POST /role_bindings", body: roleOn("<new>", "agent:observer", "agent", "<agent>")},
	{operation: "createRoleBinding/share", route: "POST /role_bindings", body: roleOn("<new>", "credential:viewer", "credential", "<credential>")},
	{operation: "updateRoleBinding", route: "PATCH /role_bindings/<binding>", body: `{"role_id":"agent:editor"}`},
	{operation: "deleteRoleBinding", route: "DELETE /role_bindings/<binding>"},
	{operation: "deleteRoleBinding/use", route: "DELETE /role_bindings/<use>"},

	{"listUsers", "GET /users?search=id='<user>'", "", "<user>", "ListUsers", wholePage},
	{"getUser", "GET /users/<user>", "", "", "GetUser", `{"id":"<user>"}`},
	{"createUser", "POST /users", `{"username":"<new>","name":"x"}`, "", "CreateUser", `{"username":"<new>","name":"x"}`},
	{"updateUser", "PATCH /users/<user>", `{"name":"x"}`, "", "UpdateUser", `{"id":"<user>","name":"x"}`},
	{"deleteUser", "DELETE /users/<user>", "", "", "DeleteUser", `{"id":"<user>"}`},

	{operation: "issueRunnerToken", route: "POST " + probedSession + "/runner/token", body: `{"runner_id":"<runner>"}`},
	{operation: "registerRunner", route: "PUT " + probedSession + "/runner", body: `{"url":"<socket>"}`},
	{operation: "reportRunnerExit", route: "POST " + probedSession + "/runner/exit", body: `{"runner_id":"<runner>","reason":"X","message":"x"}`},
	{operation: "startSession", route: "POST " + probedSession + "/start"},
	{operation: "stopSession", route: "POST " + probedSession + "/stop"},
	{operation: "deleteCredential", route: "DELETE /credentials/<credential>"},
	{"deleteSession", "DELETE " + probedSession, "", "", "DeleteSession", `{"id":"<session>"}`},
	{operation: "deleteAgent", route: "DELETE " + probedAgent},
	{"deleteProject", "DELETE /projects/<project>", "", "", "DeleteProject", `{"id":"<project>"}`},
}

// matrixWatches each show what their list shows. The route is a request that causes an event.
var matrixWatches = []matrixProbe{
	{"listProjects", "PATCH /projects/<project>", `{}`, `"<project>"`, "WatchProjects", `{}`},
	{"listProjectSettings", "PATCH /project_settings/<settings>", `{}`, "<settings>", "WatchProjectSettings", `{}`},
	{"listSessions", "PATCH " + probedSession, `{}`, "<session>", "WatchSessions", `{}`},
	{"listUsers", "PATCH /users/<user>", `{}`, "<user>", "WatchUsers", `{}`},
	{"listInboxMessages", "POST " + probedAgent + "/inbox", `{"body":"x"}`, "<agent>", "WatchInboxMessages", `{"agent_id":"<agent>"}`},
	{"listSessionMessages", "POST " + probedSession + "/messages", `{"payload":"x"}`, "<session>", "WatchSessionMessages", `{"session_id":"<session>"}`},
}
