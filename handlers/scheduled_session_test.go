package handlers_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	schedulesPath = "/projects/shop/scheduled-sessions"
	// rarely is a schedule that is not due while a test runs.
	rarely = "@every 1000h"
)

// plan creates a schedule of alice's. The agent may be empty.
func (s *shop) plan(name, agent, expression string) client.ScheduledSession {
	s.t.Helper()
	return must(s.alice.CreateScheduledSession(s.ctx, "shop", client.ScheduledSessionCreate{
		Name: name, AgentID: agent, Schedule: expression, SessionPrompt: "Fix what fails.",
	}))(s.t)
}

func (s *shop) schedule(name string) client.ScheduledSession {
	s.t.Helper()
	return must(s.alice.GetScheduledSession(s.ctx, "shop", name))(s.t)
}

// replan patches a schedule, and returns it.
func (s *shop) replan(editor *sdk.Client, name, patch string) client.ScheduledSession {
	s.t.Helper()
	return s.schedule(s.succeed(editor, "PATCH "+schedulesPath+"/"+name, "%s", patch))
}

func TestAScheduleHasDefaultsAndShowsItsNextThreeTimes(t *testing.T) {
	s := newShop(t)
	created := s.plan("yearly", "fixer", "0 9 1 7 *")
	assert.Equal(t, []any{s.fixer.ID, "UTC", "alice", true, true},
		[]any{created.AgentID, created.Timezone, created.LastEditor, created.Enabled, created.StopOnRunFinished})
	assert.Equal(t, created, s.schedule(created.ID))

	paris := s.replan(s.alice, "yearly", `{"timezone": "Europe/Paris", "runner_type": "claude-code"}`)
	require.Len(t, paris.NextRuns, 3)
	for i, shown := range paris.NextRuns {
		assert.Equal(t, paris.NextRunAt.AddDate(i, 0, 0).Format("2006")+"-07-01T09:00:00+02:00", shown)
	}
	assert.Equal(t, 7, paris.NextRunAt.UTC().Hour())

	off := s.replan(s.alice, "yearly", `{"enabled": false, "stop_on_run_finished": false}`)
	assert.Equal(t, []any{false, false, time.Time{}, 0}, []any{off.Enabled, off.StopOnRunFinished, off.NextRunAt, len(off.NextRuns)})
	assert.False(t, s.replan(s.alice, "yearly", `{"description": "Still off."}`).Enabled)
	reset := s.replan(s.alice, "yearly", `{"enabled": null, "stop_on_run_finished": null, "timezone": null}`)
	assert.Equal(t, []any{true, true, created.NextRuns}, []any{reset.Enabled, reset.StopOnRunFinished, reset.NextRuns})
}

func TestABadScheduleIsRefusedAndChangesNothing(t *testing.T) {
	s := newShop(t)
	before := s.plan("nightly", "fixer", rarely)
	for fields, reason := range map[string]string{
		`"schedule": "61 * * * *"`:                         "above maximum",
		`"schedule": "0 0 30 2 *", "enabled": false`:       "never comes",
		`"schedule": "@daily", "timezone": "Mars/Olympus"`: "IANA",
		`"schedule": "@daily", "runner_type": "other"`:     "give claude-code",
		`"schedule": "@daily", "agent_id": "nobody"`:       `no agent "nobody"`,
	} {
		for _, route := range []string{"POST " + schedulesPath, "PATCH " + schedulesPath + "/nightly"} {
			got := s.call(s.alice, route, `{"name": "other", `+fields+`}`)
			assert.Equal(t, http.StatusBadRequest, got.status, "%s %s", route, fields)
			assert.Contains(t, got.reason, reason)
		}
	}
	assert.Equal(t, []client.ScheduledSession{before}, must(s.alice.ListScheduledSessions(s.ctx, "shop", nil))(t).Items)
}

func TestOnlyAChangeOfItsTimesMovesTheNextRun(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "fixer", rarely)
	due := s.setDue("nightly", time.Now().Add(time.Hour))
	assert.Equal(t, due, s.replan(s.alice, "nightly", `{"session_prompt": "Other.", "schedule": "`+rarely+`", "enabled": true}`).NextRunAt.UTC())
	assert.True(t, s.replan(s.alice, "nightly", `{"schedule": "@every 2h"}`).NextRunAt.After(due))
}

func TestEveryEditButSuspendingMakesTheLastEditor(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "fixer", rarely)
	s.give(s.alice, "bob", "agent:editor", "agent", s.fixer.ID)
	for _, c := range []struct{ method, action, body, editor string }{
		{"POST", "/suspend", "", "alice"},
		{"PATCH", "", `{"enabled": false}`, "alice"},
		{"POST", "/resume", "", "bob"},
		{"PATCH", "", `{"enabled": false, "session_prompt": "Other."}`, "bob"},
		{"PATCH", "", `{"label_changes": {"a": "1"}}`, "bob"},
	} {
		s.replan(s.alice, "nightly", `{}`)
		s.succeed(s.Client("bob"), c.method+" "+schedulesPath+"/nightly"+c.action, "%s", c.body)
		assert.Equal(t, c.editor, s.schedule("nightly").LastEditor, "%v", c)
	}
}

func TestPuttingAScheduleSomewhereTakesTheRightToStartThere(t *testing.T) {
	s := newShop(t)
	s.succeed(s.alice, "POST /projects/shop/agents", `{"name": "tester"}`)
	s.succeed(s.Admin(), "POST /roles", `{"name": "planner", "permissions": ["agent:create", "agent:update"]}`)
	s.give(s.Admin(), "bob", "planner", "project", "shop")
	s.give(s.alice, "bob", "agent:operator", "agent", s.fixer.ID)
	bob := s.Client("bob")
	s.succeed(bob, "POST "+schedulesPath, `{"name": "nightly", "schedule": %q, "agent_id": "fixer"}`, rarely)

	for agent, needed := range map[string]string{"tester": "agent:start", "": "session:create"} {
		assertRefused(t, errOf(bob.CreateScheduledSession(s.ctx, "shop", client.ScheduledSessionCreate{Name: "other", Schedule: rarely, AgentID: agent})),
			http.StatusForbidden, needed)
		assertRefused(t, errOf(bob.UpdateScheduledSession(s.ctx, "shop", "nightly", nil, client.ScheduledSessionPatch{AgentID: &agent})),
			http.StatusForbidden, needed)
	}
	assert.Equal(t, s.fixer.ID, s.schedule("nightly").AgentID)
	assert.Empty(t, s.replan(s.alice, "nightly", `{"agent_id": null}`).AgentID)
}

func TestATriggerRunsAsItsCallerAndLeavesTheTimesAlone(t *testing.T) {
	s := newShop(t)
	before := s.plan("nightly", "fixer", rarely)
	s.give(s.alice, "bob", "agent:operator", "agent", s.fixer.ID)

	id := must(s.Client("bob").TriggerScheduledSession(s.ctx, "shop", "nightly"))(t).SessionID
	assert.Equal(t, "bob", s.session(id).CreatedByUserID)
	assertRefused(t, errOf(s.alice.TriggerScheduledSession(s.ctx, "shop", "nightly")), http.StatusConflict, id)
	runs := s.runs("nightly")
	require.Len(t, runs, 1)
	assert.Equal(t, []any{true, "fired", id}, []any{runs[0].Manual, runs[0].Outcome, runs[0].SessionID})
	after := s.schedule("nightly")
	assert.NotZero(t, after.LastRunAt)
	before.LastRunAt = after.LastRunAt
	assert.Equal(t, before, after)
}

func TestAMovedScheduleShowsNobodyTheSessionsOfAnotherAgent(t *testing.T) {
	s := newShop(t)
	tester := s.succeed(s.alice, "POST /projects/shop/agents", `{"name": "tester"}`)
	s.give(s.alice, "bob", "agent:observer", "agent", tester)
	s.plan("nightly", "fixer", rarely)
	first := must(s.alice.TriggerScheduledSession(s.ctx, "shop", "nightly"))(t).SessionID
	s.replan(s.alice, "nightly", `{"agent_id": "tester"}`)
	second := must(s.alice.TriggerScheduledSession(s.ctx, "shop", "nightly"))(t).SessionID

	assert.Equal(t, []string{second, first}, s.listed(s.alice, schedulesPath+"/nightly/runs"))
	assert.Equal(t, []string{second}, s.listed(s.Client("bob"), schedulesPath+"/nightly/runs"))
}

func TestAScheduleGoesWithItsAgentOrProjectButLeavesItsSessions(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "", rarely)
	session := must(s.alice.TriggerScheduledSession(s.ctx, "shop", "nightly"))(t).SessionID
	require.NoError(t, s.alice.DeleteScheduledSession(s.ctx, "shop", "nightly"))
	assert.Regexp(t, `^nightly-\d+$`, s.session(session).Name)

	again := s.plan("nightly", "", rarely).ID
	assert.Empty(t, s.runs("nightly"), "a new schedule inherits nothing")
	s.plan("weekly", "fixer", rarely)
	require.NoError(t, s.alice.DeleteAgent(s.ctx, "shop", "fixer"))
	assert.Equal(t, []string{again}, s.listed(s.alice, schedulesPath))

	require.NoError(t, s.alice.DeleteProject(s.ctx, "shop"))
	must(s.alice.CreateProject(s.ctx, client.ProjectCreate{Name: "shop"}))(t)
	assert.Empty(t, s.listed(s.alice, schedulesPath))
}
