// Package scenario has what an agent is made to do with its credentials, the same on a laptop and in a cluster.
package scenario

import "github.com/ambient-fleet/ambient/internal/scriptedmodel"

// Input is that of a tool call.
type Input = map[string]any

// Tool is a call of an MCP server's tool.
func Tool(server, name string, input Input) scriptedmodel.ToolCall {
	return scriptedmodel.ToolCall{Name: "mcp__" + server + "__" + name, Input: input}
}

// Bash is a call of the agent's shell.
func Bash(command string) scriptedmodel.ToolCall {
	return scriptedmodel.ToolCall{Name: "Bash", Input: Input{"command": command}}
}

// Calls is a script that makes the calls, and then says "Done."
func Calls(when string, calls ...scriptedmodel.ToolCall) scriptedmodel.Script {
	return scriptedmodel.Script{When: when, Replies: []scriptedmodel.Reply{{Tools: calls}, {Text: "Done."}}}
}

// PullRequest sets the file price to 12 on the branch cheaper, and opens a pull request.
func PullRequest(provider, repo string) []scriptedmodel.ToolCall {
	return []scriptedmodel.ToolCall{
		Tool(provider, "create_branch", Input{"repo": repo, "branch": "cheaper"}),
		Tool(provider, "push_files", Input{"repo": repo, "branch": "cheaper", "message": "Lower the price", "files": []Input{{"path": "price", "content": "12\n"}}}),
		Tool(provider, "create_pull_request", Input{"repo": repo, "head": "cheaper", "title": "Lower the price"}),
	}
}
