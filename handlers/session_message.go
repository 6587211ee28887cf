package handlers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

var sessionMessages = listing[db.SessionMessage, oas.SessionMessage]{
	kind: "SessionMessage", table: "session_messages", order: "seq", permanent: true, show: rows.SessionMessage,
}

// SearchSessionMessages lists messages of the one session that the search names.
func (s *Server) SearchSessionMessages(ctx context.Context, params oas.SearchSessionMessagesParams) (*oas.SessionMessageList, error) {
	c := callOf(ctx)
	if _, err := sessionMessages.narrow(c, new(conditions)); err != nil {
		return nil, err
	}
	session, pinned := search.Pinned(params.Search.Value, "session_id")
	if !pinned {
		return nil, apierr.BadRequest.New("search must hold session_id = '...', alone or joined to the rest by and")
	}
	c.target, c.rule.On = target{kind: kindSession, key: session}, permissions.Session
	if err := s.authorize(ctx, c); err != nil {
		return nil, err
	}
	page, err := sessionMessages.list(ctx, s, equal("session_id", c.found.id))
	return (*oas.SessionMessageList)(page), err
}

// PushSessionMessage stores a message for the agent.
func (s *Server) PushSessionMessage(ctx context.Context, req *oas.SessionMessageCreate, params oas.PushSessionMessageParams) (*oas.SessionMessage, error) {
	if cmp.Or(req.EventType.Value, record.TypeUser) != record.TypeUser {
		return nil, apierr.Invalid.New("event_type must be user: only a session's runner writes the other types")
	}
	return s.push(ctx, db.SessionMessage{SessionID: params.SessionID, EventType: record.TypeUser, Payload: req.Payload}, params.IdempotencyKey.Value)
}

// push appends a message, or returns the one that was stored under its key.
func (s *Server) push(ctx context.Context, message db.SessionMessage, key string) (*oas.SessionMessage, error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	if message.ID = newID(); key != "" {
		message.IdempotencyKey = new(string(callOf(ctx).caller.Type) + " " + key) // so that a runner cannot take a user's key
	}
	appended := db.MessageAppendParams{
		SessionID: message.SessionID, ID: message.ID, EventType: message.EventType, Payload: message.Payload,
		ReplyTo: message.ReplyTo, IdempotencyKey: message.IdempotencyKey,
	}
	stored, err := s.appender.append(ctx, appended)
	if errors.Is(err, pgx.ErrNoRows) { // the session is asleep, or else gone
		_, err = s.changeSession(ctx, func(ctx context.Context, t *tx, session *db.Session) (err error) {
			if err := t.wake(ctx, session); err != nil {
				return err
			}
			stored, err = t.MessageAppend(ctx, appended)
			return err
		})
	}
	if violates(err, "session_messages_idempotency") {
		first, err := s.db.MessageByKey(ctx, db.MessageByKeyParams{SessionID: message.SessionID, IdempotencyKey: message.IdempotencyKey})
		if err == nil && (first.Payload != message.Payload || first.EventType != message.EventType) {
			return nil, apierr.Conflict.New("this idempotency key was used for another message, seq %d: use a new key", first.Seq)
		}
		return new(rows.SessionMessage(&first)), err
	} else if err != nil {
		return nil, err
	}
	s.hub.Publish(streams.Change{Topic: streams.Messages, ID: message.SessionID})
	message.Seq, message.CreatedAt = stored.Seq, stored.CreatedAt
	return new(rows.SessionMessage(&message)), nil
}

// appendMessage adds a message of the server's own, as part of a larger change.
func (t *tx) appendMessage(ctx context.Context, session *db.Session, eventType, payload string, replyTo int64) error {
	stored, err := t.MessageAppend(ctx, db.MessageAppendParams{
		SessionID: session.ID, ID: newID(), EventType: eventType, Payload: payload, ReplyTo: replyTo, Hops: session.Hops,
	})
	if session.LastSeq = stored.Seq; eventType == record.TypeUser {
		session.LastUserSeq, session.IdleSince = stored.Seq, nil
	}
	t.announce(streams.Change{Topic: streams.Messages, ID: session.ID})
	return err
}

// ListSessionMessages sends a session's record, as an array or as a stream that stays open.
func (s *Server) ListSessionMessages(ctx context.Context, params oas.ListSessionMessagesParams, w http.ResponseWriter) error {
	after := params.LastEventID.Or(params.AfterSeq.Value)
	if !strings.Contains(strings.ToLower(params.Accept.Value), "text/event-stream") {
		return s.sendRecord(ctx, params.SessionID, after, w, "", "")
	}
	ctx, end, err := s.streamContext(ctx)
	if err != nil {
		return err
	}
	defer end()
	out := streams.NewSSE(w)
	out.Flush()
	for page, err := range s.feeds.Follow(ctx, params.SessionID, after, streams.PingEvery) {
		if err != nil {
			break // the client reconnects, and is told then if it cannot go on
		}
		if len(page) == 0 {
			out.Ping()
		}
		for i := range page {
			out.Send(page[i].Seq, page[i].JSON)
		}
		if !out.Flush() {
			break
		}
	}
	return nil
}

// sendRecord writes a JSON array of any length in bounded memory, between an opening and a closing.
func (s *Server) sendRecord(ctx context.Context, session string, after int64, w http.ResponseWriter, opening, closing string) error {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	separator := opening + "["
	for page, err := range s.feeds.Read(ctx, session, after) {
		if err != nil && separator != "," {
			return err
		}
		for i := 0; i < len(page) && err == nil; i++ {
			_, _ = io.WriteString(w, separator)
			_, err = w.Write(page[i].JSON)
			separator = ","
		}
		if err != nil {
			panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
		}
	}
	_, _ = io.WriteString(w, strings.TrimSuffix(separator, ",")+"]"+closing)
	return nil
}

func (t *tx) appendNotice(ctx context.Context, session *db.Session, code, message string) error {
	return t.appendMessage(ctx, session, record.TypeSystem, record.NewNotice(code, message).Payload(), 0)
}
