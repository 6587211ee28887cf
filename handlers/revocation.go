package handlers

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// accessPoll bounds how long a stream outlives its right on another replica. Notifications would be
// quicker, but they can be lost.
const accessPoll = 500 * time.Millisecond

// epoch is a time in which nobody's rights were cut. Each request gets its caller's present rights,
// so only streams and slow writes need to hear of its end.
type epoch struct {
	ended   chan struct{}
	sighted sync.Map           // the users that need not be stored again
	checks  singleflight.Group // lets the streams of one token share a check
}

func newEpoch() *epoch { return &epoch{ended: make(chan struct{})} }

func (s *Server) endEpoch() { close(s.epoch.Swap(newEpoch()).ended) }

// changeAccess must be called by every transaction that changes who may do what. It makes that take its
// turn, and ends the epoch when it commits. New requests do not depend on it: see [memo].
// The caller's rights are read again once it is its turn, or it could undo the revocation that it waited for.
func (t *tx) changeAccess(ctx context.Context) error {
	t.changedAccess = true
	if err := t.AccessChange(ctx); err != nil {
		return err
	}
	c := callOf(ctx)
	grants, err := userGrants(ctx, t.Queries, t.policy, c.caller)
	if err != nil {
		return err
	}
	c.grants = grants
	return c.decide()
}

// pollAccess ends the epoch whenever any replica has changed access.
func (s *Server) pollAccess(ctx context.Context, known int64) {
	for tick := time.Tick(accessPoll); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if version, err := s.db.AccessVersion(ctx); err == nil && version != known {
			known = version
			s.endEpoch()
		}
	}
}

// streamContext counts a stream, and ends it when the server shuts down, or its caller's token or right does.
func (s *Server) streamContext(ctx context.Context) (_ context.Context, end func(), err error) {
	release := s.limiter.Stream(callOf(ctx).callerKey())
	if release == nil {
		return nil, nil, apierr.TooManyRequests.New("you have %d streams open, which is the limit: close one", s.limiter.Streams)
	}
	s.metrics.streams.Inc()
	callOf(ctx).streamed = true
	c := *callOf(ctx) // the stream goes on using the original
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for expired := time.After(time.Until(c.caller.ExpiresAt)); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-s.running.Done():
				cancel(errShuttingDown)
			case <-expired:
				cancel(apierr.Unauthenticated.New("the token has expired: sign in again"))
			case <-c.epoch.ended:
				if err := s.readmit(ctx, &c); err != nil {
					cancel(err)
				}
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		release()
		s.metrics.streams.Dec()
	}, nil
}

// whyEnded returns the reason for a stream's end in place of the failure of a query that the end cut off.
func whyEnded(stream context.Context, err error) error {
	if err != nil && stream.Err() != nil {
		return context.Cause(stream)
	}
	return err
}

func (s *Server) readmit(ctx context.Context, c *call) error {
	c.epoch = s.epoch.Load()
	grants, err, _ := c.epoch.checks.Do(fmt.Sprint(c.internal, c.token), func() (any, error) {
		ctx, cancel := detach(ctx)
		defer cancel()
		return s.presentGrants(ctx, c)
	})
	if err != nil {
		return err
	}
	c.grants = grants.(*policy.Grants)
	return c.decide()
}

// readmitLate decides again if access has changed since the call was admitted, since a client may
// take as long as it likes over its body.
func (s *Server) readmitLate(ctx context.Context, c *call) error {
	if c.epoch == nil || c.epoch == s.epoch.Load() { // the server's own calls have none
		return nil
	}
	grants, err := s.presentGrants(ctx, c)
	if err != nil {
		return err
	}
	c.grants = grants
	return c.decide()
}

func (s *Server) presentGrants(ctx context.Context, c *call) (*policy.Grants, error) {
	if c.caller.APITokenID != "" { // no other kind of token can be revoked
		if _, err := s.identifyAPIToken(ctx, nil, c.token); err != nil {
			return nil, err
		}
	}
	return s.grantsOf(ctx, nil, c.caller)
}
