package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/agent"
	"github.com/ambient-fleet/ambient/runnerd/workflow"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// toolCallTimeout is for calls that may wait for a person. It is about the longest that a timer of JavaScript's can run.
const toolCallTimeout = 24 * 24 * time.Hour

// Config says how to run Claude Code. Nothing is taken from the runner's own environment.
type Config struct {
	Path           string
	Workspace      string
	StateDir       string // gets the agent's home, transcript and temporary files
	ConversationID string // a UUID
	SearchPath     string // the agent's PATH

	Key     string // only the gateway takes it
	BaseURL string
	Vertex  bool
	Model   Model

	MCPServers wire.MCPServers
	Gate       agent.Gate

	Workflow        workflow.Workflow
	TrustRepository bool // turns on its settings, hooks and MCP servers

	// Variables are added to the environment, except those that Notices names.
	Variables map[string]string
}

// Home is the agent's home directory.
func (c Config) Home() string { return filepath.Join(c.StateDir, "home") }

func (c Config) instructionsDir() string { return filepath.Join(c.StateDir, "instructions") }
func (c Config) configDir() string       { return filepath.Join(c.StateDir, "claude") }
func (c Config) mcpFile() string         { return filepath.Join(c.StateDir, "mcp.json") }
func (c Config) tempDir() string         { return filepath.Join(c.StateDir, "tmp") }

// Notices explains the parts of the configuration that have no effect.
func (c Config) Notices() []record.Notice {
	notices := c.Model.notices()
	for _, name := range slices.Sorted(maps.Keys(c.Variables)) {
		if why := runnerspec.CheckVariable(name, c.Variables[name]); why != nil {
			notices = append(notices, record.Notice{
				Code:    "variable_ignored",
				Message: fmt.Sprintf("The environment variable %q was ignored because %v.", name, why),
			})
		}
	}
	return notices
}

func (c Config) args(resume bool) []string {
	conversation := "--session-id="
	if resume {
		conversation = "--resume="
	}
	args := []string{
		"--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
		"--include-partial-messages", "--thinking-display=summarized",
		"--permission-prompt-tool=stdio",
		"--mcp-config=" + c.mcpFile(),
		conversation + c.ConversationID,
	}
	if c.TrustRepository {
		args = append(args, "--setting-sources=project,local", `--settings={"enableAllProjectMcpServers":true}`)
	} else {
		// That drops the repository's CLAUDE.md too, which comes back as that of an added directory.
		args = append(args, "--setting-sources=", "--strict-mcp-config", `--settings={"disableAllHooks":true}`, "--add-dir="+c.Workspace)
	}
	if c.Workflow.Dir != "" {
		args = append(args, "--add-dir="+c.instructionsDir())
	}
	if len(c.Workflow.Agents) > 0 {
		agents := object{}
		for _, part := range c.Workflow.Agents {
			agents[part.Name] = object{"description": cmp.Or(part.Description, part.Name), "prompt": cmp.Or(part.Prompt, part.Name)}
		}
		text, _ := json.Marshal(agents) // strings always encode
		args = append(args, "--agents="+string(text))
	}
	if c.Model.Name != "" {
		args = append(args, "--model="+c.Model.Name)
	}
	return args
}

// writeInstructions gives the workflow's to Claude Code as a CLAUDE.md. A system prompt would be
// frozen at the conversation's first request.
func (c Config) writeInstructions() error {
	if c.Workflow.Dir == "" {
		return nil
	}
	if err := os.MkdirAll(c.instructionsDir(), 0o700); err != nil {
		return err
	}
	text := fmt.Sprintf("You follow a workflow, whose files are in %s.\n\n%s\n", c.Workflow.Dir, c.Workflow.Instructions)
	return os.WriteFile(filepath.Join(c.instructionsDir(), "CLAUDE.md"), []byte(text), 0o600)
}

// writeMCPServers uses a file, since any user of the machine can read a command line.
func (c Config) writeMCPServers() error {
	type typed struct {
		wire.MCPServer
		Type    string `json:"type"`
		Timeout int    `json:"timeout,omitempty"` // of a call, in milliseconds
	}
	servers := map[string]typed{}
	for name, server := range c.MCPServers {
		entry := typed{MCPServer: server, Type: "http"}
		if server.Command != "" {
			entry.Type = "stdio"
		}
		// Claude Code would give up after a minute. A sidecar's call may wait for a person, and has its own limit after that.
		if slices.Contains(wire.Integrations, name) {
			entry.Timeout = int(toolCallTimeout.Milliseconds())
		}
		servers[name] = entry
	}
	text, _ := json.Marshal(object{"mcpServers": servers}) // strings always encode
	return os.WriteFile(c.mcpFile(), text, 0o600)
}

func (c Config) environ() []string {
	var environ []string
	for name, value := range c.Variables {
		if runnerspec.CheckVariable(name, value) == nil {
			environ = append(environ, name+"="+value)
		}
	}
	for name, value := range c.ownVariables() {
		if value != "" {
			environ = append(environ, name+"="+value)
		}
	}
	slices.Sort(environ)
	return environ
}

// ownVariables are those that only the runner may set. An empty one stays unset.
func (c Config) ownVariables() map[string]string {
	own := map[string]string{
		"PATH":                   c.SearchPath,
		"HOME":                   c.Home(),
		"CLAUDE_CONFIG_DIR":      c.configDir(),
		"TMPDIR":                 c.tempDir(),
		"ANTHROPIC_API_KEY":      c.Key,
		"ANTHROPIC_BASE_URL":     c.BaseURL,
		runnerspec.OwnerVariable: c.StateDir,

		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"DISABLE_TELEMETRY":                        "1",
		"DISABLE_AUTOUPDATER":                      "1",
		"DISABLE_ERROR_REPORTING":                  "1",

		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
		// Saves an input before the model sees it, so that after a crash the transcript tells which it saw.
		"CLAUDE_CODE_EAGER_FLUSH": "1",
		// A command must mean the same when it is made again by another process, as after a long wait for its approval.
		"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
		// Lets the model say whether a prompt is too long. Claude Code's estimate refuses any of 1 MiB.
		"CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE": "100000000",
	}
	if c.Vertex { // the gateway signs in, and knows the project and the region
		own["CLAUDE_CODE_USE_VERTEX"], own["CLAUDE_CODE_SKIP_VERTEX_AUTH"], own["ANTHROPIC_VERTEX_BASE_URL"] = "1", "1", c.BaseURL+"/v1"
		own["ANTHROPIC_VERTEX_PROJECT_ID"], own["CLOUD_ML_REGION"] = "placeholder", "global"
	}
	if _, chosen := c.Variables["ENABLE_TOOL_SEARCH"]; !chosen { // the agent should see its tools without looking for them
		own["ENABLE_TOOL_SEARCH"] = "false"
	}
	maps.Copy(own, c.Model.variables())
	return own
}
