package handlers

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

var errForbidden = apierr.Forbidden.New("your roles do not allow this: ask an owner, or an admin")

// authenticate finds the operation's rule, and who is calling with which rights.
func (s *Server) authenticate(ctx context.Context, c *call, operation string) error {
	rule, known := permissions.ByOperation[operation]
	c.operation, c.rule = operation, rule
	switch {
	case !known:
		return apierr.Forbidden.New("no rule allows %s", operation)
	case rule.On == permissions.Public:
		return nil
	}
	return s.admitCaller(ctx, c)
}

func (s *Server) admitCaller(ctx context.Context, c *call) (err error) {
	if c.token != "" {
		if c.memo, err = s.memos.Do(ctx, struct{}{}); err != nil {
			return err
		}
	}
	if c.caller, err = s.identify(ctx, c); err != nil {
		return err
	}
	// The control plane acts for everyone, and a sync must not use up its user's share.
	if c.caller.Type != authn.ControlPlane && c.caller.Sync == nil && !s.limiter.Request(c.callerKey()) {
		return apierr.TooManyRequests.New("you are over the limit of %d requests a second: wait, then try again", s.limiter.Rate)
	}
	c.grants, err = s.grantsOf(ctx, c.memo, c.caller)
	return err
}

// authorize lets a call go on only if its rule allows it. What the caller may not see does not exist.
func (s *Server) authorize(ctx context.Context, c *call) error {
	if c.rule.On == permissions.Public {
		return nil
	}
	memo := c.memo
	if c.memo = nil; !c.target.stamped() {
		memo = nil
	}
	found, err := remember(memo, c.target, func() (located, error) { return locate(ctx, s.db, c.target) })
	if err == nil {
		c.found = found
	}
	switch {
	case c.rule.Needs == "credential:fetch_token" && (c.caller.Type == authn.User || !c.internal):
		return apierr.Forbidden.New("only the platform's own parts read a token, on the internal listener: replace it if it is lost")
	case errors.Is(err, pgx.ErrNoRows):
		return c.target.notFound()
	case err != nil:
		return err
	}
	return c.decide()
}

// decide is the one decision, for REST and RPCs, at a request's start and while it streams.
func (c *call) decide() error {
	switch {
	case c.allowed():
		return nil
	case c.target != target{} && (c.rule.Reads || !c.found.visibleTo(c.grants)):
		c.hidden = true
		return c.target.notFound()
	}
	return errForbidden
}

func (c *call) allowed() bool {
	if c.caller.Sync != nil && c.beyondSync() {
		return false
	}
	switch c.rule.On {
	case permissions.SignedIn:
		return c.caller.Type == authn.User || c.operation == "whoami"
	case permissions.Each:
		return c.found.visibleTo(c.grants)
	case permissions.Platform:
		return c.grants.Allow(c.rule.Needs, policy.Place{})
	default:
		return c.grants.Allow(c.rule.Needs, c.found.at)
	}
}

// visible locates an object that a request's body names. One that the caller may not see does not exist.
func (t *tx) visible(ctx context.Context, which target) (located, error) {
	found, err := locate(ctx, t.Queries, which)
	if c := callOf(ctx); err == nil && !found.visibleTo(c.grants) {
		c.found, c.hidden = found, true
		return found, which.notFound()
	} else if errors.Is(err, pgx.ErrNoRows) {
		return found, which.notFound()
	}
	return found, err
}
