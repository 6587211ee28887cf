package handlers

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

const (
	oauthFlowTTL = 10 * time.Minute
	oauthTimeout = 20 * time.Second
	// renewBefore leaves an access token time for the call that it was read for.
	renewBefore = 2 * time.Minute
)

// OAuthApp is the operator's application at one provider.
type OAuthApp struct {
	oauth2.Config

	ServiceURL string // becomes each credential's url
}

func (s *Server) oauthApp(provider string) (OAuthApp, error) {
	app, known := s.OAuth[provider]
	if !known {
		return app, apierr.Invalid.New("this server has no OAuth application for %.32q, only for %v: store a token with acpctl credential create, or ask the operator for one",
			provider, slices.Sorted(maps.Keys(s.OAuth)))
	}
	return app, nil
}

// GetOAuthURL begins a flow that only the holder of its state can finish.
func (s *Server) GetOAuthURL(ctx context.Context, params oas.GetOAuthURLParams) (*oas.OAuthURL, error) {
	app, err := s.oauthApp(params.Provider)
	if err != nil {
		return nil, err
	}
	if s.NoIntegrations != "" { // before anyone agrees to give a token that cannot be bound
		return nil, apierr.Conflict.New("%s", s.NoIntegrations)
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	callOf(ctx).responseHeader.Set("Cache-Control", "no-store")
	return &oas.OAuthURL{URL: app.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.AccessTypeOffline, oauth2.ApprovalForce)},
		s.db.OAuthFlowCreate(ctx, db.OAuthFlowCreateParams{
			StateHash: hashToken(state), UserID: callOf(ctx).caller.Name, SessionID: params.SessionID, Provider: params.Provider,
			Verifier: verifier, ExpiresAt: time.Now().Add(oauthFlowTTL),
		})
}

// FinishOAuth stores and binds a credential as the user who began the flow, with that user's present rights.
func (s *Server) FinishOAuth(ctx context.Context, params oas.FinishOAuthParams) (*oas.Done, error) {
	flow, err := s.db.OAuthFlowTake(ctx, hashToken(params.State))
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil, apierr.BadRequest.New("this link was used already or has expired: get another with acpctl session oauth")
	case err != nil:
		return nil, err
	case params.Code.Value == "":
		return nil, apierr.BadRequest.New("%s gave no access (%q): get another link with acpctl session oauth", flow.Provider, params.Error.Value)
	}
	c := callOf(ctx)
	c.caller, c.target = authn.Identity{Type: authn.User, Name: flow.UserID}, target{kind: kindSession, key: flow.SessionID}
	c.rule = permissions.Rule{Needs: "role_binding:create", On: permissions.Session}
	if c.grants, err = s.grantsOf(ctx, nil, c.caller); err != nil {
		return nil, err
	}
	app, err := s.oauthApp(flow.Provider)
	if err = cmp.Or(err, s.authorize(ctx, c)); err != nil {
		return nil, err
	}
	exchanging, cancel := context.WithTimeout(ctx, oauthTimeout)
	defer cancel()
	grant, err := app.Exchange(exchanging, params.Code.Value, oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return nil, oauthFailure(flow.Provider, err)
	}
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Done, error) {
		name, err := s.storeGrant(ctx, t, &flow, app, grant)
		return &oas.Done{Message: fmt.Sprintf("The credential %s is bound to the session. If that is running without %s, stop and start it.", name, flow.Provider)}, err
	})
}

// storeGrant replaces the grant of the user's earlier flow for the session, or else makes a credential.
func (s *Server) storeGrant(ctx context.Context, t *tx, flow *db.OauthFlow, app OAuthApp, grant *oauth2.Token) (name string, err error) {
	if err := t.changeAccess(ctx); err != nil {
		return "", err
	}
	c := callOf(ctx)
	bound, err := t.CredentialsResolve(ctx, db.CredentialsResolveParams{ProjectID: c.found.at.Project, AgentID: c.found.at.Agent, SessionID: flow.SessionID})
	if err != nil {
		return "", err
	}
	for _, row := range bound {
		if row.Provider == flow.Provider && row.BoundTo == "session" && row.Oauth && c.grants.Allow("credential:update", policy.Place{Credential: row.ID}) {
			credential, err := t.CredentialLock(ctx, row.ID)
			if err != nil {
				return "", err
			}
			credential.URL = app.ServiceURL
			t.about(kindCredential, credential.ID)
			return credential.Name, s.saveGrant(ctx, t.Queries, &credential, grant)
		}
	}
	credential := rows.NewCredential(newID())
	credential.Name, credential.Provider, credential.URL = flow.Provider+"-oauth-"+credential.ID, flow.Provider, app.ServiceURL
	credential.Description = "The access that " + flow.UserID + " gave to session " + flow.SessionID
	if err := cmp.Or(s.saveGrant(ctx, t.Queries, &credential, grant), t.grantOwnership(ctx, credential.ID)); err != nil {
		return "", err
	}
	if c.grants, err = t.grantsOfUser(ctx, flow.UserID); err != nil {
		return "", err
	}
	binding := rows.NewRoleBinding(newID())
	binding.RoleID, binding.Scope, binding.CredentialID, binding.SessionID = policy.RoleCredentialViewer, string(policy.Credential), &credential.ID, &flow.SessionID
	_, err = t.grant(ctx, &binding)
	return credential.Name, err
}

func (s *Server) saveGrant(ctx context.Context, queries *db.Queries, credential *db.Credential, grant *oauth2.Token) error {
	text, err := json.Marshal(grant)
	if err != nil {
		return err
	}
	if credential.SealedToken, err = s.Keyring.Seal(credential.ID, string(text)); err != nil {
		return err
	}
	credential.Oauth = true
	*credential, err = queries.CredentialSave(ctx, db.CredentialSaveParams(*credential))
	return err
}

// accessToken renews a grant that is about to expire. The row's lock makes replicas take turns, since a refresh token may work only once.
func (s *Server) accessToken(ctx context.Context, credential *db.Credential) (token string, err error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	err = pgx.BeginFunc(ctx, s.Pool, func(conn pgx.Tx) (err error) {
		if *credential, err = db.New(conn).CredentialLock(ctx, credential.ID); err != nil {
			return err
		}
		if token, err = s.openToken(credential); err != nil || !credential.Oauth {
			return err
		}
		grant := new(oauth2.Token)
		if err := json.Unmarshal([]byte(token), grant); err != nil {
			return err
		}
		if token = grant.AccessToken; grant.Expiry.IsZero() || time.Until(grant.Expiry) > renewBefore {
			return nil
		}
		app, err := s.oauthApp(credential.Provider)
		if err != nil {
			return err
		}
		renewing, cancel := context.WithTimeout(ctx, oauthTimeout)
		defer cancel()
		if grant, err = app.TokenSource(renewing, &oauth2.Token{RefreshToken: grant.RefreshToken}).Token(); err != nil {
			return oauthFailure(credential.Provider, err)
		}
		token = grant.AccessToken
		return s.saveGrant(ctx, db.New(conn), credential, grant)
	})
	return token, err
}

// oauthFailure leaves out the provider's words, which may repeat a secret.
func oauthFailure(provider string, err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode != "" {
		return apierr.Conflict.New("%s refused to give a token (%.32q): agree again with acpctl session oauth", provider, refusal.ErrorCode)
	}
	return apierr.BadGateway.New("%s gave no token: try again, or agree again with acpctl session oauth", provider)
}
