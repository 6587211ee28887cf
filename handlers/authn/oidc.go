package authn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// ErrIssuerUnreachable says that a token can be neither accepted nor refused.
var ErrIssuerUnreachable = errors.New("the OIDC issuer cannot be reached")

// OIDCConfig says whose tokens to accept, and how to read them.
type OIDCConfig struct {
	Issuer               string
	JWKSURL              string // found by discovery if empty
	Audience             string // ClientID if empty
	ClientID             string // the public client that people sign in with
	UsernameClaim        string // username, else preferred_username, if empty
	GroupsClaim          string // groups if empty
	ControlPlaneClientID string // the confidential client of the control plane, if it has one
}

// OIDC checks the tokens of one issuer.
type OIDC struct {
	OIDCConfig
	keys       *issuerKeys
	discovered discovery
}

// NewOIDC contacts nobody, so that a server can start while its issuer is down.
func NewOIDC(config OIDCConfig) (*OIDC, error) {
	config.Audience = cmp.Or(config.Audience, config.ClientID)
	config.GroupsClaim = cmp.Or(config.GroupsClaim, "groups")
	switch {
	case !isWebURL(config.Issuer):
		return nil, errors.New("the OIDC issuer must be a URL such as https://sso.example.com/realms/team")
	case config.JWKSURL != "" && !isWebURL(config.JWKSURL):
		return nil, errors.New("the JWKS URL must be a URL such as https://sso.example.com/keys")
	case config.Audience == "":
		return nil, errors.New("OIDC needs an audience or a client id: without one, tokens meant for any other service would work here")
	case config.ControlPlaneClientID != "" && config.ControlPlaneClientID == config.ClientID:
		return nil, errors.New("the control plane cannot use the OIDC client that people sign in with: give it a confidential client of its own")
	}
	return &OIDC{OIDCConfig: config, keys: &issuerKeys{issuer: config.Issuer, url: config.JWKSURL}}, nil
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" && u.User == nil
}

// Verify returns the identity in a token of the issuer. Its errors are fit to show to the caller.
func (o *OIDC) Verify(ctx context.Context, token string) (Identity, error) {
	keys, err := o.keys.forToken(ctx, token)
	if err != nil {
		return Identity{}, err
	}
	// The audience is checked below, where the error can say how to put it right.
	config := &oidc.Config{SupportedSigningAlgs: algorithms, SkipClientIDCheck: true}
	verified, err := oidc.NewVerifier(o.Issuer, keys, config).Verify(ctx, token)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return Identity{}, errors.New("the token has expired: sign in again")
	}
	var claims issuerClaims
	if err != nil || verified.Claims(&claims) != nil {
		return Identity{}, o.keys.errForeign()
	}
	switch {
	case !slices.Contains(verified.Audience, o.Audience):
		return Identity{}, fmt.Errorf("the token is meant for another service: have the issuer add %q to its audience", o.Audience)
	case verified.Subject == "" || verified.Subject != claims.text("sub"):
		return Identity{}, errors.New("the token names no subject: have the issuer add the claim sub")
	case claims.ofClientItself(o.ControlPlaneClientID):
		return Identity{Type: ControlPlane, Name: o.ControlPlaneClientID, ExpiresAt: verified.Expiry}, nil
	}
	username, err := o.username(claims)
	if err != nil {
		return Identity{}, err
	}
	return Identity{Type: User, Name: username, ExpiresAt: verified.Expiry, Profile: &Profile{
		Subject: verified.Subject, Email: claims.text("email"), Groups: claims.list(o.GroupsClaim),
		Name: cmp.Or(claims.text("name"), strings.TrimSpace(claims.text("given_name")+" "+claims.text("family_name"))),
	}}, nil
}

func (o *OIDC) username(claims issuerClaims) (string, error) {
	names := []string{"username", "preferred_username"}
	if o.UsernameClaim != "" {
		names = []string{o.UsernameClaim}
	}
	if verified := claims["email_verified"]; o.UsernameClaim == "email" && (verified == false || verified == "false") {
		return "", errors.New("your email address is your username here: verify it with the issuer, then sign in again")
	}
	for _, name := range names {
		if username, _ := claims.find(name).(string); username != "" {
			return username, CheckUsername(username)
		}
	}
	return "", fmt.Errorf("the token names no user: have the issuer add the claim %s", strings.Join(names, " or "))
}
