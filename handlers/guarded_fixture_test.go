package handlers_test

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const (
	projectPath = "/projects/shop"
	haiku       = "claude-haiku-4-5" // its input costs a dollar for a million tokens
	allowed     = client.VerdictDecisionAllow
	denied      = client.VerdictDecisionDeny
	waiting     = client.VerdictDecisionWait
)

// guarded is a Running session whose runner and model gateway the test plays.
type guarded struct {
	worker
	runnerID string
	gateway  *sdk.Client
}

// run gives a session a new runner, as the control plane does.
func (s *shop) run(session string) guarded {
	s.t.Helper()
	runner := must(s.ControlPlane().RegisterRunner(s.ctx, session, client.RunnerCreate{URL: "unix://" + s.t.TempDir()}))(s.t)
	s.setPhase(session, client.PhaseRunning)
	return s.beside(session, runner.RunnerID)
}

// beside plays a runner that the session has already.
func (s *shop) beside(session, runnerID string) guarded {
	s.t.Helper()
	token := func(gateway bool) string {
		return must(s.ControlPlane().IssueRunnerToken(s.ctx, session, client.Runner{RunnerID: runnerID, Gateway: gateway}))(s.t).Token
	}
	own := token(false)
	return guarded{worker{s, session, own, s.Dial(s.InternalURL, own)}, runnerID, s.Dial(s.InternalURL, token(true))}
}

// set changes an object as the project's owner.
func (s *shop) set(path, patch string, args ...any) {
	s.t.Helper()
	s.succeed(s.alice, "PATCH "+path, patch, args...)
}

func (s *shop) setPolicy(path, policy string) {
	s.t.Helper()
	s.set(path, `{"approval_policy": %q}`, policy)
}

func (s *shop) awaitWaitingFor(session, what string) client.Session {
	s.t.Helper()
	s.await(fmt.Sprintf("the session waits for %q", what), func() bool { return s.session(session).WaitingFor == what })
	return s.session(session)
}

func whyOf(session client.Session) string {
	return session.Conditions.Find(wire.ConditionReady).Message
}

// shell is a call that has not been made before.
func shell(command string) client.ToolCall {
	return client.ToolCall{Key: freshName(), Name: "Bash", Input: fmt.Sprintf(`{"command":%q}`, command)}
}

func (g guarded) review(call client.ToolCall) client.Verdict {
	g.t.Helper()
	return must(g.api.ReviewToolCall(g.ctx, g.id, call))(g.t)
}

// ask makes a call that has to wait, and returns its approval.
func (g guarded) ask(call client.ToolCall) client.Approval {
	g.t.Helper()
	require.Equal(g.t, waiting, g.review(call).Decision)
	newest := &client.ListApprovalsParams{SessionID: &g.id, OrderBy: new("created_at desc")}
	return must(g.Admin().ListApprovals(g.ctx, newest))(g.t).Items[0]
}

// askUnconfined has the default policy hold a call, for a test that only needs an approval.
func (g guarded) askUnconfined() string {
	g.t.Helper()
	call := shell("make " + freshName())
	call.Unconfined = true
	return g.ask(call).ID
}

func (s *shop) approval(id string) client.Approval {
	s.t.Helper()
	return must(s.alice.GetApproval(s.ctx, id))(s.t)
}

func (s *shop) approve(id string) {
	s.t.Helper()
	must(s.alice.Approve(s.ctx, id, client.Decision{}))(s.t)
}

// notices returns the codes of the notices in the session's record.
func (g guarded) notices() (codes []string) {
	for _, message := range g.messages(g.id) {
		if message.EventType == record.TypeSystem {
			codes = append(codes, parsed[record.Notice](g.t, message.Payload).Code)
		}
	}
	return codes
}

func costing(usd float64) client.ModelUsage {
	return client.ModelUsage{Key: freshName(), Model: haiku, InputTokens: int64(usd * 1e6)}
}

func (g guarded) spend(usd float64) {
	g.t.Helper()
	require.NoError(g.t, g.gateway.RecordModelCall(g.ctx, g.id, costing(usd)))
}

func (g guarded) mayCall() client.VerdictDecision {
	g.t.Helper()
	return must(g.gateway.ReviewModelCall(g.ctx, g.id, client.PlannedCall{Model: haiku}))(g.t).Decision
}
