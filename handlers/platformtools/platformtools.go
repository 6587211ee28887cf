// Package platformtools is the platform's own MCP server. Each tool is a call of the API with its caller's token,
// so it can do nothing that the caller could not.
package platformtools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/version"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// Caller is who uses the tools. A person has no project or agent, and names them in each call.
type Caller struct {
	API            *sdk.Client
	Project, Agent string
}

// Serve answers one request.
func (c Caller) Serve(w http.ResponseWriter, r *http.Request) {
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true} // a token is demanded instead
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return c.server() }, options).ServeHTTP(w, r)
}

// InProject is part of every tool's input.
type InProject struct {
	Project string `json:"project,omitempty" jsonschema:"The project's name. An agent leaves it out."`
}

func (in InProject) project() string { return in.Project }

// OfAgent is the input of the tools that concern the caller's own agent.
type OfAgent struct {
	InProject
	Agent string `json:"agent,omitempty" jsonschema:"The agent's name. An agent leaves it out."`
}

// OfPeer is the input of the tools that concern another.
type OfPeer struct {
	InProject
	Peer string `json:"peer" jsonschema:"The peer's name, as list_agents shows it."`
}

// Annotations is the input of the tools that annotate.
type Annotations struct {
	Set    map[string]string `json:"set,omitempty" jsonschema:"The annotations to add or replace."`
	Remove []string          `json:"remove,omitempty" jsonschema:"The keys to remove."`
}

func (a Annotations) request() client.Annotate {
	changes := wire.Changes{}
	for _, key := range a.Remove {
		changes[key] = nil
	}
	for key, value := range a.Set {
		changes[key] = &value
	}
	return client.Annotate{Changes: changes}
}

type (
	annotateProject struct {
		InProject
		Annotations
	}
	annotateAgent struct {
		OfAgent
		Annotations
	}
	listInbox struct {
		OfAgent
		Page int32 `json:"page,omitempty" jsonschema:"The page, counted from 1."`
	}
	messagePeer struct {
		OfPeer
		Message string `json:"message" jsonschema:"What the peer should know or do."`
	}
	startPeer struct {
		OfPeer
		Task string `json:"task" jsonschema:"The whole task. The peer knows nothing of your conversation or your files."`
	}
)

var schemas = mcp.NewSchemaCache()

func (c Caller) server() *mcp.Server {
	s := toolbox{c, mcp.NewServer(&mcp.Implementation{Name: wire.PlatformServer, Version: version.Get().Version}, &mcp.ServerOptions{SchemaCache: schemas})}
	add(s, reads("get_project", "Show the project, with its annotations."),
		func(ctx context.Context, project string, _ InProject) (any, error) {
			return c.API.GetProject(ctx, project)
		})
	add(s, reads("list_agents", "List the project's agents, each with what it is for and what it is doing."),
		func(ctx context.Context, project string, _ InProject) (any, error) {
			return c.API.GetProjectHome(ctx, project)
		})
	add(s, writes("annotate_project", "Set or remove annotations of the project. They are notes that all of its agents share."),
		func(ctx context.Context, project string, in annotateProject) (any, error) {
			changed, err := c.API.AnnotateProject(ctx, project, in.request())
			return map[string]string(changed.Annotations), err
		})
	add(s, reads("get_agent", "Show your own definition, with your annotations."),
		func(ctx context.Context, project string, in OfAgent) (any, error) {
			return c.asAgent(in, func(agent string) (any, error) { return c.API.GetAgent(ctx, project, agent) })
		})
	add(s, writes("annotate_agent", "Set or remove your own annotations. They are notes that outlast this session."),
		func(ctx context.Context, project string, in annotateAgent) (any, error) {
			return c.asAgent(in.OfAgent, func(agent string) (any, error) {
				changed, err := c.API.AnnotateAgent(ctx, project, agent, in.request())
				return map[string]string(changed.Annotations), err
			})
		})
	add(s, reads("list_inbox", "List your inbox, unread messages first. You need not poll it: new messages reach you when your turn ends."),
		func(ctx context.Context, project string, in listInbox) (any, error) {
			return c.asAgent(in.OfAgent, func(agent string) (any, error) {
				return c.API.ListInboxMessages(ctx, project, agent, &client.ListInboxMessagesParams{Page: new(max(1, in.Page)), Size: new(int32(20))})
			})
		})
	add(s, writes("message_peer", "Send another agent a message. It gets it when its turn ends, or at its next start."),
		func(ctx context.Context, project string, in messagePeer) (any, error) {
			sent, err := c.API.SendInboxMessage(ctx, project, in.Peer, client.InboxMessageCreate{Body: in.Message})
			return map[string]string{"id": sent.ID, "status": cmp.Or(sent.Held, "Sent.")}, err
		})
	add(s, writes("start_peer", "Give another agent a task. Then end your turn: you get a message when it has finished or failed."),
		func(ctx context.Context, project string, in startPeer) (any, error) {
			return c.API.DelegateToAgent(ctx, project, in.Peer, client.Delegation{Prompt: in.Task})
		})
	add(s, reads("read_peer_result", "Show how the newest session that you started of a peer went, with its last words."),
		func(ctx context.Context, project string, in OfPeer) (any, error) {
			return c.API.GetAgentResult(ctx, project, in.Peer)
		})
	return s.server
}

func (c Caller) asAgent(in OfAgent, call func(agent string) (any, error)) (any, error) {
	if agent := cmp.Or(in.Agent, c.Agent); agent != "" {
		return call(agent)
	}
	return nil, errors.New("agent is required, since you are not an agent's session")
}

type toolbox struct {
	caller Caller
	server *mcp.Server
}

func reads(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
}

func writes(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description}
}

func add[In interface{ project() string }](to toolbox, tool *mcp.Tool, call func(ctx context.Context, project string, in In) (any, error)) {
	mcp.AddTool(to.server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		project := cmp.Or(in.project(), to.caller.Project)
		if project == "" {
			return nil, nil, errors.New("project is required")
		}
		result, err := call(ctx, project, in)
		if err != nil {
			return nil, nil, err
		}
		text, err := json.Marshal(result)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
	})
}
