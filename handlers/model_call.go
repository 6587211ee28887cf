package handlers

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/prices"
)

// ReviewModelCall holds a call to every budget that its session is under.
func (s *Server) ReviewModelCall(ctx context.Context, req *oas.PlannedCall, params oas.ReviewModelCallParams) (*oas.Verdict, error) {
	payers, err := s.db.SessionPayers(ctx, params.SessionID)
	if err != nil {
		return nil, err
	}
	caps, err := s.db.CapsOf(ctx, payers)
	verdict := &oas.Verdict{Decision: oas.VerdictDecisionAllow, Guarded: len(caps) > 0}
	switch _, priced := s.Prices.Find(req.Model); {
	case err != nil || len(caps) == 0:
	case !priced:
		verdict.Decision = oas.VerdictDecisionDeny
		verdict.Message.SetTo(fmt.Sprintf("The session is under a budget, and the model %q has no price. Choose another model, or have the operator add it to the server's --prices.", req.Model))
	case overBudget(caps) != "":
		verdict.Decision = oas.VerdictDecisionWait
		_, err = s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) error {
			if t.unaudited = true; !hasAgentAtWork(session) {
				return nil
			}
			return errors.Join(t.park(ctx, session), t.announceCaps(ctx, placeOfSession(session), caps))
		})
	}
	return verdict, err
}

// RecordModelCall adds a call to its session's totals, and its cost to what each of the session's payers has spent.
func (s *Server) RecordModelCall(ctx context.Context, req *oas.ModelUsage, params oas.RecordModelCallParams) error {
	used := prices.Usage{
		Input: int64(req.InputTokens.Value), Output: int64(req.OutputTokens.Value), CacheRead: int64(req.CacheReadTokens.Value),
		CacheWrite: int64(req.CacheWriteTokens.Value), LongCacheWrite: int64(req.LongCacheWriteTokens.Value), WebSearches: int64(req.WebSearches.Value),
	}
	call := db.ModelCallCreateParams{
		SessionID: params.SessionID, Key: req.Key, Model: req.Model, InputTokens: used.Input, OutputTokens: used.Output,
		CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite, LongCacheWriteTokens: used.LongCacheWrite, WebSearches: used.WebSearches,
	}
	if price, priced := s.Prices.Find(req.Model); priced {
		call.CostUSD = new(price.Cost(used))
	}
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		t.unaudited = true
		payers, err := t.ModelCallCreate(ctx, call)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := t.SpendAdd(ctx, db.SpendAddParams{Payers: payers, CostUSD: orZero(call.CostUSD)}); err != nil {
			return err
		}
		caps, err := t.CapsOf(ctx, payers)
		if err != nil {
			return err
		}
		return t.announceCaps(ctx, callOf(ctx).found.at, caps)
	})
}
