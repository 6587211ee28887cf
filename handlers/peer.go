package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// DelegateToAgent starts a session that completes with its task, and reports back to the agent that asked.
func (s *Server) DelegateToAgent(ctx context.Context, req *oas.Delegation, _ oas.DelegateToAgentParams) (*oas.AgentResult, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.AgentResult, error) {
		project, agent, err := t.lockForStart(ctx, callOf(ctx).found.at)
		if err != nil {
			return nil, err
		}
		by, own, err := t.causeOf(ctx)
		if err != nil {
			return nil, err
		}
		if own == agent.ID {
			return nil, apierr.Conflict.New("an agent cannot give itself a task: name a peer")
		}
		if agent.CurrentSessionID != nil && by.session != nil {
			return nil, apierr.Conflict.New("%s has an active session: give it the task with message_peer", agent.Name)
		}
		if why := t.overHopLimit(by); why != "" {
			return nil, apierr.Conflict.New("%s No peer can be started until a person writes to this session.", why)
		}
		session := newSession(&project, agent, by)
		session.Prompt, session.StopOnRunFinished, session.ReportsBack = req.Prompt, true, by.session != nil
		if by.session != nil {
			sender := *by.session
			if own != "" {
				if sender, err = t.AgentName(ctx, own); err != nil {
					return nil, err
				}
			}
			session.Prompt = quoteAgent(sender, req.Prompt)
		}
		if _, err := t.createSession(ctx, &project, agent, &session, true); err != nil {
			return nil, err
		}
		return resultOf(&session, ""), t.SessionAwaitPeer(ctx, orZero(by.session))
	})
}

var lineBreak = regexp.MustCompile(`\r\n|[\n\v\f\r\x{85}\x{2028}\x{2029}]`)

// quoteAgent sets an agent's words out as the query InboxUnread does, so that they cannot pass for another sender's.
func quoteAgent(name, words string) string {
	return "## From " + name + "\n\n> " + lineBreak.ReplaceAllString(words, "\n> ")
}

// GetAgentResult shows an agent only what it asked for itself, and nobody what they may not read in the record.
func (s *Server) GetAgentResult(ctx context.Context, _ oas.GetAgentResultParams) (*oas.AgentResult, error) {
	c := callOf(ctx)
	reader, which := c.grants, db.SessionNewestOfAgentParams{AgentID: c.found.at.Agent}
	if c.caller.Type == authn.Runner {
		own, err := s.db.SessionHead(ctx, c.caller.Name)
		if err != nil {
			return nil, err
		}
		reader, which.Starter = c.grants.Ceiling(), cmp.Or(orZero(own.AgentID), own.ID)
	}
	session, err := s.db.SessionNewestOfAgent(ctx, which)
	if errors.Is(err, pgx.ErrNoRows) || err == nil && !reader.Allow("session_message:list", placeOfSession(&session)) {
		return nil, apierr.NotFound.New("agent %.64q has no session whose result you may read; an agent reads only those that it started", c.target.key)
	} else if err != nil {
		return nil, err
	}
	words, err := lastWords(ctx, s.db, session.ID)
	return resultOf(&session, words), err
}

func resultOf(session *db.Session, words string) *oas.AgentResult {
	why := whyOf(session)
	return &oas.AgentResult{SessionID: session.ID, Phase: oas.Phase(session.Phase), Reason: why.Message, Result: optional(words)}
}

func lastWords(ctx context.Context, queries *db.Queries, session string) (string, error) {
	words, err := queries.MessageLastWords(ctx, session)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	return words, err
}

// reportEnd tells the agent that started a session how it ended, once.
func (t *tx) reportEnd(ctx context.Context, peer *db.Session) error {
	const quoted = 16 << 10
	if !peer.ReportsBack {
		return nil
	}
	peer.ReportsBack = false
	words, err := lastWords(ctx, t.Queries, peer.ID)
	if err != nil {
		return err
	}
	if len(words) > quoted {
		words = strings.ToValidUTF8(words[:quoted], "") + "\n(That is cut short. read_peer_result has it all.)"
	}
	news := fmt.Sprintf("The task that you gave me has ended as %s, in session %s.", peer.Phase, peer.ID)
	if peer.Phase != string(oas.PhaseCompleted) {
		news += " " + firstLine(whyOf(peer).Message)
	}
	return t.tellStarter(ctx, peer, strings.TrimSpace(news+"\n\n"+words))
}

// tellStarter is never held at the hop limit, since a starter that cannot delegate again ends the chain.
func (t *tx) tellStarter(ctx context.Context, peer *db.Session, news string) error {
	head, err := t.SessionHead(ctx, *peer.StartedBySessionID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // it was deleted
	} else if err != nil {
		return err
	}
	starter, err := t.lockSession(ctx, placeOfHead(&head))
	if err != nil {
		return err
	}
	starter.AwaitedPeers--
	if err := t.saveSession(ctx, &starter, streams.Updated); err != nil {
		return err
	}
	if err := t.wakeStarter(ctx, &starter); err != nil {
		return err
	}
	name, err := t.AgentName(ctx, *peer.AgentID)
	if err != nil {
		return err
	}
	by := cause{user: peer.CreatedByUserID, session: &peer.ID, hops: peer.Hops + 1}
	if starter.AgentID == nil { // so it has no inbox
		starter.Hops = by.hops
		return t.appendMessage(ctx, &starter, record.TypeUser, quoteAgent(name, news), 0)
	}
	at := policy.Place{Project: starter.ProjectID, Agent: *starter.AgentID}
	_, err = t.post(ctx, at, db.InboxCreateParams{FromAgentID: peer.AgentID, FromName: name, Body: news}, by)
	return err
}

// wakeStarter wakes a session that fell asleep while it waited for a peer, unless its agent has another by now.
func (t *tx) wakeStarter(ctx context.Context, starter *db.Session) error {
	if starter.Asleep && starter.AgentID != nil {
		if agent, err := t.AgentGet(ctx, *starter.AgentID); err != nil || agent.CurrentSessionID != nil {
			return err
		}
	}
	return t.wakeNoted(ctx, starter)
}
