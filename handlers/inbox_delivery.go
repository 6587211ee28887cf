package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// DefaultMaxHops is how many messages between agents may follow from one of a person's.
const DefaultMaxHops = 20

// cause is on whose account something happens: a person's, and perhaps through agents.
type cause struct {
	user    string
	session *string // of the agent that acts, if one does
	hops    int32
}

// byCaller is the cause of what only a person may do.
func byCaller(ctx context.Context) cause { return cause{user: callOf(ctx).caller.Name} }

// causeOf returns the cause of what a call does, and the caller's agent if it is a session of one.
func (t *tx) causeOf(ctx context.Context) (by cause, agent string, err error) {
	caller := callOf(ctx).caller
	if caller.Type != authn.Runner {
		return byCaller(ctx), "", nil
	}
	session, err := t.SessionHead(ctx, caller.Name)
	return cause{user: session.CreatedByUserID, session: &session.ID, hops: session.Hops + 1}, orZero(session.AgentID), err
}

// overHopLimit says why a chain of agents must end here, or is empty.
func (t *tx) overHopLimit(by cause) string {
	if limit := cmp.Or(t.config.MaxHops, DefaultMaxHops); by.hops > limit {
		return fmt.Sprintf("Agents have passed %d messages in a row with no word from a person, which is the hop limit.", limit)
	}
	return ""
}

// post stores a message for the agent at a place, and sees that the agent gets it.
func (t *tx) post(ctx context.Context, at policy.Place, message db.InboxCreateParams, by cause) (db.InboxMessage, error) {
	project, agent, err := t.lockForStart(ctx, at)
	if err != nil {
		return db.InboxMessage{}, err
	}
	message.ID, message.AgentID, message.FromSessionID, message.Hops = newID(), agent.ID, by.session, by.hops
	if message.Held != "" {
		message.Held += " This one waits until a person writes to the active session of " + agent.Name + " or, if it has none, starts it."
	}
	stored, err := t.InboxCreate(ctx, message)
	t.announce(streams.Change{Topic: streams.Inbox, ID: message.ID, Verb: streams.Created, Place: at})
	switch {
	case err != nil:
		return stored, err
	case message.Held != "":
		return stored, t.appendNotice(ctx, &db.Session{ID: *by.session}, "hop_limit", message.Held)
	case agent.CurrentSessionID != nil:
		session, err := t.SessionLock(ctx, *agent.CurrentSessionID)
		if err != nil {
			return stored, err
		}
		return stored, t.deliverInbox(ctx, &session)
	case agent.WakeOnInbox:
		return stored, t.wakeAgent(ctx, &project, agent, by)
	}
	return stored, nil
}

// wakeAgent prefers a session that is asleep, which has the conversation. The message just waits if its sender may not start the agent.
func (t *tx) wakeAgent(ctx context.Context, project *db.Project, agent *db.Agent, by cause) error {
	grants, err := t.grantsOfUser(ctx, by.user)
	if err != nil || !grants.Allow("agent:start", policy.Place{Project: project.ID, Agent: agent.ID}) {
		return err
	}
	newest, err := t.SessionNewestOfAgent(ctx, db.SessionNewestOfAgentParams{AgentID: agent.ID})
	if err == nil && newest.Asleep {
		if newest, err = t.SessionLock(ctx, newest.ID); err != nil {
			return err
		}
		if err := t.wakeNoted(ctx, &newest); err != nil {
			return err
		}
		return t.deliverInbox(ctx, &newest)
	} else if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	session := newSession(project, agent, by)
	_, err = t.storeSession(ctx, project, agent, &session, true)
	return err
}

// wakeNoted is wake outside changeSession, which would note the event.
func (t *tx) wakeNoted(ctx context.Context, session *db.Session) error {
	if !session.Asleep {
		return nil
	}
	if err := t.wake(ctx, session); err != nil {
		return err
	}
	return t.noteEvent(ctx, session)
}

// deliverAtBoundary gives a session whose turn has ended the messages that came meanwhile.
func (s *Server) deliverAtBoundary(ctx context.Context, at policy.Place) error {
	if unread, err := s.db.InboxHasUnread(ctx, at.Agent); err != nil || !unread {
		return err
	}
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		t.unaudited = true
		session, err := t.lockSession(ctx, at)
		if err != nil || !isActive(session.Phase) {
			return err
		}
		return t.deliverInbox(ctx, &session)
	})
}

// deliverInbox makes one message of what fits of the unread inbox. The session and its agent must be locked.
// It waits until the session has answered everything else, which takeBackInbox relies on.
func (t *tx) deliverInbox(ctx context.Context, session *db.Session) error {
	if session.AgentID == nil || session.SettledSeq < session.LastUserSeq {
		return nil
	}
	unread, err := t.InboxUnread(ctx, db.InboxUnreadParams{
		AgentID: *session.AgentID, MaxBytes: maxStartContext - headingRoom, Overhead: headingRoom, WithHeld: session.Hops == 0,
	})
	if err != nil || len(unread) == 0 {
		return err
	}
	session.Hops = inbox(unread).hops()
	if err := t.appendMessage(ctx, session, record.TypeUser, "# Inbox\n\n"+inbox(unread).String(), 0); err != nil {
		return err
	}
	t.announce(streams.Change{Topic: streams.Sessions, ID: session.ID, Place: placeOfSession(session)})
	return t.InboxDrain(ctx, db.InboxDrainParams{SessionID: &session.ID, Seq: session.LastSeq, Ids: inbox(unread).ids()})
}

// takeBackInbox makes unread what an ending session's agent never got. Another session may get it now, so a restart must pass over it.
func (t *tx) takeBackInbox(ctx context.Context, session *db.Session) error {
	seqs, err := t.InboxTakeBack(ctx, db.InboxTakeBackParams{SessionID: &session.ID, DeliveredSeq: session.DeliveredSeq})
	if err != nil || len(seqs) == 0 {
		return cmp.Or(err, t.markDrained(ctx, session, false))
	}
	session.SettledSeq = seqs[0]
	notice := record.NewNotice("inbox_returned", "The session ended before its agent got these messages, so they are unread again.")
	return t.appendMessage(ctx, session, record.TypeSystem, notice.Payload(), session.SettledSeq)
}
