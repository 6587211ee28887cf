package handlers

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// runnerPatience is how long a runner may be unreachable before a stream gives up on it.
// Most often the control plane says why within that time.
const runnerPatience = 3 * time.Second

var errRunnerUnreachable = apierr.BadGateway.New("the session's runner cannot be reached: see acpctl describe session")

// eventStream sends one subscriber a session's runs: live from the runner while that has them,
// and otherwise made anew from the record.
type eventStream struct {
	*Server
	waits

	out     *streams.SSE
	changes *streams.Subscription
	session string
	follow  bool

	after    int64                     // the runs of user messages up to this seq have been sent
	question db.MessageNextFromUserRow // the first user message after that, or zero if there is none yet
	inRun    bool                      // a run has started and not ended
	runSeq   int64                     // of the message that it answers
	awaited  bool                      // its runner has gone, and the next one may carry on
	closers  []agui.Event              // what would end its open parts
	done     bool

	threadID, runID string // the subscriber's own, if it gave any
}

// StreamSessionEvents sends the run that answers a user message, and with follow the later ones.
func (s *Server) StreamSessionEvents(ctx context.Context, params oas.StreamSessionEventsParams, w http.ResponseWriter) error {
	return s.streamEvents(ctx, w, &eventStream{session: params.SessionID, follow: params.Follow.Value}, func(ctx context.Context) (int64, error) {
		return s.userMessageSeq(ctx, params.SessionID, params.Seq.Value)
	})
}

// streamEvents runs a stream from the user message whose seq first returns.
func (s *Server) streamEvents(ctx context.Context, w http.ResponseWriter, stream *eventStream, first func(context.Context) (int64, error)) error {
	ctx, end, err := s.streamContext(ctx)
	if err != nil {
		return err
	}
	defer end()
	changes, unsubscribe := s.hub.Subscribe(streams.Sessions, stream.session)
	defer unsubscribe()
	seq, err := first(ctx)
	if err != nil {
		return whyEnded(ctx, err)
	}
	stream.told = map[string]bool{}
	stream.Server, stream.out, stream.changes, stream.after = s, streams.NewSSE(w), changes, max(0, seq-1)
	for !stream.done && err == nil {
		err = stream.step(ctx)
	}
	if stream.out.Opened() {
		defer stream.out.Flush()
	}
	if err == nil || !stream.out.Opened() {
		return whyEnded(ctx, err)
	}
	// A stream that the server merely cannot carry on is cut, so that its client reconnects.
	if refusal := refusalFor(callOf(ctx), err); ctx.Err() == nil && refusal.Class != apierr.Unavailable {
		stream.fail(agui.Event{Type: agui.RunError, Code: "StreamFailed", Message: refusal.Reason})
	}
	return nil
}

// userMessageSeq checks a seq that was asked for, or finds the newest. It is zero if there is none.
func (s *Server) userMessageSeq(ctx context.Context, session string, seq int64) (int64, error) {
	if seq == 0 {
		newest, err := s.db.MessageNewestFromUser(ctx, session)
		if errors.Is(err, pgx.ErrNoRows) {
			return 0, nil
		}
		return newest.Seq, err
	}
	message, err := s.db.MessageAt(ctx, db.MessageAtParams{SessionID: session, Seq: seq})
	if errors.Is(err, pgx.ErrNoRows) || err == nil && message.EventType != record.TypeUser {
		return 0, apierr.Invalid.New("seq must be that of a user message, and %d is not: see acpctl session messages", seq)
	}
	return seq, err
}

// step sends what can be sent in the session's present state, or waits for that state to change.
func (e *eventStream) step(ctx context.Context) error {
	session, err := e.db.SessionHead(ctx, e.session)
	if err != nil {
		return err
	}
	e.question, err = e.db.MessageNextFromUser(ctx, db.MessageNextFromUserParams{SessionID: e.session, AfterSeq: e.after})
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	settled := e.question.Seq != 0 && e.question.Seq <= session.SettledSeq
	if session.RunnerURL != "" && (session.Phase == string(oas.PhaseRunning) || session.Phase == string(oas.PhaseStopping)) {
		before, resumed := e.after, e.resumed
		if resumed != nil && resumed.RunnerID != session.RunnerID { // this one's run has nothing that was seen before
			e.resumed = nil
		}
		err := e.passOn(ctx, &session)
		if !e.inRun && e.after == before { // it sent nothing, and the record has what was seen
			e.resumed = resumed
		}
		switch {
		case e.done:
			e.out.Flush()
			return nil
		case !e.inRun && e.after != before:
			return nil // it made progress, so look again at once
		case e.inRun && !e.awaited || !settled:
			return e.outlast(ctx, &session, err)
		}
	}
	switch {
	case settled && e.awaited:
		return e.endAsRecorded(ctx)
	case settled:
		return e.replay(ctx, nil)
	case hasEnded(session.Phase):
		return e.reportEnded(ctx)
	case session.WaitingFor != "":
		if err := e.tellOfWait(ctx); err != nil || e.done {
			e.out.Flush()
			return err
		}
	}
	e.keepAlive()
	_, err = e.await(ctx, streams.Poll, func(*db.SessionHeadRow) bool { return true })
	return err
}

// outlast deals with a runner that went away or never answered.
func (e *eventStream) outlast(ctx context.Context, lost *db.SessionHeadRow, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if e.out.Opened() { // until it is, the subscriber can still be told with a status
		e.keepAlive()
	}
	forgot := sdk.Status(cause) == http.StatusNotFound
	explained, err := e.await(ctx, runnerPatience, func(now *db.SessionHeadRow) bool {
		return now.RunnerID != lost.RunnerID || now.Phase == string(oas.PhasePending) || forgot && now.SettledSeq != lost.SettledSeq
	})
	switch {
	case err != nil:
		return err
	case explained && e.inRun && e.runSeq > 0 && !forgot:
		e.awaitSuccessor()
	case e.inRun && !e.awaited:
		ending, err := e.ending(ctx)
		e.send(ending)
		return err
	case !explained && lost.Phase == string(oas.PhaseRunning):
		return errRunnerUnreachable
	}
	return nil
}

// reportEnded says why a message will get no answer, and with follow waits for the next start.
func (e *eventStream) reportEnded(ctx context.Context) error {
	ending, err := e.ending(ctx)
	switch after := e.after; {
	case err != nil:
		return err
	case e.awaited:
		e.send(ending)
		e.after = after
	case e.question.Seq != 0:
		err = e.replay(ctx, &ending)
		e.after = after
	case e.after == 0:
		e.fail(ending)
	}
	for started := false; err == nil && !started && !e.done; {
		e.keepAlive()
		started, err = e.await(ctx, streams.Poll, func(now *db.SessionHeadRow) bool { return !hasEnded(now.Phase) })
	}
	e.out.Flush()
	return err
}

// ending returns the event that ends a run whose runner is gone.
func (e *eventStream) ending(ctx context.Context) (agui.Event, error) {
	ending := agui.Event{Type: agui.RunError, Code: "RunnerLost", Message: "The connection to the session's runner was lost."}
	session, err := e.db.SessionGet(ctx, e.session)
	if why := whyOf(&session); err == nil && !isActive(session.Phase) {
		ending.Code, ending.Message = cmp.Or(why.Reason, session.Phase), "The session is "+session.Phase+". "+why.Message
	}
	return ending, err
}

// await waits for a change after which the session passes the test, and reports whether one came in time.
func (e *eventStream) await(ctx context.Context, limit time.Duration, test func(*db.SessionHeadRow) bool) (bool, error) {
	for timeout, late := time.After(limit), false; !late; {
		select {
		case <-e.changes.Ready():
			e.changes.Take()
		case <-timeout:
			late = true
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
		if session, err := e.db.SessionHead(ctx, e.session); err != nil || test(&session) {
			return err == nil, err
		}
	}
	return false, nil
}
