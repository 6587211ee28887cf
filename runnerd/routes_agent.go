package runnerd

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/ambient-fleet/ambient/gen/runneroas"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/runnerd/workflow"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
)

func (r *routes) InterruptSession(ctx context.Context, _ runneroas.InterruptSessionParams) (*runneroas.Done, error) {
	now, err := r.loop.state(ctx)
	if err != nil || !now.inTurn {
		return &runneroas.Done{Message: "No turn was running."}, err
	}
	return &runneroas.Done{Message: "The turn was interrupted."}, now.bridge.Interrupt(ctx)
}

func (r *routes) GetCapabilities(ctx context.Context, params runneroas.GetCapabilitiesParams) (*runneroas.Capabilities, error) {
	now, err := r.loop.state(ctx)
	return &runneroas.Capabilities{
		Framework: "claude-code", Model: now.setup.agent.Model.Name, SessionID: params.SessionID,
		AgentFeatures:    []string{"agentic_chat", "backend_tool_rendering", "thinking", "interrupt", "background_tasks"},
		PlatformFeatures: []string{"workspace", "files", "repos", "workflows", "model_switch", "feedback"},
		FileSystem:       true, Mcp: true, SessionPersistence: true,
	}, err
}

func (r *routes) GetMCPStatus(ctx context.Context, _ runneroas.GetMCPStatusParams) (*runneroas.MCPStatus, error) {
	now, err := r.loop.state(ctx)
	if err != nil {
		return nil, err
	}
	servers, err := now.bridge.MCPServers(ctx)
	status := &runneroas.MCPStatus{TotalCount: len(servers)}
	for _, server := range servers {
		shown := runneroas.MCPServer{Name: server.Name, DisplayName: server.Name, Status: server.Status, Version: server.Version}
		for _, tool := range server.Tools {
			shown.Tools = append(shown.Tools, runneroas.MCPTool{Name: tool.Name, Annotations: tool.Annotations})
		}
		status.Servers = append(status.Servers, shown)
	}
	return status, err
}

func (r *routes) GetWorkflowMetadata(ctx context.Context, _ runneroas.GetWorkflowMetadataParams) (*runneroas.WorkflowMetadata, error) {
	now, err := r.loop.state(ctx)
	show := func(parts []workflow.Part) (shown []runneroas.WorkflowPart) {
		for _, part := range parts {
			shown = append(shown, runneroas.WorkflowPart{Name: part.Name, Description: part.Description})
		}
		return shown
	}
	loaded := now.setup.agent.Workflow
	return &runneroas.WorkflowMetadata{
		Workflow: runneroas.NilActiveWorkflow{Null: true}, // the API server knows which it is
		Commands: show(loaded.Commands), Agents: show(loaded.Agents),
		Config: runneroas.NewOptWorkflowPart(runneroas.WorkflowPart{Name: loaded.Name, Description: loaded.Description}),
	}, err
}

func (r *routes) ListTasks(ctx context.Context, params runneroas.ListTasksParams) (*runneroas.Tasks, error) {
	now, err := r.loop.state(ctx)
	if err != nil {
		return nil, err
	}
	list := new(runneroas.Tasks)
	for _, task := range now.bridge.Tasks() {
		list.Total++
		list.Tasks = append(list.Tasks, runneroas.Task{
			TaskID: task.ID, Description: r.secrets.Hide(task.Description), TaskType: task.Type, SessionID: params.SessionID, Status: task.Status,
		})
	}
	return list, nil
}

func (r *routes) findTask(ctx context.Context, id string) (agent.Bridge, agent.Task, error) {
	now, err := r.loop.state(ctx)
	if err != nil {
		return nil, agent.Task{}, err
	}
	tasks := now.bridge.Tasks()
	i := slices.IndexFunc(tasks, func(task agent.Task) bool { return task.ID == id })
	if i < 0 {
		return nil, agent.Task{}, refusal(http.StatusNotFound, "the agent has no task %.64q: see acpctl session tasks", id)
	}
	return now.bridge, tasks[i], nil
}

func (r *routes) StopTask(ctx context.Context, params runneroas.StopTaskParams) (*runneroas.Done, error) {
	bridge, task, err := r.findTask(ctx, params.TaskID)
	if err != nil {
		return nil, err
	} else if task.Status != agent.TaskRunning {
		return nil, refusal(http.StatusConflict, "the task has ended already, as %s", task.Status)
	}
	return &runneroas.Done{Message: "The task was stopped."}, bridge.StopTask(ctx, task.ID)
}

func (r *routes) GetTaskOutput(ctx context.Context, params runneroas.GetTaskOutputParams, w http.ResponseWriter) error {
	bridge, task, err := r.findTask(ctx, params.TaskID)
	if err != nil {
		return err
	}
	path, err := bridge.TaskOutput(task.ID)
	if err != nil {
		return err
	}
	data, err := r.readState(path, runnerspec.MaxTaskOutput+1)
	if len(data) > runnerspec.MaxTaskOutput || errors.Is(err, workspace.ErrTooLarge) {
		return refusal(http.StatusRequestEntityTooLarge, "the task's output is over the limit of 10 MB: ask the agent for the part that you need")
	} else if err != nil {
		return err
	}
	return writeTaskOutput(w, task.ID, r.secrets.Hide(strings.ToValidUTF8(string(data), "\uFFFD")))
}

// writeTaskOutput streams a TaskOutput, since a slice of short lines takes up to 16 times their size.
func writeTaskOutput(w http.ResponseWriter, taskID, output string) error {
	w.Header().Set("Content-Type", "application/json")
	encoder := jx.NewStreamingEncoder(w, 32<<10)
	encoder.Obj(func(e *jx.Encoder) {
		e.FieldStart("task_id")
		e.Str(taskID)
		e.FieldStart("output")
		e.Arr(func(e *jx.Encoder) {
			for line := range strings.Lines(output) {
				e.Str(strings.TrimSuffix(line, "\n"))
			}
		})
	})
	return encoder.Close()
}

// readState reads a file of the agent's own. A subagent's output is a link, which must stay among those.
func (r *routes) readState(path string, limit int64) ([]byte, error) {
	state, stateErr := filepath.EvalSymlinks(r.config.StateDir)
	path, err := filepath.EvalSymlinks(path)
	if err := errors.Join(stateErr, err); err != nil {
		return nil, err
	}
	file, err := workspace.Workspace{Dir: state}.Open(strings.TrimPrefix(path, state+"/"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}
