package apitest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	api "github.com/ambient-fleet/ambient/gen/runneroas"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

// FakeRunner returns a runner with no agent and no files, on the real one's generated server.
// Its answers repeat what it was asked, so that a test sees what came through the API server.
func (s *Server) FakeRunner() http.Handler {
	handler, err := api.NewServer(fakeRunner{}, fakeRunner{}, api.WithPathPrefix(sdk.BasePath))
	require.NoError(s.t, err)
	return handler
}

// Run makes an active session Running, with the handler on loopback as its runner.
func (s *Server) Run(sessionID string, runner http.Handler) (url, runnerID string) {
	server := httptest.NewServer(runner)
	s.t.Cleanup(server.Close)
	controlPlane := s.ControlPlane()
	registered, err := controlPlane.RegisterRunner(s.t.Context(), sessionID, client.RunnerCreate{URL: server.URL})
	require.NoError(s.t, err)
	_, err = controlPlane.UpdateSessionStatus(s.t.Context(), sessionID, nil, client.SessionStatusPatch{Phase: new(client.PhaseRunning)})
	require.NoError(s.t, err)
	return server.URL, registered.RunnerID
}

type fakeRunner struct{}

func (fakeRunner) NewError(_ context.Context, err error) *api.ErrorStatusCode {
	return &api.ErrorStatusCode{StatusCode: http.StatusInternalServerError, Response: api.Error{Kind: "Error", Reason: err.Error()}}
}

func (fakeRunner) StreamSessionEvents(_ context.Context, params api.StreamSessionEventsParams, w http.ResponseWriter) error {
	for _, event := range []agui.Event{
		{Type: agui.RunStarted, ThreadID: params.SessionID, RunID: "run", Metadata: agui.Metadata{Seq: params.Seq.Value}},
		{Type: agui.TextMessageStart, MessageID: "m", Role: "assistant"},
		{Type: agui.TextMessageContent, MessageID: "m", Delta: fmt.Sprint("answer to ", params.Seq.Value)},
		{Type: agui.TextMessageEnd, MessageID: "m"},
		{Type: agui.RunFinished, ThreadID: params.SessionID, RunID: "run"},
	} {
		data, _ := json.Marshal(event) // its fields always encode
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	return nil
}

func (fakeRunner) ListWorkspace(_ context.Context, params api.ListWorkspaceParams) (*api.WorkspaceListing, error) {
	return &api.WorkspaceListing{Items: []api.WorkspaceEntry{{Name: "a.txt", Path: params.Path.Value + "/a.txt", ModifiedAt: time.Now()}}}, nil
}

func (fakeRunner) GetWorkspaceFile(_ context.Context, params api.GetWorkspaceFileParams) (api.GetWorkspaceFileOK, error) {
	return api.GetWorkspaceFileOK{Data: strings.NewReader("bytes of " + params.Path)}, nil
}

func (fakeRunner) PutWorkspaceFile(_ context.Context, req api.PutWorkspaceFileReq, params api.PutWorkspaceFileParams) (*api.Done, error) {
	size, err := io.Copy(io.Discard, req.Data)
	return &api.Done{Message: fmt.Sprintf("wrote %d bytes to %s", size, params.Path)}, err
}

func (fakeRunner) DeleteWorkspaceFile(_ context.Context, params api.DeleteWorkspaceFileParams) (*api.Done, error) {
	return &api.Done{Message: "deleted " + params.Path}, nil
}

func (fakeRunner) GetGitStatus(context.Context, api.GetGitStatusParams) (*api.GitStatus, error) {
	one := api.NewOptInt(1)
	return &api.GitStatus{
		Initialized: true, HasChanges: true, Branch: api.NewOptString("main"), RemoteUrl: api.NewOptString(""), HasRemote: api.NewOptBool(false),
		FilesAdded: one, FilesRemoved: one, UncommittedFiles: one, TotalAdded: one, TotalRemoved: one,
	}, nil
}

func (fakeRunner) GetGitBranches(context.Context, api.GetGitBranchesParams) (*api.GitBranches, error) {
	return &api.GitBranches{Branches: []string{"main"}}, nil
}

func (fakeRunner) ConfigureGitRemote(_ context.Context, req *api.GitRemoteRequest, _ api.ConfigureGitRemoteParams) (*api.GitRemote, error) {
	return &api.GitRemote{Message: "configured " + req.Path.Value, Remote: req.RemoteUrl, Branch: req.Branch.Value}, nil
}

func (fakeRunner) GetReposStatus(context.Context, api.GetReposStatusParams) (*api.ReposStatus, error) {
	return &api.ReposStatus{Repos: []api.RepoStatus{{Name: "docs"}}}, nil
}

func (fakeRunner) GetCapabilities(_ context.Context, params api.GetCapabilitiesParams) (*api.Capabilities, error) {
	return &api.Capabilities{Framework: "fake", SessionID: params.SessionID}, nil
}

func (fakeRunner) GetMCPStatus(context.Context, api.GetMCPStatusParams) (*api.MCPStatus, error) {
	return &api.MCPStatus{Servers: []api.MCPServer{{Name: "tracker", Tools: []api.MCPTool{{Name: "search"}}}}, TotalCount: 1}, nil
}

func (fakeRunner) GetWorkflowMetadata(context.Context, api.GetWorkflowMetadataParams) (*api.WorkflowMetadata, error) {
	return &api.WorkflowMetadata{
		Commands: []api.WorkflowPart{{Name: "triage"}}, Agents: []api.WorkflowPart{{Name: "reviewer"}},
		Config: api.NewOptWorkflowPart(api.WorkflowPart{Name: "flow"}),
	}, nil
}

func (fakeRunner) ListTasks(_ context.Context, params api.ListTasksParams) (*api.Tasks, error) {
	return &api.Tasks{Tasks: []api.Task{{TaskID: "t1", SessionID: params.SessionID, Status: "running"}}, Total: 1}, nil
}

func (fakeRunner) GetTaskOutput(_ context.Context, params api.GetTaskOutputParams, w http.ResponseWriter) error {
	return json.NewEncoder(w).Encode(client.TaskOutput{TaskID: params.TaskID, Output: []string{"a line"}})
}

func (fakeRunner) StopTask(_ context.Context, params api.StopTaskParams) (*api.Done, error) {
	return &api.Done{Message: "stopped " + params.TaskID}, nil
}

func (fakeRunner) InterruptSession(context.Context, api.InterruptSessionParams) (*api.Done, error) {
	return &api.Done{Message: "interrupted"}, nil
}

func (fakeRunner) ReloadSession(context.Context, api.ReloadSessionParams) (*api.Done, error) {
	return &api.Done{Message: "reloaded"}, nil
}

func (fakeRunner) GetSessionLogs(context.Context, api.GetSessionLogsParams) (*api.SessionLog, error) {
	return &api.SessionLog{Log: "live log\n"}, nil
}
