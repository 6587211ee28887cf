package handlers

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/fleet"
)

var credentials = listing[db.Credential, oas.Credential]{
	kind: "Credential", table: "credentials", order: "name", show: rows.Credential,
	scopes: map[policy.Scope]string{policy.Credential: "id"},
}

// ListCredentials lists credentials by name.
func (s *Server) ListCredentials(ctx context.Context, params oas.ListCredentialsParams) (*oas.CredentialList, error) {
	page, err := credentials.list(ctx, s, equal("provider", string(params.Provider.Value)))
	return (*oas.CredentialList)(page), err
}

// GetCredential returns a credential without its token.
func (s *Server) GetCredential(ctx context.Context, _ oas.GetCredentialParams) (*oas.Credential, error) {
	credential, err := s.db.CredentialFind(ctx, callOf(ctx).found.id)
	return new(rows.Credential(&credential)), err
}

// CreateCredential stores a credential together with its owner's binding.
func (s *Server) CreateCredential(ctx context.Context, req *oas.CredentialCreate) (*oas.Credential, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Credential, error) {
		credential := rows.NewCredential(newID())
		rows.ApplyCredentialCreate(&credential, req)
		saved, err := s.saveCredential(ctx, t, &credential, req.Token)
		if err != nil {
			return nil, err
		}
		return saved, cmp.Or(t.grantOwnership(ctx, credential.ID), t.noteSyncedCredential(ctx, credential.ID))
	})
}

func (t *tx) grantOwnership(ctx context.Context, credential string) error {
	_, err := t.RoleBindingGrant(ctx, db.RoleBindingGrantParams{
		ID: newID(), Role: policy.RoleCredentialOwner, Scope: string(policy.Credential), UserID: &callOf(ctx).caller.Name, CredentialID: &credential,
	})
	return err
}

// UpdateCredential changes the fields that the request holds.
func (s *Server) UpdateCredential(ctx context.Context, req *oas.CredentialPatch, _ oas.UpdateCredentialParams) (*oas.Credential, error) {
	return inTx(ctx, s, func(ctx context.Context, t *tx) (*oas.Credential, error) {
		credential, err := t.CredentialLock(ctx, callOf(ctx).found.id)
		if err != nil {
			return nil, err
		}
		fixed := unchanged("provider", string(req.Provider.Value), credential.Provider, "create another credential")
		rows.ApplyCredentialPatch(&credential, req)
		if err := cmp.Or(fixed, checkMatch(ctx, credential.UpdatedAt), changeKeys(req, credential.Labels, credential.Annotations)); err != nil {
			return nil, err
		}
		return s.saveCredential(ctx, t, &credential, req.Token)
	})
}

// saveCredential keeps the stored token unless it is given one. Clients that cannot read it send it back empty.
func (s *Server) saveCredential(ctx context.Context, t *tx, credential *db.Credential, token oas.OptNilString) (_ *oas.Credential, err error) {
	if err := fleet.CheckCredentialURL(credential.Provider, credential.URL); err != nil {
		return nil, apierr.Invalid.New("url %v", err)
	}
	if token.Value != "" {
		credential.Oauth = false
		if credential.SealedToken, err = s.Keyring.Seal(credential.ID, token.Value); err != nil {
			return nil, apierr.Invalid.New("%v", err)
		}
	}
	saved, err := t.CredentialSave(ctx, db.CredentialSaveParams(*credential))
	if violates(err, "credentials_name") {
		return nil, apierr.Conflict.New("a credential named %q exists already: choose another name", credential.Name)
	}
	t.about(kindCredential, credential.ID)
	return new(rows.Credential(&saved)), err
}

// DeleteCredential erases a credential's token, and deletes it with its bindings.
func (s *Server) DeleteCredential(ctx context.Context, _ oas.DeleteCredentialParams) error {
	id := callOf(ctx).found.id
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		if err := t.changeAccess(ctx); err != nil {
			return err
		}
		if err := t.CredentialDelete(ctx, id); err != nil {
			return err
		}
		return t.RoleBindingDeleteOn(ctx, db.RoleBindingDeleteOnParams{CredentialID: id})
	})
}

// GetCredentialToken returns a token, once the read is in the audit log.
func (s *Server) GetCredentialToken(ctx context.Context, params oas.GetCredentialTokenParams) (*oas.CredentialToken, error) {
	c := callOf(ctx)
	credential, err := s.db.CredentialFind(ctx, c.found.id)
	if err != nil {
		return nil, err
	}
	token, err := s.usableToken(ctx, &credential)
	if err != nil {
		return nil, err
	}
	c.responseHeader.Set("Cache-Control", "no-store")
	answer := &oas.CredentialToken{
		CredentialID: credential.ID, Provider: oas.Provider(credential.Provider), URL: optional(credential.URL), Email: optional(credential.Email),
		Version: optional(credential.UpdatedAt.UTC().Format(time.RFC3339Nano)), OAuth: oas.OptBool{Value: true, Set: credential.Oauth},
	}
	if params.KnownVersion == answer.Version {
		return answer, nil
	}
	event := c.event(outcomeAllowed)
	if session, err := s.db.SessionHead(ctx, c.caller.Name); err == nil { // so that the project's owners see a sidecar's reads
		event.ProjectID = session.ProjectID
	}
	answer.Token = token
	return answer, s.db.AuditEventCreate(ctx, event)
}

// CompareCredentialToken says whether a token is the stored one.
func (s *Server) CompareCredentialToken(ctx context.Context, req *oas.CredentialSecret, _ oas.CompareCredentialTokenParams) (*oas.Comparison, error) {
	credential, err := s.db.CredentialFind(ctx, callOf(ctx).found.id)
	if err != nil {
		return nil, err
	}
	token, err := s.openToken(&credential)
	return &oas.Comparison{Same: subtle.ConstantTimeCompare([]byte(token), []byte(req.Token.Value)) == 1}, err
}

// usableToken is what the credential's provider accepts now.
func (s *Server) usableToken(ctx context.Context, credential *db.Credential) (string, error) {
	if credential.Oauth {
		return s.accessToken(ctx, credential)
	}
	return s.openToken(credential)
}

func (s *Server) openToken(credential *db.Credential) (string, error) {
	token, err := s.Keyring.Open(credential.ID, credential.SealedToken)
	if err != nil {
		return "", apierr.Internal.New("credential %q cannot be read, because %v: correct the server's keyring, or store the token again", credential.Name, err)
	}
	return token, nil
}

// GetSessionCredentials says which credential a session gets for each provider.
func (s *Server) GetSessionCredentials(ctx context.Context, _ oas.GetSessionCredentialsParams) (*oas.SessionCredentials, error) {
	resolved, err := s.resolveCredentials(ctx, callOf(ctx).found.at)
	result := &oas.SessionCredentials{Kind: "SessionCredentials", Credentials: []oas.SessionCredential{}}
	for _, row := range resolved {
		result.Credentials = append(result.Credentials, oas.SessionCredential{
			CredentialID: row.ID, Name: row.Name, Provider: oas.Provider(row.Provider), BoundTo: row.BoundTo,
		})
	}
	return result, err
}

func (s *Server) resolveCredentials(ctx context.Context, session policy.Place) ([]db.CredentialsResolveRow, error) {
	return s.db.CredentialsResolve(ctx, db.CredentialsResolveParams{ProjectID: session.Project, AgentID: session.Agent, SessionID: session.Session})
}

func (s *Server) sessionGets(ctx context.Context, session policy.Place, credential string) (bool, error) {
	resolved, err := s.resolveCredentials(ctx, session)
	return slices.ContainsFunc(resolved, func(row db.CredentialsResolveRow) bool { return row.ID == credential }), err
}
