// Package agent is what the runner knows of a coding agent. A bridge implements it for one program.
package agent

import (
	"context"
	"encoding/json"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// Bridge is a running agent with one conversation, which outlives its process.
type Bridge interface {
	// ConversationID is the agent's own name for the conversation.
	ConversationID() string
	// Holds reports whether the conversation already has the input with this id.
	Holds(inputID string) (bool, error)
	// Send gives the agent text to answer, without waiting for it to be read.
	Send(input Input)
	// Events tells what the agent does. Nothing of use follows a Failed.
	Events() <-chan Event
	// Interrupt ends the turn, if one runs. Like the others that take a context, it needs Events to be read meanwhile.
	Interrupt(ctx context.Context) error
	// MCPServers describes the servers whose tools the agent has.
	MCPServers(ctx context.Context) ([]MCPServer, error)
	// Tasks lists the background tasks, oldest first.
	Tasks() []Task
	// StopTask stops one of them.
	StopTask(ctx context.Context, id string) error
	// TaskOutput returns the file with a task's output.
	TaskOutput(id string) (path string, err error)
	// Close stops the agent and waits for it.
	Close()
}

// Gate decides on each of an agent's tool calls, its subagents' too. It may take as long as a person does.
type Gate interface {
	Review(ctx context.Context, tool string, input json.RawMessage) Verdict
}

// Verdict is a Gate's decision.
type Verdict struct {
	Allowed bool
	Message string            // why not
	Answers map[string]string // to the agent's questions
}

// Input is a message for the agent. It is never read as a command.
type Input struct {
	ID   string // a UUID
	Text string
}

// Task is a command or a subagent that runs in the background.
type Task struct{ ID, Type, Description, Status string }

// TaskRunning is the Status of a task that has not ended.
const TaskRunning = "running"

// MCPServer is a source of tools.
type MCPServer struct {
	Name, Status, Version string
	Tools                 []MCPTool
}

// MCPTool is one of them.
type MCPTool struct {
	Name        string
	Annotations map[string]bool
}

// Event is one of the types below.
type Event interface{ event() }

// TurnStarted says that the agent has taken up an input or, with no InputID, that it is at work.
// It may come in the middle of a turn.
type TurnStarted struct{ InputID string }

// InputDone says that the agent will do no more about an input, whether or not it took it up.
type InputDone struct{ InputID string }

// Answering says that the model has accepted a request and begun its response.
type Answering struct{}

// BlockKind says what a block of a response holds.
type BlockKind int

// The kinds of block.
const (
	Text BlockKind = iota + 1
	Reasoning
	ToolCall // whose deltas spell its input in JSON
)

// BlockStarted opens a block. A subagent's blocks may come between turns.
type BlockStarted struct {
	ID       string
	Kind     BlockKind
	ToolName string
}

// BlockDelta adds to an open block.
type BlockDelta struct{ ID, Text string }

// BlockEnded closes a block.
type BlockEnded struct {
	ID        string
	Abandoned bool // the response broke off, and the block is no part of the conversation
}

// ToolResult is what the ToolCall block with the id CallID returned.
type ToolResult struct {
	CallID  string
	Content string
	IsError bool
}

// Notice is something that the user should know and the model did not say.
type Notice record.Notice

// TurnEnded says that the agent is idle.
type TurnEnded struct {
	Error *record.Notice // nil if the turn succeeded
}

// TasksChanged says how many background tasks run.
type TasksChanged struct{ Running int }

// Failed says that the agent cannot go on.
type Failed struct{ Failure *runnerspec.Failure }

func (TurnStarted) event()  {}
func (InputDone) event()    {}
func (Answering) event()    {}
func (BlockStarted) event() {}
func (BlockDelta) event()   {}
func (BlockEnded) event()   {}
func (ToolResult) event()   {}
func (Notice) event()       {}
func (TurnEnded) event()    {}
func (Failed) event()       {}
func (TasksChanged) event() {}
