package handlers

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/internal/version"
)

// Whoami returns the caller and its roles.
func (s *Server) Whoami(ctx context.Context) (*oas.Identity, error) {
	c := callOf(ctx)
	identity := &oas.Identity{
		Kind: "Identity", Username: c.caller.Name, Type: string(c.caller.Type), ExpiresAt: oas.NewOptDateTime(c.caller.ExpiresAt.UTC()),
	}
	for _, binding := range c.grants.Bindings {
		if binding.Role != policy.RoleSelf {
			identity.Roles = append(identity.Roles, showHeld(&binding))
		}
	}
	return identity, nil
}

func showHeld(binding *policy.Binding) oas.HeldRole {
	return oas.HeldRole{
		Role: binding.Role, Scope: string(binding.Scope), ScopeID: optional(binding.ObjectID()),
		BindingID: optional(binding.ID), Group: optional(binding.Group),
	}
}

// withoutRole is what every user may do.
var withoutRole = []string{"project:create", "credential:create", "api_token:create", "role:read", "role:list"}

// ReviewAccess says whether the caller has a permission on the narrowest object that the request names.
func (s *Server) ReviewAccess(ctx context.Context, params oas.ReviewAccessParams) (*oas.AccessReview, error) {
	if err := policy.CheckPermission(params.Permission); err != nil {
		return nil, apierr.BadRequest.New("permission: %v", err)
	}
	var which target
	switch {
	case params.CredentialID.Value != "":
		which = target{kind: kindCredential, key: params.CredentialID.Value}
	case params.SessionID.Value != "":
		which = target{kind: kindSession, key: params.SessionID.Value}
	case params.AgentID.Value != "":
		which = target{kind: kindAgent, key: params.AgentID.Value, project: params.ProjectID.Value}
	case params.ProjectID.Value != "":
		which = target{kind: kindProject, key: params.ProjectID.Value}
	}
	review := &oas.AccessReview{Kind: "AccessReview", Permission: params.Permission}
	if slices.Contains(withoutRole, params.Permission) {
		review.Allowed = true
		return review, nil
	}
	found, err := locate(ctx, s.db, which)
	if errors.Is(err, pgx.ErrNoRows) {
		return review, nil
	}
	if binding := callOf(ctx).grants.Allowing(params.Permission, found.at); binding != nil {
		review.Allowed, review.By = true, oas.NewOptHeldRole(showHeld(binding))
	}
	return review, err
}

// GetAuthConfig tells a client where to sign in.
func (s *Server) GetAuthConfig(ctx context.Context) (*oas.AuthConfig, error) {
	config := &oas.AuthConfig{Kind: "AuthConfig"}
	if s.OIDC != nil {
		config.Issuer, config.ClientID = optional(s.OIDC.Issuer), optional(s.OIDC.ClientID)
		endpoint, err := s.OIDC.Endpoint(ctx)
		if err != nil {
			s.Log.WarnContext(ctx, "cannot tell browsers where to sign in", "error", err)
		}
		config.AuthorizationEndpoint = optional(endpoint.AuthURL)
	}
	return config, nil
}

// GetVersion says what the server was built from.
func (s *Server) GetVersion(context.Context) (*oas.Version, error) {
	build := version.Get()
	return &oas.Version{Version: build.Version, BuildTime: build.Time, GitTag: build.Tag}, nil
}
