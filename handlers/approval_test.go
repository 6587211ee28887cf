package handlers_test

import (
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// newAskingShop has fixer at work, under a policy that holds every call.
func newAskingShop(t *testing.T, options ...apitest.Option) (*shop, guarded) {
	s := newShop(t, options...)
	s.setPolicy(projectPath, "true")
	return s, s.run(s.start().ID)
}

func parkAtOnce(c *handlers.Config) { c.ApprovalLinger = time.Millisecond }

func TestAnApprovalCoversOneCall(t *testing.T) {
	s, fixer := newAskingShop(t)
	call := shell("make deploy")
	asked := fixer.ask(call)
	assert.Equal(t, []any{"make deploy", call.Input, s.fixer.ID}, []any{asked.Summary, asked.ToolInput, asked.AgentID})
	assert.WithinDuration(t, asked.CreatedAt.Add(24*time.Hour), asked.ExpiresAt, time.Minute)
	assert.Equal(t, asked.ID, fixer.ask(call).ID, "a retry makes no second one")

	var verdict client.Verdict
	var polling sync.WaitGroup
	call.Waiting = true
	polling.Go(func() { verdict, _ = fixer.api.ReviewToolCall(s.ctx, fixer.id, call) })
	must(s.Replica().Client("alice").Approve(s.ctx, asked.ID, client.Decision{}))(t)
	polling.Wait()

	assert.Equal(t, allowed, verdict.Decision)
	assert.Equal(t, allowed, fixer.review(call).Decision, "its answer may have been lost")
	assert.True(t, s.approval(asked.ID).Closed)
	assert.NotEqual(t, asked.ID, fixer.ask(shell("make deploy")).ID)
}

func TestADenialStandsAndTellsTheAgentWhy(t *testing.T) {
	s, fixer := newAskingShop(t)
	call := shell("make deploy")
	id := fixer.ask(call).ID
	must(s.alice.Deny(s.ctx, id, client.Decision{Message: "Not on a Friday."}))(t)
	s.setPolicy(projectPath, "")

	call.Waiting = true
	assert.Equal(t, client.Verdict{Decision: denied, Guarded: true, Message: record.Refusal("denied", "Not on a Friday.")}, fixer.review(call))
	assertRefused(t, errOf(s.alice.Approve(s.ctx, id, client.Decision{})), http.StatusConflict, "denied already")
	assert.Equal(t, "Not on a Friday.", must(s.alice.Deny(s.ctx, id, client.Decision{Message: "Other words."}))(t).Message)
}

func TestOnlyAPersonWhoMayMessageTheSessionDecides(t *testing.T) {
	s, fixer := newAskingShop(t)
	hub := s.credential(s.alice, "hub", "github")
	s.useIn(s.alice, hub, "shop")
	token := must(s.ControlPlane().IssueRunnerToken(s.ctx, fixer.id, client.Runner{RunnerID: fixer.runnerID, CredentialID: hub}))(t).Token
	sidecar := s.Dial(s.InternalURL, token)
	s.give(s.alice, "vera", "project:viewer", "project", "shop")
	s.give(s.alice, "otto", "agent:operator", "agent", s.fixer.ID)
	require.Equal(t, waiting, must(sidecar.ReviewToolCall(s.ctx, fixer.id, shell("ls")))(t).Decision)
	id := s.listed(s.Client("vera"), "/approvals")[0]

	for caller, status := range map[*sdk.Client]int{
		fixer.api: 403, s.Client("vera"): 403, sidecar: 404, fixer.gateway: 404, s.ControlPlane(): 404, s.Client("stranger"): 404,
	} {
		assert.Equal(t, status, s.call(caller, "POST /approvals/"+id+"/approve", "").status)
		assert.Equal(t, status, s.call(caller, "POST /approvals/"+id+"/deny", "").status)
	}
	resume := `{"messages": [], "resume": [{"interruptId": "` + id + `", "status": "resolved"}]}`
	assert.Equal(t, http.StatusForbidden, s.call(fixer.api, "POST /sessions/"+fixer.id+"/run", resume).status)
	assert.Equal(t, http.StatusNotFound, s.call(s.alice, "POST /sessions/"+s.scratch()+"/run", resume).status)
	assert.Equal(t, "otto", must(s.Client("otto").Approve(s.ctx, id, client.Decision{}))(t).DecidedBy)
}

func TestOfDecisionsMadeAtOnceOneCounts(t *testing.T) {
	s, fixer := newAskingShop(t)
	callers := []*sdk.Client{s.alice, s.Replica().Client("alice")}
	id := fixer.ask(shell("make deploy")).ID
	statuses := map[string][]int{"approve": make([]int, 4), "deny": make([]int, 4)}
	var deciding sync.WaitGroup
	for verb, got := range statuses {
		for i := range got {
			deciding.Go(func() { got[i] = s.call(callers[i%2], "POST /approvals/"+id+"/"+verb, "").status })
		}
	}
	deciding.Wait()

	assert.ElementsMatch(t, [][]int{slices.Repeat([]int{200}, 4), slices.Repeat([]int{409}, 4)}, [][]int{statuses["approve"], statuses["deny"]})
	assert.Equal(t, []string{record.CodeApprovalWaiting, record.CodeApprovalDecided}, fixer.notices())
	events := must(s.alice.ListAuditEvents(s.ctx, &client.ListAuditEventsParams{Search: new("object_id = '" + id + "'")}))(t).Items
	require.Len(t, events, 2)
	assert.Equal(t, []string{"alice", string(s.approval(id).Status) + " Bash", "asked about Bash"}, []string{events[0].Actor, events[0].Detail, events[1].Detail})
}

func TestExpiryDenies(t *testing.T) {
	s, fixer := newAskingShop(t)
	s.set(projectPath, `{"approval_timeout": 1}`)
	call := shell("make deploy")
	id := fixer.ask(call).ID

	call.Waiting = true
	assert.Equal(t, client.Verdict{Decision: denied, Guarded: true, Message: record.Refusal("expired", "")}, fixer.review(call))
	assertRefused(t, errOf(s.alice.Approve(s.ctx, id, client.Decision{})), http.StatusConflict, "expired already")
}

func TestAWaitingSessionGivesUpItsRunnerUntilTheDecision(t *testing.T) {
	s, first := newAskingShop(t, parkAtOnce)
	id := first.ask(client.ToolCall{Key: "1", Name: "Bash", Input: `{"command": "make deploy", "description": "Deploy"}`}).ID

	parked := s.awaitWaitingFor(first.id, "approval")
	assert.Equal(t, client.PhasePending, parked.Phase)
	assert.Contains(t, whyOf(parked), "acpctl approve "+id)
	assert.Equal(t, first.id, s.activeSession("fixer"))
	assertRefused(t, errOf(s.ControlPlane().RegisterRunner(s.ctx, first.id, client.RunnerCreate{URL: "unix://" + t.TempDir()})), http.StatusConflict, "has to wait")

	s.approve(id)
	assert.Equal(t, client.PhasePending, s.awaitWaitingFor(first.id, "").Phase)
	again := client.ToolCall{Key: "2", Name: "Bash", Input: `{"description": "Ship it", "command": "make deploy"}`}
	assert.Equal(t, waiting, first.review(again).Decision, "a runner that is being taken away cannot use it")
	assert.Equal(t, allowed, s.run(first.id).review(again).Decision)
}

func TestAnApprovalCoversNoOtherCallOfTheNextRunner(t *testing.T) {
	s, first := newAskingShop(t)
	const input = `{"title": "Bug", "description": "It fails."}`
	s.approve(first.ask(client.ToolCall{Key: "1", Name: "mcp__jira__create", Input: input}).ID)
	next := s.run(first.id)

	next.ask(client.ToolCall{Key: "2", Name: "mcp__jira__create", Input: `{"title": "Bug", "description": "A secret."}`})
	next.ask(client.ToolCall{Key: "3", Name: "mcp__jira__delete", Input: input})
	s.run(s.scratch()).ask(client.ToolCall{Key: "1", Name: "mcp__jira__create", Input: input})
	assert.Equal(t, allowed, next.review(client.ToolCall{Key: "4", Name: "mcp__jira__create", Input: input}).Decision)
	next.ask(client.ToolCall{Key: "5", Name: "mcp__jira__create", Input: input})
}

func TestApprovalsLapseWhenTheTurnEnds(t *testing.T) {
	s, fixer := newAskingShop(t)
	unused, undecided := fixer.ask(shell("make deploy")).ID, fixer.ask(shell("make clean")).ID
	s.approve(unused)
	fixer.endTurn()

	assert.Equal(t, client.ApprovalStatusWithdrawn, s.approval(undecided).Status)
	assert.NotEqual(t, unused, fixer.ask(shell("make deploy")).ID)
}

func TestAQuestionNeedsNoPolicyAndTakesAnAnswer(t *testing.T) {
	s := newShop(t)
	fixer := s.run(s.start().ID)
	call := client.ToolCall{Key: "1", Name: record.AskTool, Input: `{"questions": [{"question": "Which?"}, {"question": "When?"}]}`}
	id := fixer.ask(call).ID

	partial := client.Decision{Answers: client.Answers{"Which?": "Blue."}}
	assertRefused(t, errOf(s.alice.Approve(s.ctx, id, partial)), http.StatusBadRequest, `"When?"`)
	partial.Message = "Now."
	must(s.alice.Approve(s.ctx, id, partial))(t)
	assert.Equal(t, client.Answers{"Which?": "Blue.", "When?": "Now."}, fixer.review(call).Answers)

	unanswerable := client.ToolCall{Key: "2", Name: record.AskTool, Input: `{"questions": [{"question": "\u0000"}]}`}
	assertRefused(t, errOf(fixer.api.ReviewToolCall(s.ctx, fixer.id, unanswerable)), http.StatusBadRequest, "NUL")
}

func TestALostRunnerGetsNoSuccessorUntilEveryDecisionIsMade(t *testing.T) {
	s, fixer := newAskingShop(t)
	first, second := fixer.ask(shell("make deploy")).ID, fixer.ask(shell("make clean")).ID
	exit := client.RunnerExit{RunnerID: fixer.runnerID, Crashed: true, Reason: "Killed", Message: "It was killed."}
	assert.Equal(t, "approval", must(s.ControlPlane().ReportRunnerExit(s.ctx, fixer.id, exit))(t).WaitingFor)

	s.approve(first)
	assert.Contains(t, whyOf(s.session(fixer.id)), "acpctl get approvals --session "+fixer.id)
	assert.Equal(t, "approval", s.session(fixer.id).WaitingFor)
	must(s.alice.Deny(s.ctx, second, client.Decision{}))(t)
	s.awaitWaitingFor(fixer.id, "")

	next := s.run(fixer.id)
	assert.Equal(t, denied, next.review(shell("make clean")).Decision)
	assert.Equal(t, allowed, next.review(shell("make deploy")).Decision)
}

func TestStoppingOrDeletingAWaitingSessionEndsItsApprovals(t *testing.T) {
	s, stopped := newAskingShop(t, parkAtOnce)
	deleted := s.run(s.scratch())
	withdrawn, gone := stopped.ask(shell("ls")).ID, deleted.ask(shell("ls")).ID
	s.awaitWaitingFor(stopped.id, "approval")
	s.awaitWaitingFor(deleted.id, "approval")

	assert.Empty(t, must(s.alice.StopSession(s.ctx, stopped.id))(t).WaitingFor)
	s.setPhase(stopped.id, client.PhaseStopped)
	require.NoError(t, s.alice.DeleteSession(s.ctx, deleted.id))

	assertRefused(t, errOf(s.alice.Approve(s.ctx, withdrawn, client.Decision{})), http.StatusConflict, "withdrawn")
	assertRefused(t, errOf(s.alice.Approve(s.ctx, gone, client.Decision{})), http.StatusNotFound, gone)
	assert.Equal(t, []string{withdrawn}, s.listed(s.alice, "/approvals"))
	assert.Empty(t, must(s.alice.StartSession(s.ctx, stopped.id))(t).WaitingFor)
}

func TestOnlyAPlainYesResumesAToolCall(t *testing.T) {
	s, fixer := newAskingShop(t)
	id := fixer.ask(shell("make deploy")).ID
	for _, payload := range []string{``, `, "payload": "no"`, `, "payload": {"approve": false}`, `, "payload": {"decision": "deny"}`, `, "payload": null`} {
		resume := `{"messages": [], "resume": [{"interruptId": "` + id + `", "status": "resolved"` + payload + `}]}`
		assert.Equal(t, http.StatusBadRequest, s.call(s.alice, "POST /sessions/"+fixer.id+"/run", resume).status, payload)
	}
	assert.Equal(t, client.ApprovalStatusPending, s.approval(id).Status)
}

func TestASessionThatWaitsForAPersonDoesNotTimeOut(t *testing.T) {
	s, fixer := newAskingShop(t)
	id := fixer.ask(shell("make deploy")).ID

	session := must(s.ControlPlane().UpdateSessionStatus(s.ctx, fixer.id, nil, client.SessionStatusPatch{
		Phase: new(client.PhaseStopping), Conditions: wire.Ready(false, wire.ReasonTimedOut, "It reached its timeout."),
	}))(t)

	assert.Equal(t, []any{client.PhasePending, "approval", client.ApprovalStatusPending}, []any{session.Phase, session.WaitingFor, s.approval(id).Status})
	assert.Contains(t, s.call(s.alice, "POST /sessions/"+fixer.id+"/interrupt", "").body, "acpctl deny")
}
