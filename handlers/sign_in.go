package handlers

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/console"
)

const (
	linkLife = time.Hour
	// After OIDC a sign-in is short, so that the issuer soon has its say again.
	linkSignInLife, oidcSignInLife = 7 * 24 * time.Hour, 12 * time.Hour
	signInTokenPrefix              = "console-sign-in-"
)

// CreateSignInLink returns a link whose code is in the fragment, which browsers send to no server or proxy.
func (s *Server) CreateSignInLink(ctx context.Context) (*oas.SignInLink, error) {
	caller := callOf(ctx).caller
	if caller.Type != authn.User || caller.APITokenID != "" {
		return nil, apierr.Forbidden.New("an API token cannot create a link, which would outlive it: log in by single sign-on, or with a token from ambient token")
	}
	code, expiry := rand.Text()+rand.Text(), time.Now().Add(linkLife)
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.SignInLink, error) {
		err := t.SignInLinkCreate(ctx, db.SignInLinkCreateParams{Hash: hashToken(code), UserID: caller.Name, ExpiresAt: expiry})
		return &oas.SignInLink{Kind: "SignInLink", Path: console.Path + "login#code=" + code, ExpiresAt: expiry.UTC()}, err
	})
}

// SignIn trades a one-time code for an API token.
func (s *Server) SignIn(ctx context.Context, req *oas.SignIn) (*oas.IssuedAPIToken, error) {
	c := callOf(ctx)
	c.epoch = nil // the call was admitted with no token, so there is none to check again
	if req.CodeVerifier.Value != "" {
		return s.signInByOIDC(ctx, req)
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.IssuedAPIToken, error) {
		username, err := t.SignInLinkTake(ctx, hashToken(req.Code))
		if errors.Is(err, pgx.ErrNoRows) {
			return nil, apierr.Unauthenticated.New("this link was used already or has expired: get another with acpctl console")
		} else if err != nil {
			return nil, err
		}
		return t.signIn(ctx, authn.Identity{Type: authn.User, Name: username}, linkSignInLife)
	})
}

func (s *Server) signInByOIDC(ctx context.Context, req *oas.SignIn) (*oas.IssuedAPIToken, error) {
	if s.OIDC == nil || s.OIDC.ClientID == "" {
		return nil, apierr.BadRequest.New("this server has no single sign-on: get a link with acpctl console")
	}
	user, err := s.OIDC.Redeem(ctx, req.Code, req.CodeVerifier.Value, req.RedirectURI.Value)
	switch {
	case err != nil:
		return nil, s.refuseToken(ctx, err)
	case user.Type != authn.User:
		return nil, apierr.Unauthenticated.New("the issuer's token is not a person's")
	}
	if err := s.storeUser(ctx, user); err != nil {
		return nil, err
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.IssuedAPIToken, error) {
		return t.signIn(ctx, user, oidcSignInLife)
	})
}

func (t *tx) signIn(ctx context.Context, user authn.Identity, life time.Duration) (*oas.IssuedAPIToken, error) {
	c := callOf(ctx)
	c.caller = user
	t.event = c.event(outcomeAllowed)
	if err := t.SignInsSweep(ctx, db.SignInsSweepParams{UserID: user.Name, Prefix: signInTokenPrefix}); err != nil {
		return nil, err
	}
	return t.issueToken(ctx, user.Name, signInTokenPrefix+newID(), time.Now().Add(life))
}
