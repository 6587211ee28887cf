// Package tools gives an agent the use of a provider's service without its credential.
package tools

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

// Set adds tools that use one version of a credential. ctx ends when there is another.
// over is closed once they work no more, for that reason or their own, and have left nothing behind.
//
// Claude Code lists tools only once, so a built-in set adds them even for a credential that cannot work, and each call says why.
type Set func(ctx context.Context, server *mcp.Server, with credential.Credential) (over <-chan struct{}, err error)

// BuiltIn holds each provider's set.
var BuiltIn = map[string]Set{
	"github":     builtIn(connectGitHub, forgeTools),
	"gitlab":     builtIn(connectGitLab, forgeTools),
	"jira":       builtIn(connectJira, jiraTools),
	"google":     builtIn(connectDrive, driveTools),
	"kubeconfig": builtIn(connectCluster, clusterTools),
}

// tool adds itself to a server, given a client of its provider or the reason that there is none.
type tool[Client any] func(server *mcp.Server, client Client, unusable error)

func builtIn[Client any](connect func(context.Context, credential.Credential) (Client, error), tools []tool[Client]) Set {
	return func(ctx context.Context, server *mcp.Server, with credential.Credential) (<-chan struct{}, error) {
		client, unusable := connect(ctx, with)
		for _, add := range tools {
			add(server, client, unusable)
		}
		return ctx.Done(), nil
	}
}

// action is what a tool does. A string is its answer as it stands, and anything else is sent as JSON.
type action[Client, In any] = func(Client, context.Context, In) (any, error)

func reads[Client, In any](name, description string, run action[Client, In]) tool[Client] {
	return define(mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, run)
}

func writes[Client, In any](name, description string, run action[Client, In]) tool[Client] {
	return define(mcp.Tool{Name: name, Description: description}, run)
}

func define[Client, In any](about mcp.Tool, run action[Client, In]) tool[Client] {
	return func(server *mcp.Server, client Client, unusable error) {
		mcp.AddTool(server, &about, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			if unusable != nil {
				return nil, nil, unusable
			}
			answer, err := run(client, ctx, in)
			if err != nil {
				return nil, nil, explain(err)
			}
			text, err := render(answer)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: cut(text, maxAnswer)}}}, nil, err
		})
	}
}

func render(answer any) (string, error) {
	if text, ok := answer.(string); ok {
		return text, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(answer)
	return text.String(), err
}
