package handlers

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
)

var inboxMessages = listing[db.InboxMessage, oas.InboxMessage]{
	kind: "InboxMessage", table: "inbox_messages", order: "read, created_at, id", show: rows.InboxMessage,
}

// ListInboxMessages lists an agent's inbox, unread messages first.
func (s *Server) ListInboxMessages(ctx context.Context, _ oas.ListInboxMessagesParams) (*oas.InboxMessageList, error) {
	page, err := inboxMessages.list(ctx, s, equal("agent_id", callOf(ctx).found.at.Agent))
	return (*oas.InboxMessageList)(page), err
}

// SendInboxMessage leaves a message for the agent.
func (s *Server) SendInboxMessage(ctx context.Context, req *oas.InboxMessageCreate, _ oas.SendInboxMessageParams) (*oas.InboxMessage, error) {
	c := callOf(ctx)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.InboxMessage, error) {
		by, fromAgent, err := t.causeOf(ctx)
		if err != nil {
			return nil, err
		}
		message, sender := db.InboxCreateParams{Body: req.Body, Held: t.overHopLimit(by)}, c.caller.Name
		if by.session == nil { // an agent cannot pass for someone else
			fromAgent, message.FromName = req.FromAgentID.Value, req.FromName.Value
		}
		if fromAgent != "" {
			agent, err := t.findAgent(ctx, "from_agent_id", c.found.at.Project, fromAgent)
			if err != nil {
				return nil, err
			}
			message.FromAgentID, sender = &agent.ID, agent.Name
		}
		message.FromName = cmp.Or(message.FromName, sender)
		stored, err := t.post(ctx, c.found.at, message, by)
		t.about(kindInboxMessage, stored.ID)
		return new(rows.InboxMessage(&stored)), err
	})
}

// UpdateInboxMessage marks a message as read or unread.
func (s *Server) UpdateInboxMessage(ctx context.Context, req *oas.InboxMessagePatch, params oas.UpdateInboxMessageParams) (*oas.InboxMessage, error) {
	change := db.InboxSetReadParams{ID: params.MsgID, AgentID: callOf(ctx).found.at.Agent}
	if req.Read.Set {
		change.Read = &req.Read.Value
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.InboxMessage, error) {
		stored, err := t.InboxLock(ctx, db.InboxLockParams{ID: change.ID, AgentID: change.AgentID})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, notFound("inbox message", params.MsgID)
		} else if err = cmp.Or(err, checkMatch(ctx, stored.UpdatedAt)); err != nil {
			return nil, err
		}
		t.about(kindInboxMessage, stored.ID)
		stored, err = t.InboxSetRead(ctx, change)
		return new(rows.InboxMessage(&stored)), err
	})
}

// DeleteInboxMessage deletes a message.
func (s *Server) DeleteInboxMessage(ctx context.Context, params oas.DeleteInboxMessageParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		t.about(kindInboxMessage, params.MsgID)
		deleted, err := t.InboxDelete(ctx, db.InboxDeleteParams{ID: params.MsgID, AgentID: callOf(ctx).found.at.Agent})
		if err == nil && deleted == 0 {
			return notFound("inbox message", params.MsgID)
		}
		return err
	})
}
