package handlers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// What becomes of a due time.
const (
	runFired   = "fired"
	runSkipped = "skipped"
	runMissed  = "missed"
	runFailed  = "failed"
)

var scheduleRuns = listing[db.ScheduleRun, oas.ScheduleRun]{
	kind: "ScheduleRun", table: "schedule_runs", order: "due_at DESC, id", permanent: true, show: rows.ScheduleRun,
}

// ListScheduleRuns lists what became of each due time, newest first.
func (s *Server) ListScheduleRuns(ctx context.Context, _ oas.ListScheduleRunsParams) (*oas.ScheduleRunList, error) {
	page, err := scheduleRuns.list(ctx, s, equal("scheduled_session_id", callOf(ctx).found.id))
	return (*oas.ScheduleRunList)(page), err
}

// ListScheduleSessions lists the sessions that a schedule started, newest first.
func (s *Server) ListScheduleSessions(ctx context.Context, _ oas.ListScheduleSessionsParams, w http.ResponseWriter) error {
	c := callOf(ctx)
	if c.hidden = !c.found.visibleTo(c.grants); c.hidden {
		return c.target.notFound()
	}
	var visible filter
	if !c.grants.Allow(c.rule.Needs, policy.Place{Project: c.found.at.Project}) {
		visible = equal("agent_id", c.found.at.Agent) // it may have had another agent before
	}
	return s.listSessions(ctx, w, equal("scheduled_session_id", c.found.id), visible)
}

// TriggerScheduledSession runs a schedule now, as the caller, even if it is suspended.
func (s *Server) TriggerScheduledSession(ctx context.Context, _ oas.TriggerScheduledSessionParams) (*oas.Triggered, error) {
	at := callOf(ctx).found.at
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Triggered, error) {
		project, agent, err := t.lockForStart(ctx, at)
		if err = cmp.Or(err, checkMayRun(ctx, at)); err != nil {
			return nil, err
		}
		schedule, err := t.lockSchedule(ctx)
		if err != nil {
			return nil, err
		}
		run, err := t.startRun(ctx, &project, agent, &schedule, byCaller(ctx))
		if err != nil {
			return nil, err
		}
		run.DueAt, run.Manual = time.Now(), true
		return &oas.Triggered{Status: "triggered", SessionID: *run.SessionID}, t.recordRun(ctx, &schedule, run)
	})
}

// neededToRun is the permission that starts a session at a place.
func neededToRun(at policy.Place) string {
	if at.Agent == "" {
		return "session:create"
	}
	return "agent:start"
}

func checkMayRun(ctx context.Context, at policy.Place) error {
	if !callOf(ctx).grants.Allow(neededToRun(at), at) {
		return apierr.Forbidden.New("the schedule's runs need %s, which your roles do not allow there: ask an owner, or an admin", neededToRun(at))
	}
	return nil
}

// startRun creates a run's session. The schedule, and its agent if it has one, must be locked.
func (t *tx) startRun(ctx context.Context, project *db.Project, agent *db.Agent, schedule *db.ScheduledSession, by cause) (db.ScheduleRunCreateParams, error) {
	session := newSession(project, agent, by)
	session.Name = cmp.Or(session.Name, fmt.Sprintf("%s-%d", schedule.Name, time.Now().Unix()))
	session.ScheduledSessionID, session.Prompt = &schedule.ID, schedule.SessionPrompt
	session.Timeout, session.StopOnRunFinished = schedule.Timeout, schedule.StopOnRunFinished
	session.InactivityTimeout = cmp.Or(schedule.InactivityTimeout, session.InactivityTimeout)
	t.event.Detail = "schedule " + schedule.Name
	_, err := t.createSession(ctx, project, agent, &session, true)
	return db.ScheduleRunCreateParams{Outcome: runFired, SessionID: &session.ID}, err
}

// recordRun is where every run is written, whatever became of it. A time is recorded only once,
// although a clock that was set back can make it due twice.
func (t *tx) recordRun(ctx context.Context, schedule *db.ScheduledSession, run db.ScheduleRunCreateParams) error {
	run.ID, run.ScheduledSessionID = newID(), schedule.ID
	written, err := t.ScheduleRunCreate(ctx, run)
	switch {
	case err != nil || run.Outcome != runFired:
		return err
	case written == 0:
		return apierr.Conflict.New("the schedule has run for that time already")
	}
	return t.ScheduledSessionRan(ctx, schedule.ID)
}
