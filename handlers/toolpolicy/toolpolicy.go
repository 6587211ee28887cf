// Package toolpolicy evaluates the CEL expressions that say which tool calls need a person.
package toolpolicy

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
)

// Unconfined is the policy of an agent that has no sandbox, unless it or its project has one of its own.
const Unconfined = `tool.name in ["Bash", "Monitor", "PowerShell"] || tool.name in ["Write", "Edit", "MultiEdit", "NotebookEdit"] && tool.outside_workspace`

const (
	maxCost   = 5_000_000 // enough to search an input of 1 MiB a few dozen times
	maxCached = 1000
)

// Call is what a policy may ask about.
type Call struct {
	Tool    Tool
	Agent   Agent
	Session Session
}

// Tool is the call itself.
type Tool struct {
	Name             string
	Input            map[string]any
	OutsideWorkspace bool
}

// Agent is empty for a session that has none.
type Agent struct {
	Name   string            `cel:"name"`
	Labels map[string]string `cel:"labels"`
}

// Session is the one that makes the call.
type Session struct {
	ID        string            `cel:"id"`
	Name      string            `cel:"name"`
	Project   string            `cel:"project"`
	CreatedBy string            `cel:"created_by"`
	Model     string            `cel:"model"`
	Labels    map[string]string `cel:"labels"`
	CostUSD   float64           `cel:"cost_usd"`
	Scheduled bool              `cel:"scheduled"`
	Delegated bool              `cel:"delegated"`
}

// The tool's fields are variables with dots in their names, since a struct cannot give its input a dynamic type.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		ext.Strings(), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ASTValidators(cel.ValidateRegexLiterals()),
		ext.NativeTypes(ext.ParseStructTags(true), reflect.TypeFor[Agent](), reflect.TypeFor[Session]()),
		cel.Variable("tool.name", cel.StringType), cel.Variable("tool.input", cel.MapType(cel.StringType, cel.DynType)), cel.Variable("tool.outside_workspace", cel.BoolType),
		cel.Variable("agent", cel.ObjectType("toolpolicy.Agent")), cel.Variable("session", cel.ObjectType("toolpolicy.Session")),
	)
})

var (
	programs sync.Map // by their text
	cached   atomic.Int32
)

func compile(policy string) (cel.Program, error) {
	if program, ok := programs.Load(policy); ok {
		return program.(cel.Program), nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(policy)
	if err := issues.Err(); err != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("line %d, column %d: %s; it can use tool.name, tool.input, tool.outside_workspace, agent and session",
			first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if result := checked.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("it must be true or false, and is of type %s", result)
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return nil, err
	}
	if cached.Add(1)%maxCached == 0 {
		programs.Clear()
	}
	programs.Store(policy, program)
	return program, nil
}

// Check says what is wrong with a policy. An empty one is none.
func Check(policy string) (err error) {
	if policy != "" {
		_, err = compile(policy)
	}
	return err
}

// Asks reports whether a policy wants a person for the call. It does if it cannot tell, and the error then says why.
func Asks(policy string, call Call) (bool, error) {
	program, err := compile(policy)
	if err != nil {
		return true, err
	}
	result, _, err := program.Eval(map[string]any{
		"tool.name": call.Tool.Name, "tool.input": call.Tool.Input, "tool.outside_workspace": call.Tool.OutsideWorkspace,
		"agent": call.Agent, "session": call.Session,
	})
	if err != nil {
		return true, err
	}
	if asks, ok := result.Value().(bool); ok {
		return asks, nil
	}
	return true, errors.New("its result is neither true nor false")
}
