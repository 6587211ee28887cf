package handlers

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
)

// identify says who a call's token stands for.
func (s *Server) identify(ctx context.Context, c *call) (caller authn.Identity, err error) {
	if syncing, ok := ctx.Value(syncKey{}).(authn.Identity); ok {
		return syncing, nil
	}
	switch {
	case c.token == "":
		return caller, apierr.Unauthenticated.New("this needs a token: run acpctl login, or send the header Authorization: Bearer TOKEN")
	case strings.HasPrefix(c.token, apiTokenPrefix):
		return s.identifyAPIToken(ctx, c.memo, c.token)
	case s.OIDC == nil || s.Signer.Claims(c.token):
		if caller, err = remember(c.memo, c.token, func() (authn.Identity, error) { return s.Signer.Verify(c.token) }); time.Now().After(caller.ExpiresAt) {
			caller, err = s.Signer.Verify(c.token) // which says why
		}
	default:
		caller, err = s.OIDC.Verify(ctx, c.token)
	}
	switch {
	case err != nil:
		return authn.Identity{}, s.refuseToken(ctx, err)
	case caller.Type == authn.User:
		return caller, s.sight(ctx, c.epoch, caller)
	case caller.Type != authn.ControlPlane && !c.internal:
		return authn.Identity{}, apierr.Unauthenticated.New("a %s's token works only on the internal listener", caller.Type)
	}
	return caller, nil
}

// refuseToken tells a bad token from one that cannot be checked just now.
func (s *Server) refuseToken(ctx context.Context, err error) error {
	if errors.Is(err, authn.ErrIssuerUnreachable) {
		s.Log.WarnContext(ctx, "cannot check a token", "error", err)
		return apierr.Unavailable.New("the server cannot reach its OIDC issuer to check the token: try again")
	}
	return apierr.Unauthenticated.New("%v", err)
}

// resight is how often a user who keeps calling is written to the database.
const resight = time.Minute

// sight creates a user at its first request, and stores what its issuer says of it.
func (s *Server) sight(ctx context.Context, e *epoch, caller authn.Identity) error {
	key := caller.Name
	if p := caller.Profile; p != nil {
		key = strings.Join(append([]string{key, p.Subject, p.Name, p.Email}, p.Groups...), "\x00")
	}
	type sighting struct {
		key string
		at  time.Time
	}
	if last, ok := e.sighted.Load(caller.Name); ok && last.(sighting).key == key && time.Since(last.(sighting).at) < resight {
		return nil
	}
	if err := s.storeUser(ctx, caller); err != nil {
		return err
	}
	e.sighted.Store(caller.Name, sighting{key, time.Now()})
	return nil
}
