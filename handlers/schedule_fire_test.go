package handlers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
)

// setDue moves a schedule's next time, as if the clock had moved instead, and returns it.
func (s *shop) setDue(name string, at time.Time) time.Time {
	s.t.Helper()
	at = at.Truncate(time.Microsecond).UTC()
	must(s.Pool.Exec(s.ctx, "UPDATE scheduled_sessions SET next_run_at = $2 WHERE name = $1", name, at))(s.t)
	return at
}

// runs returns a schedule's history, oldest first.
func (s *shop) runs(name string) []client.ScheduleRun {
	s.t.Helper()
	return must(s.alice.ListScheduleRuns(s.ctx, "shop", name, &client.ListScheduleRunsParams{OrderBy: new("due_at"), Size: new(int32(1000))}))(s.t).Items
}

// awaitFiring waits until a schedule is due no more, and returns its history.
func (s *shop) awaitFiring(name string) []client.ScheduleRun {
	s.t.Helper()
	s.await(name+" fires", func() bool {
		next := s.schedule(name).NextRunAt
		return next.IsZero() || next.After(time.Now())
	})
	return s.runs(name)
}

// fireNow makes a schedule due, and returns what became of that.
func (s *shop) fireNow(name string) client.ScheduleRun {
	s.t.Helper()
	due := s.setDue(name, time.Now())
	runs := s.awaitFiring(name)
	require.Equal(s.t, due, runs[len(runs)-1].DueAt.UTC())
	return runs[len(runs)-1]
}

func TestADueScheduleStartsItsAgentAsItsLastEditor(t *testing.T) {
	s := newShop(t)
	must(s.alice.UpdateAgent(s.ctx, "shop", "fixer", nil, client.AgentPatch{LLMModel: new("usual")}))(t)
	s.give(s.alice, "bob", "agent:operator", "agent", s.fixer.ID)
	s.plan("nightly", "fixer", rarely)
	edited := s.replan(s.Client("bob"), "nightly", `{"timeout": 600, "inactivity_timeout": 60}`)
	s.leave("The cart is flaky.")

	run := s.fireNow("nightly")

	require.Equal(t, []any{"fired", "", false}, []any{run.Outcome, run.Reason, run.Manual})
	session := s.session(run.SessionID)
	assert.Equal(t, []any{"bob", edited.ID, "usual", int32(600), int32(60), true, client.PhasePending}, []any{
		session.CreatedByUserID, session.ScheduledSessionID, session.LLMModel, session.Timeout, session.InactivityTimeout, session.StopOnRunFinished, session.Phase,
	})
	assert.Regexp(t, `(?s)The cart is flaky.*# Task\n\nFix what fails`, s.messages(session.ID)[0].Payload)
	fired := s.schedule("nightly")
	assert.NotZero(t, fired.LastRunAt)
	assert.Equal(t, edited.UpdatedAt, fired.UpdatedAt)
	event := must(s.alice.ListAuditEvents(s.ctx, nil))(t).Items[0]
	assert.Equal(t, []string{"fireScheduledSession", "bob", session.ID, "schedule nightly"}, []string{event.Operation, event.Actor, event.ObjectID, event.Detail})
}

func TestThreeReplicasFireEachTimeOnce(t *testing.T) {
	s := newShop(t)
	s.Replica()
	s.Replica()
	names := []string{"a", "b", "c", "d", "e", "f"}
	for _, name := range names {
		s.plan(name, "", "@every 1s") // with no agent, nothing else would stop a second session
	}
	for _, name := range names {
		s.await(name+" has been due three times", func() bool { return len(s.runs(name)) >= 3 })
		must(s.alice.SuspendScheduledSession(s.ctx, "shop", name))(t)

		runs, started := s.runs(name), []string{}
		for i, run := range runs {
			assert.Equal(t, runs[0].DueAt.Add(time.Duration(i)*time.Second), run.DueAt)
			assert.False(t, run.CreatedAt.Before(run.DueAt), "it fired early")
			if run.Outcome != "missed" { // which a busy machine may cause
				assert.Equal(t, "fired", run.Outcome, run.Reason)
				started = append(started, run.SessionID)
			}
		}
		assert.ElementsMatch(t, started, s.listed(s.alice, schedulesPath+"/"+name+"/runs"))
	}
}

func TestATimeThatComesAgainFiresNoSecondSession(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "", rarely)
	run := s.fireNow("nightly")

	s.setDue("nightly", run.DueAt) // as a replica whose clock is behind might

	assert.Equal(t, []client.ScheduleRun{run}, s.awaitFiring("nightly"))
	assert.Equal(t, []string{run.SessionID}, s.listed(s.alice, "/sessions"))
}

func TestABusyAgentIsSkipped(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "fixer", rarely)
	busy := s.start().ID

	run := s.fireNow("nightly")
	assert.Equal(t, []string{"skipped", "Agent fixer was busy with session " + busy + ".", ""}, []string{run.Outcome, run.Reason, run.SessionID})
	assert.Zero(t, s.schedule("nightly").LastRunAt)

	s.setPhase(busy, client.PhaseCompleted)
	assert.Equal(t, "fired", s.fireNow("nightly").Outcome)
}

func TestARunFailsWhileItsLastEditorLacksTheRight(t *testing.T) {
	s := newShop(t)
	binding := s.give(s.alice, "bob", "project:editor", "project", "shop")
	for name, agent := range map[string]string{"agent": "fixer", "session": ""} {
		s.plan(name, agent, rarely)
		s.replan(s.Client("bob"), name, `{}`)
	}
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, binding))

	for name, needed := range map[string]string{"agent": "agent:start", "session": "session:create"} {
		run := s.fireNow(name)
		assert.Equal(t, "failed", run.Outcome)
		assert.Contains(t, run.Reason, "bob, lacks "+needed)
	}
	assert.Empty(t, s.listed(s.alice, "/sessions"))

	must(s.alice.ResumeScheduledSession(s.ctx, "shop", "agent"))(t)
	assert.Equal(t, "alice", s.session(s.fireNow("agent").SessionID).CreatedByUserID)
}

func TestAFailedRunLeavesNothingBehindAndBlocksNoLaterOne(t *testing.T) {
	for reason, sql := range map[string][2]string{
		"repo_url": {"UPDATE agents SET repo_url = '--upload-pack=x'", "UPDATE agents SET repo_url = ''"},
		"its log has the cause": {
			"ALTER TABLE session_messages ADD CONSTRAINT broken CHECK (false)", "ALTER TABLE session_messages DROP CONSTRAINT broken",
		},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newShop(t)
			s.plan("nightly", "fixer", rarely)
			s.leave("Do not lose me.")
			must(s.Pool.Exec(s.ctx, sql[0]))(t)

			run := s.fireNow("nightly")
			assert.Equal(t, "failed", run.Outcome)
			assert.Contains(t, run.Reason, reason)
			assert.Empty(t, s.listed(s.alice, "/sessions"))
			assert.Len(t, s.unread(), 1)

			must(s.Pool.Exec(s.ctx, sql[1]))(t)
			assert.Equal(t, "fired", s.fireNow("nightly").Outcome)
		})
	}
}

func TestAScheduleThatCannotBeReadSaysSoAndWaitsForAnEdit(t *testing.T) {
	s := newShop(t)
	s.plan("nightly", "fixer", rarely)
	must(s.Pool.Exec(s.ctx, "UPDATE scheduled_sessions SET timezone = 'Atlantic/Atlantis'"))(t)

	assert.Contains(t, s.fireNow("nightly").Reason, `timezone "Atlantic/Atlantis" is unknown`)
	assert.NotZero(t, s.replan(s.alice, "nightly", `{"timezone": "UTC"}`).NextRunAt)
}

func TestAScheduleThatWaitsForALockHoldsUpNoOther(t *testing.T) {
	s := newShop(t)
	s.plan("held", "fixer", rarely)
	s.plan("free", "", rarely)
	holder := must(s.Pool.Begin(s.ctx))(t)
	t.Cleanup(func() { _ = holder.Rollback(s.ctx) })
	must(holder.Exec(s.ctx, "SELECT FROM agents FOR NO KEY UPDATE"))(t)
	s.setDue("held", time.Now())

	for range 2 {
		assert.Equal(t, "fired", s.fireNow("free").Outcome)
	}
	must(s.alice.SuspendScheduledSession(s.ctx, "shop", "held"))(t)
	require.NoError(t, holder.Rollback(s.ctx))
	s.start() // takes its turn after the schedule
	assert.Empty(t, s.runs("held"), "it was suspended while it waited")
}

func TestAfterDowntimeThereIsOneCatchUpRun(t *testing.T) {
	s := newShop(t)
	s.Replica()
	for hours, listed := range map[int]int{3: 3, 100: 100, 100_000: 100} {
		name := fmt.Sprint("down-", hours)
		s.plan(name, "", "@every 1h")
		first := s.setDue(name, time.Now().Truncate(time.Second).Add(-time.Duration(hours)*time.Hour))

		runs := s.awaitFiring(name)

		require.Len(t, runs, listed+1)
		for i, run := range runs[:listed] {
			assert.Equal(t, []any{"missed", first.Add(time.Duration(i) * time.Hour)}, []any{run.Outcome, run.DueAt.UTC()})
		}
		cut := slices.ContainsFunc(runs, func(run client.ScheduleRun) bool { return strings.Contains(run.Reason, "only the first 100") })
		assert.Equal(t, hours > listed, cut)
		catchUp := runs[listed]
		assert.Equal(t, first.Add(time.Duration(hours)*time.Hour), catchUp.DueAt.UTC())
		assert.Equal(t, []string{catchUp.SessionID}, s.listed(s.alice, schedulesPath+"/"+name+"/runs"))
		assert.Equal(t, catchUp.DueAt.Add(time.Hour), s.schedule(name).NextRunAt)
	}
}
