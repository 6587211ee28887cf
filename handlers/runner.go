package handlers

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// RegisterRunner makes a new runner the session's only one.
func (s *Server) RegisterRunner(ctx context.Context, req *oas.RunnerCreate, _ oas.RegisterRunnerParams) (*oas.Runner, error) {
	runner := &oas.Runner{RunnerID: cmp.Or(req.RunnerID.Value, newID())}
	_, err := s.changeSession(ctx, func(_ context.Context, _ *tx, session *db.Session) error {
		if !isActive(session.Phase) || session.WaitingFor != "" {
			return apierr.Conflict.New("the session is not active or has to wait, so it takes no runner")
		}
		if req.RunnerID.Value == "" {
			session.IdleSince = nil
		} else if req.RunnerID.Value != session.RunnerID {
			return apierr.Conflict.New("that runner was replaced")
		}
		session.RunnerID, session.RunnerURL = runner.RunnerID, req.URL
		return nil
	})
	return runner, err
}

// IssueRunnerToken signs a token for the session's present runner, or for one of that runner's sidecars.
func (s *Server) IssueRunnerToken(ctx context.Context, req *oas.Runner, params oas.IssueRunnerTokenParams) (*oas.RunnerToken, error) {
	session, err := s.db.SessionHead(ctx, params.SessionID)
	if err != nil {
		return nil, err
	}
	if session.RunnerID == "" || session.RunnerID != req.RunnerID {
		return nil, apierr.Conflict.New("that runner was replaced, or its session has ended")
	}
	expiry := time.Now().Add(s.RunnerTokenTTL).Truncate(time.Second).UTC()
	holder := authn.Identity{Type: authn.Runner, Name: session.ID, RunnerID: req.RunnerID, CredentialID: req.CredentialID.Value, ExpiresAt: expiry}
	inbound := s.Signer.InboundToken(req.RunnerID)
	if req.Gateway.Value { // it must go on reporting calls even once it has lost its credential
		holder.Type, inbound = authn.Gateway, ""
	} else if holder.CredentialID != "" {
		if gets, err := s.sessionGets(ctx, placeOfHead(&session), holder.CredentialID); err != nil || !gets {
			return nil, cmp.Or[error](err, apierr.Forbidden.New("the session does not get that credential: bind it first"))
		}
		holder.Type, inbound = authn.Sidecar, ""
	}
	token, err := s.Signer.Sign(holder)
	return &oas.RunnerToken{Token: token, ExpiresAt: expiry, InboundToken: optional(inbound)}, err
}

// RecordSessionMessage stores what the agent said or did.
func (s *Server) RecordSessionMessage(ctx context.Context, req *oas.RecordCreate, params oas.RecordSessionMessageParams) (*oas.SessionMessage, error) {
	if strings.EqualFold(req.EventType, record.TypeUser) || strings.EqualFold(req.EventType, record.TypeFeedback) {
		return nil, apierr.Forbidden.New("a runner cannot write user messages or feedback")
	}
	return s.push(ctx, db.SessionMessage{
		SessionID: params.SessionID, EventType: req.EventType, Payload: req.Payload, ReplyTo: req.ReplyTo.Value,
	}, params.IdempotencyKey.Value)
}

// ReportSessionProgress moves the cursors that give each user message its state.
func (s *Server) ReportSessionProgress(ctx context.Context, req *oas.Progress, params oas.ReportSessionProgressParams) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	err := s.db.SessionAdvance(ctx, db.SessionAdvanceParams{
		ID: params.SessionID, DeliveredSeq: req.DeliveredSeq.Value, SettledSeq: req.SettledSeq.Value, SDKSessionID: req.SdkSessionID.Value,
		Activity: string(req.Activity.Value),
	})
	at := callOf(ctx).found.at
	s.hub.Publish(streams.Change{Topic: streams.Sessions, ID: params.SessionID, Place: at})
	if turnEnded := req.SettledSeq.Value > 0 && !req.Background.Value; err == nil && (turnEnded || req.Activity.Value == oas.ProgressActivityIdle) {
		err = s.closeApprovals(ctx, at, turnEnded)
	}
	if err != nil || req.SettledSeq.Value == 0 || at.Agent == "" {
		return err
	}
	return s.deliverAtBoundary(ctx, at)
}
