package handlers

import (
	"context"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// noteEvent adds the reason for a session's present state to its history.
func (t *tx) noteEvent(ctx context.Context, session *db.Session) error {
	why := whyOf(session)
	event := db.RunnerEventCreateParams{SessionID: session.ID, Type: "Normal", Phase: session.Phase, Reason: why.Reason, Message: why.Message, Log: t.runnerLog}
	if session.Phase == string(oas.PhaseFailed) || session.Phase == string(oas.PhaseCreating) && why.Reason != wire.ReasonRunnerStarting {
		event.Type = "Warning"
	}
	return t.RunnerEventCreate(ctx, event)
}

// ListRunnerEvents returns a session's history.
func (s *Server) ListRunnerEvents(ctx context.Context, params oas.ListRunnerEventsParams) ([]oas.RunnerEvent, error) {
	newest, err := s.db.RunnerEventsNewest(ctx, params.SessionID)
	events := make([]oas.RunnerEvent, 0, len(newest))
	for _, row := range slices.Backward(newest) {
		events = append(events, oas.RunnerEvent{CreatedAt: row.CreatedAt.UTC(), Type: row.Type, Phase: row.Phase, Reason: row.Reason, Message: row.Message})
	}
	return events, err
}

// GetSessionLogs returns what the session's last runners left of their logs, and the present one's.
func (s *Server) GetSessionLogs(ctx context.Context, params oas.GetSessionLogsParams) (*oas.SessionLog, error) {
	session, err := s.db.SessionHead(ctx, params.SessionID)
	if err != nil {
		return nil, err
	}
	logs, err := s.db.RunnerLogsNewest(ctx, params.SessionID)
	slices.Reverse(logs)
	switch {
	case err == nil && hasRunner(&session):
		err = s.askRunner(ctx, func(ctx context.Context, runner *sdk.Client) error {
			live, err := runner.GetSessionLogs(ctx, session.ID)
			logs = append(logs, live.Log)
			return err
		})
		if apierr.BadGateway.Has(err) && len(logs) > 1 { // the earlier ones may say why
			logs, err = append(logs, "(The present runner cannot be reached, so its log is missing.)\n"), nil
		}
	case err == nil && len(logs) == 0:
		err = errNoRunner(session.Phase)
	}
	return &oas.SessionLog{Log: strings.Join(logs, "")}, err
}

// RecordPodEvents adds those of a cluster's events that the session lacks.
func (s *Server) RecordPodEvents(ctx context.Context, req *oas.PodEvents, params oas.RecordPodEventsParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) (err error) {
		for i := 0; i < len(req.Events) && err == nil; i++ {
			event := &req.Events[i]
			err = t.RunnerEventCopy(ctx, db.RunnerEventCopyParams{
				SessionID: params.SessionID, Key: event.Key, CreatedAt: event.CreatedAt, Type: event.Type, Reason: event.Reason, Message: event.Message,
			})
		}
		return err
	})
}
