package handlers

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

const (
	// apiTokenPrefix also lets a scanner find a token that has leaked.
	apiTokenPrefix   = "amb_"
	defaultTokenDays = 90
	maxTokenDays     = 366
)

var apiTokens = listing[db.APIToken, oas.APIToken]{
	kind: "APIToken", table: "api_tokens", order: "created_at, id", show: rows.APIToken,
	scopes: map[policy.Scope]string{policy.User: "user_id"},
}

// hashToken needs no salt or stretching, because a token is too random to guess.
func hashToken(token string) []byte {
	hash := sha256.Sum256([]byte(token))
	return hash[:]
}

// ListAPITokens lists tokens, oldest first.
func (s *Server) ListAPITokens(ctx context.Context, _ oas.ListAPITokensParams) (*oas.APITokenList, error) {
	page, err := apiTokens.list(ctx, s)
	return (*oas.APITokenList)(page), err
}

// CreateAPIToken returns a token that acts as the caller, and keeps only its hash.
func (s *Server) CreateAPIToken(ctx context.Context, req *oas.APITokenCreate) (*oas.IssuedAPIToken, error) {
	caller, now := callOf(ctx).caller, time.Now()
	expiry := req.ExpiresAt.Or(now.AddDate(0, 0, defaultTokenDays))
	switch {
	case caller.APITokenID != "":
		return nil, apierr.Forbidden.New("an API token cannot create another, which would outlive it: sign in as yourself")
	case !expiry.After(now) || expiry.After(now.AddDate(0, 0, maxTokenDays)):
		return nil, apierr.Invalid.New("expires_at must lie within the next %d days", maxTokenDays)
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.IssuedAPIToken, error) {
		return t.issueToken(ctx, caller.Name, req.Name, expiry)
	})
}

func (t *tx) issueToken(ctx context.Context, username, name string, expiry time.Time) (*oas.IssuedAPIToken, error) {
	secret := apiTokenPrefix + rand.Text() + rand.Text()
	token, err := t.APITokenCreate(ctx, db.APITokenCreateParams{ID: newID(), Name: name, UserID: username, Hash: hashToken(secret), ExpiresAt: expiry})
	if violates(err, "api_tokens_name") {
		return nil, apierr.Conflict.New("you have a token named %q already: revoke it, or choose another name", name)
	}
	t.about(kindAPIToken, token.ID)
	return &oas.IssuedAPIToken{Token: secret, APIToken: rows.APIToken(&token)}, err
}

// DeleteAPIToken revokes a token.
func (s *Server) DeleteAPIToken(ctx context.Context, _ oas.DeleteAPITokenParams) error {
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		if err := t.changeAccess(ctx); err != nil {
			return err
		}
		return t.APITokenDelete(ctx, db.APITokenDeleteParams{ID: callOf(ctx).found.id})
	})
}

func (s *Server) identifyAPIToken(ctx context.Context, known *memo, secret string) (authn.Identity, error) {
	token, err := remember(known, secret, func() (db.APITokenByHashRow, error) { return s.db.APITokenByHash(ctx, hashToken(secret)) })
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return authn.Identity{}, apierr.Unauthenticated.New("the API token was revoked, or is not this server's: create another")
	case err == nil && time.Now().After(token.ExpiresAt):
		return authn.Identity{}, apierr.Unauthenticated.New("the API token has expired: create another")
	}
	return authn.Identity{Type: authn.User, Name: token.UserID, APITokenID: token.ID, ExpiresAt: token.ExpiresAt}, err
}
