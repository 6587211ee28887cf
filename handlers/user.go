package handlers

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/streams"
)

// groupsTTL is how long a user's groups count after the last sign-in, for its runners and API tokens.
const groupsTTL = 7 * 24 * time.Hour

var users = listing[db.User, oas.User]{
	kind: "User", table: "users", order: "username", show: rows.User,
	scopes: map[policy.Scope]string{policy.User: "username"},
}

// ListUsers lists users by username.
func (s *Server) ListUsers(ctx context.Context, _ oas.ListUsersParams) (*oas.UserList, error) {
	page, err := users.list(ctx, s)
	return (*oas.UserList)(page), err
}

// GetUser returns a user.
func (s *Server) GetUser(ctx context.Context, _ oas.GetUserParams) (*oas.User, error) {
	user, err := s.db.UserFind(ctx, callOf(ctx).found.id)
	return new(rows.User(&user)), err
}

// CreateUser creates a user ahead of its first request.
func (s *Server) CreateUser(ctx context.Context, req *oas.UserCreate) (*oas.User, error) {
	if err := authn.CheckUsername(req.Username); err != nil {
		return nil, apierr.Invalid.New("username: %v", err)
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.User, error) {
		user := rows.NewUser(newID())
		rows.ApplyUserCreate(&user, req)
		return t.saveUser(ctx, &user, streams.Created)
	})
}

// UpdateUser changes the fields that the request holds.
func (s *Server) UpdateUser(ctx context.Context, req *oas.UserPatch, _ oas.UpdateUserParams) (*oas.User, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.User, error) {
		user, err := t.UserLock(ctx, callOf(ctx).found.id)
		if err != nil {
			return nil, err
		}
		username := user.Username
		rows.ApplyUserPatch(&user, req)
		user.Username = username
		err = cmp.Or(
			unchanged("username", req.Username.Value, username, "tokens and role bindings name the user by it"),
			checkMatch(ctx, user.UpdatedAt), changeKeys(req, user.Labels, user.Annotations),
		)
		if err != nil {
			return nil, err
		}
		return t.saveUser(ctx, &user, streams.Updated)
	})
}

func (t *tx) saveUser(ctx context.Context, user *db.User, verb streams.Verb) (*oas.User, error) {
	saved, err := t.UserSave(ctx, db.UserSaveParams(*user))
	if violates(err, "users_username") {
		return nil, apierr.Conflict.New("there is a user %q already", user.Username)
	}
	t.about(kindUser, user.ID)
	t.announce(userChange(user.ID, user.Username, verb))
	return new(rows.User(&saved)), err
}

func userChange(id, username string, verb streams.Verb) streams.Change {
	return streams.Change{Topic: streams.Users, ID: id, Verb: verb, Place: policy.Place{User: username}}
}

// DeleteUser deletes a user with all that gives it a right, so the next one of that name inherits nothing.
func (s *Server) DeleteUser(ctx context.Context, _ oas.DeleteUserParams) error {
	found := callOf(ctx).found
	username := found.at.User
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		if err := t.changeAccess(ctx); err != nil {
			return err
		}
		if err := t.deleteBindings(ctx, db.RoleBindingDeleteParams{Username: username}); err != nil {
			return err
		}
		unassigned, err := t.UserUnassign(ctx, username)
		if err != nil {
			return err
		}
		for _, session := range unassigned {
			at := sessionPlace(session.ProjectID, session.AgentID, session.ID)
			t.announce(streams.Change{Topic: streams.Sessions, ID: session.ID, Place: at})
		}
		if err := t.APITokenDelete(ctx, db.APITokenDeleteParams{UserID: username}); err != nil {
			return err
		}
		if err := t.SignInLinksDelete(ctx, username); err != nil {
			return err
		}
		t.event.Detail = username
		t.announce(userChange(found.id, username, streams.Deleted))
		return t.UserDelete(ctx, found.id)
	})
}

// storeUser makes sure that a caller has a row. A username stays with the OIDC account that used it
// first, since some issuers let people choose theirs.
func (s *Server) storeUser(ctx context.Context, caller authn.Identity) error {
	id := newID()
	created, err := s.db.UserEnsure(ctx, db.UserEnsureParams{ID: id, Username: caller.Name})
	if created > 0 {
		defer s.hub.Publish(userChange(id, caller.Name, streams.Created))
	}
	profile := caller.Profile
	if err != nil || profile == nil {
		return err
	}
	user, err := s.db.UserSignIn(ctx, db.UserSignInParams{
		Username: caller.Name, Subject: profile.Subject, Name: profile.Name, Email: profile.Email,
		Groups: append([]string{}, profile.Groups...), GroupsExpireAt: time.Now().Add(groupsTTL),
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return apierr.Unauthenticated.New("the username %q belongs to another account: if that is gone, have an admin delete the user", caller.Name)
	}
	if user.Changed && created == 0 {
		s.hub.Publish(userChange(user.ID, caller.Name, streams.Updated))
	}
	return err
}
