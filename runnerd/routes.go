package runnerd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"reflect"
	"sync"
	"syscall"

	"github.com/ambient-fleet/ambient/gen/runneroas"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/live"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/tail"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
	"github.com/ambient-fleet/ambient/sdk"
)

// routes answers the operations that the schema marks x-runner. The API server has authorized them.
type routes struct {
	provisioner

	secrets *redact.Secrets
	log     *tail.Buffer
	hub     *live.Hub
	loop    *turnLoop

	reloading sync.Mutex
}

func refusal(status int, format string, args ...any) error {
	return &sdk.Error{Status: status, Reason: fmt.Sprintf(format, args...)}
}

// NewError gives each failure its status. The API server passes on the reason.
func (r *routes) NewError(_ context.Context, err error) *runneroas.ErrorStatusCode {
	_, invalid := errors.AsType[workspace.InvalidError](err)
	_, unusable := errors.AsType[*runnerspec.Failure](err)
	status := http.StatusInternalServerError
	switch {
	case invalid, unusable:
		status = http.StatusBadRequest
	case sdk.Status(err) != 0:
		status = sdk.Status(err)
	case errors.Is(err, fs.ErrNotExist):
		status = http.StatusNotFound
	case errors.Is(err, errBusy):
		status = http.StatusConflict
	case errors.Is(err, workspace.ErrTooLarge), errors.Is(err, syscall.ENOSPC):
		status = http.StatusRequestEntityTooLarge
	}
	return &runneroas.ErrorStatusCode{StatusCode: status, Response: runneroas.Error{Kind: "Error", Reason: r.secrets.Hide(err.Error())}}
}

func (r *routes) StreamSessionEvents(ctx context.Context, params runneroas.StreamSessionEventsParams, w http.ResponseWriter) error {
	if err := r.hub.Serve(ctx, w, params.Seq.Value, params.Follow.Value); err != nil {
		return refusal(http.StatusNotFound, "%v: read the replies to message %d from the record", err, params.Seq.Value)
	}
	return nil
}

func (r *routes) GetSessionLogs(context.Context, runneroas.GetSessionLogsParams) (*runneroas.SessionLog, error) {
	return &runneroas.SessionLog{Log: r.log.String()}, nil
}

func (r *routes) ReloadSession(ctx context.Context, params runneroas.ReloadSessionParams) (*runneroas.Done, error) {
	r.reloading.Lock()
	defer r.reloading.Unlock()
	if params.FilesOnly.Value {
		return &runneroas.Done{Message: "The workspace has the staged files."}, r.copyStagedFiles(ctx)
	}
	session, err := r.api.session(ctx)
	if err != nil {
		return nil, err
	}
	now, err := r.loop.state(ctx)
	if err != nil {
		return nil, err
	}
	wanted := r.agentConfig(session)
	if wanted.Workflow, err = r.loadWorkflow(ctx, session.WorkflowID); err != nil {
		return nil, err
	}
	// A refusal comes before any repo is moved, since the API server then puts the setting back.
	if (now.inTurn || now.tasks > 0) && !reflect.DeepEqual(wanted, now.setup.agent) {
		return nil, errBusy
	}
	session.RepoURL = now.setup.repoURL // a clone would take the workspace from under the agent
	next, err := r.provision(ctx, session)
	if err != nil {
		return nil, err
	}
	return &runneroas.Done{Message: "The session uses its stored settings."}, r.loop.use(ctx, next)
}
