package handlers

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"connectrpc.com/connect"
	"github.com/jackc/pgx/v5"
	"github.com/segmentio/ksuid"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/ambient-fleet/ambient/gen/db"
	ambientv1 "github.com/ambient-fleet/ambient/gen/proto/ambient/v1"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/streams"
)

func (r rpcs) WatchSessionMessages(ctx context.Context, req *ambientv1.WatchSessionMessagesRequest, out *connect.ServerStream[ambientv1.SessionMessage]) error {
	session := req.GetSessionId()
	return r.stream(ctx, "listSessionMessages", target{kind: kindSession, key: session}, func(ctx context.Context) error {
		if err := out.Send(nil); err != nil {
			return err
		}
		for page, err := range r.s.feeds.Follow(ctx, session, max(0, req.GetAfterSeq()), streams.PingEvery) {
			for i := 0; i < len(page) && err == nil; i++ {
				m := &page[i]
				err = out.Send(&ambientv1.SessionMessage{
					Id: m.ID, SessionId: m.SessionID, Seq: m.Seq, EventType: m.EventType, Payload: m.Payload,
					ReplyTo: m.ReplyTo, CreatedAt: timestamppb.New(m.CreatedAt),
				})
			}
			if err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	})
}

func (r rpcs) WatchSessions(ctx context.Context, _ *ambientv1.WatchSessionsRequest, out *connect.ServerStream[ambientv1.SessionWatchEvent]) error {
	return watch(ctx, r, "listSessions", target{}, streams.Sessions, out, func(ctx context.Context, change streams.Change) (*ambientv1.SessionWatchEvent, error) {
		object, err := changed(ctx, change, r.s.db.SessionGet, showSession, new(ambientv1.Session))
		return &ambientv1.SessionWatchEvent{Type: eventTypes[change.Verb], ResourceId: change.ID, Session: object}, err
	})
}

func (r rpcs) WatchProjects(ctx context.Context, _ *ambientv1.WatchProjectsRequest, out *connect.ServerStream[ambientv1.ProjectWatchEvent]) error {
	return watch(ctx, r, "listProjects", target{}, streams.Projects, out, func(ctx context.Context, change streams.Change) (*ambientv1.ProjectWatchEvent, error) {
		object, err := changed(ctx, change, r.s.db.ProjectGet, showProject, new(ambientv1.Project))
		return &ambientv1.ProjectWatchEvent{Type: eventTypes[change.Verb], ResourceId: change.ID, Project: object}, err
	})
}

func (r rpcs) WatchProjectSettings(ctx context.Context, _ *ambientv1.WatchProjectSettingsRequest, out *connect.ServerStream[ambientv1.ProjectSettingsWatchEvent]) error {
	return watch(ctx, r, "listProjectSettings", target{}, streams.Settings, out, func(ctx context.Context, change streams.Change) (*ambientv1.ProjectSettingsWatchEvent, error) {
		object, err := changed(ctx, change, r.s.db.ProjectSettingsFind, rows.ProjectSettings, new(ambientv1.ProjectSettings))
		return &ambientv1.ProjectSettingsWatchEvent{Type: eventTypes[change.Verb], ResourceId: change.ID, ProjectSettings: object}, err
	})
}

func (r rpcs) WatchUsers(ctx context.Context, _ *ambientv1.WatchUsersRequest, out *connect.ServerStream[ambientv1.UserWatchEvent]) error {
	return watch(ctx, r, "listUsers", target{}, streams.Users, out, func(ctx context.Context, change streams.Change) (*ambientv1.UserWatchEvent, error) {
		object, err := changed(ctx, change, r.s.db.UserFind, rows.User, new(ambientv1.User))
		return &ambientv1.UserWatchEvent{Type: eventTypes[change.Verb], ResourceId: change.ID, User: object}, err
	})
}

func (r rpcs) WatchInboxMessages(ctx context.Context, req *ambientv1.WatchInboxMessagesRequest, out *connect.ServerStream[ambientv1.InboxMessage]) error {
	agent := target{kind: kindAgent, key: req.GetAgentId(), project: callOf(ctx).header.Get("X-Ambient-Project")}
	if _, err := ksuid.Parse(agent.key); err == nil {
		agent.project = "" // clients send their current project with every call, and an id needs none
	}
	return watch(ctx, r, "listInboxMessages", agent, streams.Inbox, out, func(ctx context.Context, change streams.Change) (*ambientv1.InboxMessage, error) {
		get := func(ctx context.Context, id string) (db.InboxMessage, error) {
			return r.s.db.InboxGet(ctx, db.InboxGetParams{ID: id, AgentID: change.Place.Agent})
		}
		return changed(ctx, change, get, rows.InboxMessage, new(ambientv1.InboxMessage))
	})
}

// changed returns the object of a change as it is now, or nil for a deletion.
func changed[Row, Item any, M proto.Message](ctx context.Context, change streams.Change, get func(context.Context, string) (Row, error), show func(*Row) Item, into M) (none M, err error) {
	if change.Verb == streams.Deleted {
		return none, nil
	}
	row, err := get(ctx, change.ID)
	if err != nil {
		return none, err
	}
	data, err := json.Marshal(new(show(&row)))
	if err != nil {
		return none, err
	}
	return into, fromJSON(data, into)
}

var eventTypes = map[streams.Verb]ambientv1.EventType{
	streams.Created: ambientv1.EventType_EVENT_TYPE_CREATED,
	streams.Updated: ambientv1.EventType_EVENT_TYPE_UPDATED,
	streams.Deleted: ambientv1.EventType_EVENT_TYPE_DELETED,
}

// watch sends an event for each change to an object that the list operation would show the caller.
func watch[Event any](ctx context.Context, r rpcs, operation string, t target, topic streams.Topic, out *connect.ServerStream[Event], eventFor func(context.Context, streams.Change) (*Event, error)) error {
	return r.stream(ctx, operation, t, func(ctx context.Context) error {
		c := callOf(ctx)
		subscription, cancel := r.s.hub.Subscribe(topic, "")
		defer cancel()
		if err := out.Send(nil); err != nil {
			return err
		}
		rights, epoch := watchRights{now: c.grants}, c.epoch
		for {
			accessChanged := false
			select {
			case <-subscription.Ready():
			case <-epoch.ended:
				epoch, accessChanged = r.s.epoch.Load(), true
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			changes, lost := subscription.Take()
			if lost {
				return apierr.Unavailable.New("changes may have been missed: watch again, then list")
			}
			changes = slices.DeleteFunc(changes, func(change streams.Change) bool { return t != target{} && change.Place != c.found.at })
			if len(changes) == 0 && !accessChanged {
				continue
			}
			grants, err := r.s.grantsOf(ctx, nil, c.caller)
			if err != nil {
				return err
			}
			rights.update(grants)
			for _, change := range changes {
				if !rights.show(c.rule.Needs, change) {
					continue
				}
				event, err := eventFor(ctx, change)
				if err == nil {
					err = out.Send(event)
				}
				if err != nil && !errors.Is(err, pgx.ErrNoRows) { // its deletion is on the way
					return err
				}
			}
		}
	})
}
