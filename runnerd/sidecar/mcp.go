package sidecar

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/version"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
)

// toolServer serves a provider's tools. It keeps no MCP sessions, so the agent does not notice a rotation or a restart.
type toolServer struct {
	lifetime context.Context
	provider string
	set      tools.Set
	keeper   *keeper
	reviews  uplink.Reviews

	mu      sync.Mutex
	builtOn *held
	server  *mcp.Server
	retire  context.CancelFunc
	over    <-chan struct{}
	sets    sync.WaitGroup // until each is over
}

func (t *toolServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const maxRequest = 32 << 20
	server, err := t.current(r.Context())
	if err != nil {
		server = t.refusing(err)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxRequest}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(masked{w, t.keeper.secrets}, r)
}

func (t *toolServer) empty() *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: t.provider, Version: version.Get().Version}, nil)
}

func (t *toolServer) current(ctx context.Context) (*mcp.Server, error) {
	held, err := t.keeper.get(ctx)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.over: // the operator's server has crashed
	default:
		if held == t.builtOn {
			return t.server, nil
		}
	}
	server := t.empty()
	server.AddReceivingMiddleware(t.gate)
	lifetime, retire := context.WithCancel(t.lifetime)
	over, err := t.set(lifetime, server, held.Credential)
	if err != nil {
		retire()
		return nil, err
	}
	t.sets.Go(func() { <-over })
	if t.retire != nil {
		t.retire()
	}
	t.builtOn, t.server, t.retire, t.over = held, server, retire, over
	return server, nil
}

// wait returns, after the lifetime has ended, once no copy of the credential is left in a file or a process.
func (t *toolServer) wait() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sets.Wait()
}

// gate holds each call to the session's approval policies.
func (t *toolServer) gate(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		call, isCall := req.(*mcp.CallToolRequest)
		if !isCall {
			return next(ctx, method, req)
		}
		verdict := t.reviews.Tool(ctx, t.keeper.api, client.ToolCall{
			Key: rand.Text(), Name: "mcp__" + t.provider + "__" + call.Params.Name, Input: t.keeper.secrets.Hide(cmp.Or(string(call.Params.Arguments), "{}")),
		})
		if verdict.Decision != client.VerdictDecisionAllow {
			return failed(errors.New(verdict.Message)), nil
		}
		return next(ctx, method, req)
	}
}

func failed(why error) *mcp.CallToolResult {
	result := new(mcp.CallToolResult)
	result.SetError(why)
	return result
}

// refusing answers every call with the reason, in a form that reaches the model.
func (t *toolServer) refusing(why error) *mcp.Server {
	server := t.empty()
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "tools/call" {
				return next(ctx, method, req)
			}
			return failed(why), nil
		}
	})
	return server
}
