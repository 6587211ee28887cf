package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/gen/client"
)

func TestAPolicyIsCheckedWhenItIsSaved(t *testing.T) {
	s := newShop(t)
	for policy, reason := range map[string]string{
		`tool.name == 1`:               "line 1, column 11",
		"true &&\n  agent.nmae == 'a'": "line 2, column 8",
		`tool.nmae == "Bash"`:          "it can use tool.name",
		`tool.name`:                    "must be true or false",
		`tool.name.matches("(")`:       "line 1, column",
		`tool.name ==`:                 "line 1, column 13",
	} {
		for _, route := range []string{"PATCH " + projectPath, "PATCH " + agentPath, "POST /projects", "POST /projects/shop/agents"} {
			body := fmt.Sprintf(`{"approval_policy": %q}`, policy)
			if strings.HasPrefix(route, "POST") {
				body = `{"name": "other", ` + body[1:]
			}
			got := s.call(s.alice, route, body)
			assert.Equal(t, http.StatusBadRequest, got.status, "%s %s", route, policy)
			assert.Contains(t, got.reason, reason)
		}
	}
	assert.Equal(t, client.Verdict{Decision: allowed}, s.run(s.start().ID).review(shell("rm -rf /")))
}

func TestAPolicyHoldsTheCallsOfWhichItIsTrue(t *testing.T) {
	s := newShop(t)
	s.give(s.alice, "bob", "project:editor", "project", "shop")
	s.set(agentPath, `{"labels": {"tier": "prod"}}`)
	fixer := s.run(s.atWork(s.Client("bob"), "fixer").id)
	const example = `tool.name == "Bash" && tool.input.command.contains("rm -rf")`
	large := `{"n": [` + strings.Repeat("1,", 300) + `1], "text": "` + strings.Repeat("a", 100_000) + `"}`
	for _, c := range []struct{ policy, tool, input, reason string }{
		{example, "Bash", `{"command": "rm -rf build"}`, "asks for it"},
		{example, "Bash", `{"command": "ls"}`, ""},
		{example, "Read", `{"file_path": "rm -rf"}`, ""},
		{example, "Bash", `{"command": "echo \u0000; rm -rf x"}`, "asks for it"},
		{example, "Bash", `{}`, "could not be evaluated: no such key"},
		{example, "Bash", `{"command": 1}`, "could not be evaluated"},
		{`tool.input.force`, "Push", `{"force": "yes"}`, "neither true nor false"},
		{`tool.input.count > 3`, "Drop", `{"count": 4}`, "asks for it"},
		{`agent.name == "fixer" && agent.labels.tier == "prod" && session.created_by == "bob" && !session.scheduled`, "Read", `{}`, "asks for it"},
		{`"env" in session.labels || session.cost_usd > 1 || session.project != "shop"`, "Read", `{}`, ""},
		{`tool.input.n.exists(a, tool.input.n.exists(b, tool.input.text.contains("x")))`, "Sum", large, "cost limit"},
	} {
		s.setPolicy(projectPath, c.policy)
		call := client.ToolCall{Key: freshName(), Name: c.tool, Input: c.input}
		if c.reason == "" {
			assert.Equal(t, client.Verdict{Decision: allowed, Guarded: true}, fixer.review(call), c.input)
		} else {
			assert.Contains(t, fixer.ask(call).Reason, c.reason, c.policy)
		}
	}
	for _, input := range []string{"", "null", "[]", "{"} {
		call := client.ToolCall{Key: "1", Name: "Bash", Input: input}
		assertRefused(t, errOf(fixer.api.ReviewToolCall(s.ctx, fixer.id, call)), http.StatusBadRequest, "input")
	}
}

func TestAnyPolicyThatASessionIsUnderIsEnough(t *testing.T) {
	s := newShop(t)
	s.hire("lead", false)
	for path, word := range map[string]string{projectPath: "project", agentPath: "own", "/projects/shop/agents/lead": "starter"} {
		s.setPolicy(path, fmt.Sprintf("tool.input.command == %q", word))
	}
	lead := s.run(s.atWork(s.alice, "lead").id)
	peer := s.run(lead.delegate("fixer", "Fix it.").id)

	assert.Contains(t, peer.ask(shell("project")).Reason, "The project's")
	assert.Contains(t, peer.ask(shell("own")).Reason, "The agent's")
	assert.Contains(t, peer.ask(shell("starter")).Reason, "an agent that started this one")
	assert.Equal(t, allowed, peer.review(shell("other")).Decision)
	assert.Equal(t, allowed, lead.review(shell("own")).Decision)
}

func TestWithNoSandboxTheDefaultIsToAsk(t *testing.T) {
	s := newShop(t)
	fixer := s.run(s.start().ID)
	decide := func(tool string, outside bool) client.VerdictDecision {
		return fixer.review(client.ToolCall{Key: freshName(), Name: tool, Input: "{}", OutsideWorkspace: outside, Unconfined: true}).Decision
	}
	assert.Equal(t, []client.VerdictDecision{waiting, waiting, allowed, allowed},
		[]client.VerdictDecision{decide("Bash", false), decide("Write", true), decide("Write", false), decide("Read", true)})
	s.setPolicy(agentPath, "false")
	assert.Equal(t, allowed, decide("Bash", false))
}

func TestASessionHasOnlySoManyApprovalsPending(t *testing.T) {
	s, fixer := newAskingShop(t)
	for range 50 {
		assert.Equal(t, waiting, fixer.review(shell("ls")).Decision)
	}
	assertRefused(t, errOf(fixer.api.ReviewToolCall(s.ctx, fixer.id, shell("ls"))), http.StatusConflict, "50 approvals")
}

func TestDelegatingGetsRoundNoPolicy(t *testing.T) {
	s := newShop(t)
	s.hire("tester", false)
	peer := s.run(s.run(s.start().ID).delegate("tester", "Test it.").id)
	for _, path := range []string{projectPath, agentPath} {
		for policy, want := range map[string]client.VerdictDecision{
			`agent.name == "fixer"`: waiting, `agent.name == "tester"`: waiting, `!session.delegated`: waiting, `agent.name == "scribe"`: allowed,
		} {
			s.setPolicy(path, policy)
			assert.Equal(t, want, peer.review(shell("make "+freshName())).Decision, "%s on %s", policy, path)
		}
		s.setPolicy(path, "")
	}
}
