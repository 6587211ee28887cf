package handlers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/scheduler"
)

const (
	// schedulePoll bounds how late a time fires that was not yet stored at the last look.
	schedulePoll  = 500 * time.Millisecond
	scheduleBatch = 200
	firingAtOnce  = 4
	maxMissedRuns = 100 // recorded for one gap
)

// fireSchedules runs on every replica. None leads: a schedule's row lock decides which one fires it.
func (s *Server) fireSchedules(ctx context.Context) {
	var inHand sync.Map // by id, so that a schedule that waits for a lock holds up no other
	var firing errgroup.Group
	firing.SetLimit(firingAtOnce)
	backOff := func(err error) {
		if s.noteFailure(ctx, "fire schedules", err); err != nil {
			pause(ctx, schedulePoll)
		}
	}
	for ctx.Err() == nil {
		soonest, err := s.db.ScheduledSessionsNext(ctx, scheduleBatch)
		backOff(err)
		wait := schedulePoll
		for _, i := range rand.Perm(len(soonest)) { // so that replicas share the work, and do not queue for the same rows
			due := soonest[i]
			if until := time.Until(*due.NextRunAt); until > 0 {
				wait = min(wait, until)
			} else if _, taken := inHand.LoadOrStore(due.ID, nil); !taken && ctx.Err() == nil {
				wait = 0 // more may be due than a batch holds
				firing.Go(func() error {
					defer inHand.Delete(due.ID)
					backOff(s.fire(ctx, due))
					return nil
				})
			}
		}
		pause(ctx, wait)
	}
	_ = firing.Wait() // they have logged their errors
}

// fire settles one schedule's due time. Only a database that is out of reach leaves it due.
func (s *Server) fire(ctx context.Context, due db.ScheduledSessionsNextRow) error {
	c := &call{
		id: newID(), operation: "fireScheduledSession", caller: authn.Identity{Type: authn.User},
		found: located{kindSchedule, due.ID, policy.Place{Project: due.ProjectID, Agent: orZero(due.AgentID)}},
	}
	ctx = withCall(ctx, c)
	err := s.write(ctx, func(ctx context.Context, t *tx) error {
		project, agent, err := t.lockForStart(ctx, c.found.at)
		if err != nil {
			return err
		}
		return t.settleDue(ctx, *due.NextRunAt, func(schedule *db.ScheduledSession) (db.ScheduleRunCreateParams, error) {
			return t.runAsEditor(ctx, &project, agent, schedule)
		})
	})
	if err == nil {
		return nil
	}
	refusal := refusalFor(c, err)
	switch refusal.Class {
	case apierr.Unavailable:
		return err
	case apierr.Internal:
		s.Log.ErrorContext(ctx, "a schedule's run failed", "schedule", due.ID, "operation_id", c.id, "error", err)
	}
	// All of that was undone, so the failure takes a transaction of its own.
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		return t.settleDue(ctx, *due.NextRunAt, func(*db.ScheduledSession) (db.ScheduleRunCreateParams, error) {
			return db.ScheduleRunCreateParams{Outcome: runFailed, Reason: "Its session could not be created: " + refusal.Reason + "."}, nil
		})
	})
}

// settleDue makes one attempt for all the times from due until now, records them, and moves the schedule on.
func (t *tx) settleDue(ctx context.Context, due time.Time, attempt func(*db.ScheduledSession) (db.ScheduleRunCreateParams, error)) error {
	t.unaudited = true // unless a session is created
	schedule, err := t.lockSchedule(ctx)
	if errors.Is(err, pgx.ErrNoRows) || errors.Is(err, errScheduleMoved) || err == nil && !orZero(schedule.NextRunAt).Equal(due) {
		return nil // another replica, or an edit, came first
	} else if err != nil {
		return err
	}
	times, err := scheduler.Parse(schedule.Schedule, schedule.Timezone)
	if err != nil { // a newer server stored it, or its zone is no more
		failure := db.ScheduleRunCreateParams{DueAt: due, Outcome: runFailed, Reason: fmt.Sprintf("It fires no more until it is edited, since its %v.", err)}
		return errors.Join(t.recordRun(ctx, &schedule, failure), t.ScheduledSessionAdvance(ctx, db.ScheduledSessionAdvanceParams{ID: schedule.ID}))
	}
	run, err := attempt(&schedule)
	if err != nil {
		return err
	}
	run.DueAt = times.Latest(due, time.Now())
	if run.Outcome == runFired && run.DueAt.After(due) {
		run.Reason = "It also makes up for the times that were missed."
	}
	runs := append(missedRuns(times, due, run.DueAt), run)
	for _, run := range runs {
		if err := t.recordRun(ctx, &schedule, run); err != nil {
			return err
		}
	}
	if first := runs[0]; first.Outcome != runFired { // one notification for a whole gap
		text := fmt.Sprintf("Schedule %s did not run at %s. %s", schedule.Name, first.DueAt.UTC().Format(time.RFC3339), first.Reason)
		if err := t.notify(ctx, db.NotificationCreateParams{ProjectID: schedule.ProjectID, Event: eventScheduleMissed, ObjectID: schedule.ID, Text: text}); err != nil {
			return err
		}
	}
	return t.ScheduledSessionAdvance(ctx, db.ScheduledSessionAdvanceParams{ID: schedule.ID, NextRunAt: new(times.Next(run.DueAt))})
}

// runAsEditor starts a run with the rights that the schedule's last editor has now, or says why not.
func (t *tx) runAsEditor(ctx context.Context, project *db.Project, agent *db.Agent, schedule *db.ScheduledSession) (run db.ScheduleRunCreateParams, err error) {
	grants, err := t.grantsOfUser(ctx, schedule.LastEditor)
	switch at := placeOfSchedule(schedule); {
	case err != nil:
	case !grants.Allow(neededToRun(at), at):
		run.Outcome = runFailed
		run.Reason = fmt.Sprintf("Its last editor, %s, lacks %s. Grant that, or have someone who holds it resume the schedule.", schedule.LastEditor, neededToRun(at))
	case agent != nil && agent.CurrentSessionID != nil:
		run.Outcome, run.Reason = runSkipped, fmt.Sprintf("Agent %s was busy with session %s.", agent.Name, *agent.CurrentSessionID)
	default:
		t.unaudited, t.event.Actor = false, schedule.LastEditor
		return t.startRun(ctx, project, agent, schedule, cause{user: schedule.LastEditor})
	}
	return run, err
}

// missedRuns are for the times from first up to, but without, latest.
func missedRuns(times scheduler.Schedule, first, latest time.Time) (missed []db.ScheduleRunCreateParams) {
	for at := first; at.Before(latest); at = times.Next(at) {
		if len(missed) == maxMissedRuns {
			missed[maxMissedRuns-1].Reason += fmt.Sprintf(" So it was with every later time before %s: only the first %d are listed.",
				latest.UTC().Format(time.RFC3339), maxMissedRuns)
			break
		}
		missed = append(missed, db.ScheduleRunCreateParams{DueAt: at, Outcome: runMissed, Reason: "No server could fire it before the next time had come."})
	}
	return missed
}
