package handlers_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/sdk"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	mebibyte  = 1 << 20
	agentPath = "/projects/shop/agents/fixer"
)

// shop is a server on which alice owns the project shop, which has the agent fixer.
type shop struct {
	*apitest.Server
	t     *testing.T
	ctx   context.Context // ends early enough for a stream that hangs to fail its own test
	alice *sdk.Client
	fixer client.Agent
}

func newShop(t *testing.T, options ...apitest.Option) *shop {
	t.Helper()
	t.Parallel()
	return newQuietShop(t, options...)
}

// newQuietShop is newShop for a test that has the process to itself.
func newQuietShop(t *testing.T, options ...apitest.Option) *shop {
	t.Helper()
	s := &shop{Server: apitest.Start(t, options...), t: t}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	s.ctx, s.alice = ctx, s.Client("alice")
	must(s.alice.CreateProject(ctx, client.ProjectCreate{Name: "shop"}))(t)
	s.fixer = must(s.alice.CreateAgent(ctx, "shop", client.AgentCreate{Name: "fixer"}))(t)
	return s
}

// must unwraps the result of a call that has to succeed: must(call())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func errOf[T any](_ T, err error) error { return err }

func assertRefused(t *testing.T, err error, status int, reason string) {
	t.Helper()
	assert.Equal(t, status, sdk.Status(err), "%v", err)
	assert.ErrorContains(t, err, reason)
}

// start starts fixer, so that the session's first message is its start context.
func (s *shop) start() client.Session {
	s.t.Helper()
	return must(s.alice.StartAgent(s.ctx, "shop", "fixer", client.AgentStart{Prompt: "Fix it."}))(s.t).Session
}

// scratch creates an active session with no agent and no message, and returns its id.
func (s *shop) scratch() string {
	s.t.Helper()
	return must(s.alice.CreateSession(s.ctx, nil, client.SessionCreate{Name: "scratch", ProjectID: "shop"}))(s.t).ID
}

func (s *shop) session(id string) client.Session {
	s.t.Helper()
	return must(s.alice.GetSession(s.ctx, id))(s.t)
}

func (s *shop) setPhase(id string, phase client.Phase) client.Session {
	s.t.Helper()
	return must(s.ControlPlane().UpdateSessionStatus(s.ctx, id, nil, client.SessionStatusPatch{Phase: &phase}))(s.t)
}

func (s *shop) say(id, text string) client.SessionMessage {
	s.t.Helper()
	return must(s.alice.PushSessionMessage(s.ctx, id, nil, client.SessionMessageCreate{Payload: text}))(s.t)
}

func (s *shop) messages(id string) []client.SessionMessage {
	s.t.Helper()
	return must(s.alice.ListSessionMessages(s.ctx, id, nil))(s.t)
}

func (s *shop) leave(body string) client.InboxMessage {
	s.t.Helper()
	return must(s.alice.SendInboxMessage(s.ctx, "shop", "fixer", client.InboxMessageCreate{Body: body}))(s.t)
}

// unread returns the bodies of fixer's unread messages.
func (s *shop) unread() (bodies []string) {
	s.t.Helper()
	for _, message := range must(s.alice.ListInboxMessages(s.ctx, "shop", "fixer", nil))(s.t).Items {
		if !message.Read {
			bodies = append(bodies, message.Body)
		}
	}
	return bodies
}

// open sends a request as curl would. The route is a method and a path, and headers come in pairs.
func (s *shop) open(c *sdk.Client, route, body string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	req := must(http.NewRequestWithContext(s.ctx, method, c.BaseURL()+sdk.BasePath+path, strings.NewReader(body)))(s.t)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	res, err := c.HTTPClient().Do(req)
	require.NoError(s.t, err, "%.80s", route)
	s.t.Cleanup(func() { _ = res.Body.Close() })
	return res
}

type reply struct {
	status int
	body   string
	reason string
}

// call is open for a response that ends. It holds every failure to the one error body.
func (s *shop) call(c *sdk.Client, route, body string, headers ...string) reply {
	s.t.Helper()
	res := s.open(c, route, body, headers...)
	defer res.Body.Close()
	data := must(io.ReadAll(res.Body))(s.t)
	var failure client.Error
	if res.StatusCode >= http.StatusMultipleChoices {
		require.NoError(s.t, json.Unmarshal(data, &failure), "%.80s: %.200s", route, data)
		assert.Contains(s.t, res.Header.Get("Content-Type"), "application/json")
		assert.NotEmpty(s.t, failure.Reason)
		assert.NotEmpty(s.t, failure.OperationID)
		assert.Equal(s.t, client.Error{
			Kind: "Error", ID: failure.ID, Href: sdk.BasePath + "/errors/" + failure.ID, Code: "ambient-api-server-" + failure.ID,
			Reason: failure.Reason, OperationID: res.Header.Get("X-Operation-Id"),
		}, failure)
	}
	return reply{res.StatusCode, string(data), failure.Reason}
}

func (s *shop) await(what string, condition func() bool) {
	s.t.Helper()
	for poll := time.Tick(20 * time.Millisecond); !condition(); <-poll {
		require.NoError(s.t, s.ctx.Err(), "gave up waiting until %s", what)
	}
}
