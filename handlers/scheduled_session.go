package handlers

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/scheduler"
)

const (
	defaultTimezone = "UTC"
	claudeBridge    = "claude-code"
	shownNextRuns   = 3
)

var schedules = listing[db.ScheduledSession, oas.ScheduledSession]{
	kind: "ScheduledSession", table: "scheduled_sessions", order: "name, id", show: showSchedule,
	scopes: map[policy.Scope]string{policy.Project: "project_id", policy.Agent: "agent_id"},
}

// suspension is the one change that leaves a schedule's last editor as it is.
var suspension = oas.ScheduledSessionPatch{Enabled: oas.NewOptNilBool(false)}

var errScheduleMoved = apierr.Conflict.New("the schedule has just been moved to another agent: try again")

func showSchedule(schedule *db.ScheduledSession) oas.ScheduledSession {
	shown := rows.ScheduledSession(schedule)
	if times, err := scheduler.Parse(schedule.Schedule, schedule.Timezone); err == nil && schedule.NextRunAt != nil {
		for at := *schedule.NextRunAt; len(shown.NextRuns) < shownNextRuns; at = times.Next(at) {
			shown.NextRuns = append(shown.NextRuns, at.In(times.Zone()).Format(time.RFC3339))
		}
	}
	return shown
}

func placeOfSchedule(schedule *db.ScheduledSession) policy.Place {
	return policy.Place{Project: schedule.ProjectID, Agent: orZero(schedule.AgentID)}
}

// ListScheduledSessions lists a project's schedules by name.
func (s *Server) ListScheduledSessions(ctx context.Context, params oas.ListScheduledSessionsParams) (*oas.ScheduledSessionList, error) {
	page, err := schedules.list(ctx, s, equal("project_id", params.ProjectID))
	return (*oas.ScheduledSessionList)(page), err
}

// GetScheduledSession returns a schedule.
func (s *Server) GetScheduledSession(ctx context.Context, params oas.GetScheduledSessionParams) (*oas.ScheduledSession, error) {
	schedule, err := s.db.ScheduledSessionFind(ctx, db.ScheduledSessionFindParams{ProjectID: params.ProjectID, Key: callOf(ctx).found.id})
	return new(showSchedule(&schedule)), err
}

// CreateScheduledSession creates a schedule, enabled unless told otherwise.
func (s *Server) CreateScheduledSession(ctx context.Context, req *oas.ScheduledSessionCreate, _ oas.CreateScheduledSessionParams) (*oas.ScheduledSession, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.ScheduledSession, error) {
		at, err := t.lockPlaceOfRuns(ctx, req.AgentID.Value)
		if err = cmp.Or(err, checkMayRun(ctx, at)); err != nil {
			return nil, err
		}
		schedule := rows.NewScheduledSession(newID())
		rows.ApplyScheduledSessionCreate(&schedule, req)
		schedule.ProjectID, schedule.AgentID, schedule.LastEditor = at.Project, orNil(at.Agent), callOf(ctx).caller.Name
		schedule.Enabled, schedule.StopOnRunFinished = req.Enabled.Or(true), req.StopOnRunFinished.Or(true)
		return t.saveSchedule(ctx, &schedule, &db.ScheduledSession{})
	})
}

// UpdateScheduledSession changes the fields that the request holds. The schedule then runs as the caller.
func (s *Server) UpdateScheduledSession(ctx context.Context, req *oas.ScheduledSessionPatch, _ oas.UpdateScheduledSessionParams) (*oas.ScheduledSession, error) {
	c := callOf(ctx)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (_ *oas.ScheduledSession, err error) {
		at := c.found.at
		if req.AgentID.Set {
			if at, err = t.lockPlaceOfRuns(ctx, req.AgentID.Value); err == nil && at != c.found.at {
				err = checkMayRun(ctx, at)
			}
			if err != nil {
				return nil, err
			}
		}
		stored, err := t.lockSchedule(ctx)
		if err != nil {
			return nil, err
		}
		schedule := stored
		rows.ApplyScheduledSessionPatch(&schedule, req)
		schedule.AgentID = orNil(at.Agent)
		schedule.Enabled = schedule.Enabled || req.Enabled.Null
		schedule.StopOnRunFinished = schedule.StopOnRunFinished || req.StopOnRunFinished.Null
		if !reflect.DeepEqual(req, &suspension) {
			schedule.LastEditor = c.caller.Name
		}
		if err := cmp.Or(checkMatch(ctx, stored.UpdatedAt), changeKeys(req, schedule.Labels, schedule.Annotations)); err != nil {
			return nil, err
		}
		return t.saveSchedule(ctx, &schedule, &stored)
	})
}

// SuspendScheduledSession keeps a schedule from firing.
func (s *Server) SuspendScheduledSession(ctx context.Context, _ oas.SuspendScheduledSessionParams) (*oas.ScheduledSession, error) {
	return s.UpdateScheduledSession(ctx, &suspension, oas.UpdateScheduledSessionParams{})
}

// ResumeScheduledSession lets a schedule fire again. It is an edit, or it would start runs with another's rights.
func (s *Server) ResumeScheduledSession(ctx context.Context, _ oas.ResumeScheduledSessionParams) (*oas.ScheduledSession, error) {
	return s.UpdateScheduledSession(ctx, &oas.ScheduledSessionPatch{Enabled: oas.NewOptNilBool(true)}, oas.UpdateScheduledSessionParams{})
}

// DeleteScheduledSession deletes a schedule. Its sessions stay.
func (s *Server) DeleteScheduledSession(ctx context.Context, _ oas.DeleteScheduledSessionParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		schedule, err := t.lockSchedule(ctx)
		if err != nil {
			return err
		}
		return t.ScheduledSessionDelete(ctx, db.ScheduledSessionDeleteParams{ID: schedule.ID})
	})
}

// lockPlaceOfRuns resolves a request's agent_id, which may be empty, and keeps the place from being deleted.
func (t *tx) lockPlaceOfRuns(ctx context.Context, agent string) (policy.Place, error) {
	at := policy.Place{Project: callOf(ctx).found.at.Project}
	if agent != "" {
		found, err := t.findAgent(ctx, "agent_id", at.Project, agent)
		if err != nil {
			return at, err
		}
		at.Agent = found.ID
	}
	_, _, err := t.lockForStart(ctx, at)
	return at, err
}

// lockSchedule locks the call's schedule, provided that it still lies where the call found it.
func (t *tx) lockSchedule(ctx context.Context) (db.ScheduledSession, error) {
	found := callOf(ctx).found
	schedule, err := t.ScheduledSessionLock(ctx, found.id)
	if err == nil && placeOfSchedule(&schedule) != found.at {
		err = errScheduleMoved
	}
	return schedule, err
}

// saveSchedule keeps the stored next time unless the times have changed, so that an edit loses no run.
func (t *tx) saveSchedule(ctx context.Context, schedule, stored *db.ScheduledSession) (*oas.ScheduledSession, error) {
	if err := checkControls(ctx, schedule.ProjectID, controls{budget: stored.BudgetUSD, period: stored.BudgetPeriod}, controls{budget: schedule.BudgetUSD, period: schedule.BudgetPeriod}); err != nil {
		return nil, err
	}
	schedule.Timezone = cmp.Or(schedule.Timezone, defaultTimezone)
	times, err := scheduler.Parse(schedule.Schedule, schedule.Timezone)
	switch {
	case err != nil:
		return nil, apierr.Invalid.New("%v", err)
	case cmp.Or(schedule.RunnerType, claudeBridge) != claudeBridge:
		return nil, apierr.Invalid.New("runner_type %.64q does not exist: give %s, or leave it out", schedule.RunnerType, claudeBridge)
	case !schedule.Enabled:
		schedule.NextRunAt = nil
	case stored.NextRunAt == nil || schedule.Schedule != stored.Schedule || schedule.Timezone != stored.Timezone:
		schedule.NextRunAt = new(times.Next(time.Now()))
	}
	t.about(kindSchedule, schedule.ID)
	saved, err := t.ScheduledSessionSave(ctx, db.ScheduledSessionSaveParams(*schedule))
	if violates(err, "scheduled_sessions_name") {
		return nil, apierr.Conflict.New("project %q has a schedule named %q already: choose another name", schedule.ProjectID, schedule.Name)
	}
	return new(showSchedule(&saved)), err
}
