// Package uplink is the API server as a runner or a sidecar reaches it: with a token that is kept fresh, through any outage.
package uplink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

// requestTimeout is when a request without an answer is made again.
const requestTimeout = 30 * time.Second

// Uplink is a client with one session's rights.
type Uplink struct {
	*sdk.Client
	*tokens

	SessionID string
}

// New returns the uplink of the sidecar with the given role, or of the runner if that is empty.
func New(link runnerspec.Link, role string) (*Uplink, error) {
	tokens, err := newTokens(link, role)
	if err != nil {
		return nil, err
	}
	c, err := sdk.New(sdk.Config{URL: link.APIURL, Token: tokens.get})
	return &Uplink{Client: c, tokens: tokens, SessionID: link.SessionID}, err
}

// KeepTokenFresh renews the token ahead of its expiry, and always ends with an error.
func (u *Uplink) KeepTokenFresh(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(u.untilRefresh()):
		}
		if err := u.Call(ctx, "renew its token", u.refresh); err != nil {
			return err
		}
	}
}

// Call retries a request that should be answered at once.
func (u *Uplink) Call(ctx context.Context, purpose string, request func(context.Context) error) error {
	return u.Retry(ctx, purpose, func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		return request(ctx)
	})
}

// Retry repeats attempt until it succeeds, is refused for good, or ctx ends.
func (u *Uplink) Retry(ctx context.Context, purpose string, attempt func() error) error {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 50*time.Millisecond, 2*time.Second
	var renewed time.Time
	for {
		err := attempt()
		// A token can expire on its way, so only the refusal of a new one is final.
		if sdk.Status(err) == http.StatusUnauthorized && time.Since(renewed) > requestTimeout {
			if err = u.refresh(ctx); err == nil {
				renewed = time.Now()
				continue
			}
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.As(err, new(final)):
			return err
		case !sdk.Retryable(err):
			return refused(purpose, err)
		}
		slog.WarnContext(ctx, "could not "+purpose+", and will try again", "error", err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause.NextBackOff()):
		}
	}
}

// refused explains a refusal, whose status can still be read from the result.
func refused(purpose string, err error) error {
	return fmt.Errorf("%w (%w)", &runnerspec.Failure{
		Reason:  runnerspec.ReasonAccessRefused,
		Message: fmt.Sprintf("The runner may not %s: %v. If the session still exists, start it again to give it a new runner.", purpose, err),
	}, err)
}

// Final marks an error that is not worth another try, though it looks like an outage.
func Final(err error) error { return final{err} }

type final struct{ error }
