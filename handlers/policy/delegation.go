package policy

import "slices"

// MayGrant reports whether the caller may give someone a role on the object at the given place.
func (g *Grants) MayGrant(role Role, at Place) bool {
	held := slices.DeleteFunc(append([]string{"role_binding:create"}, role.Permissions...), func(p string) bool { return !g.Allow(p, at) })
	return holds(g.policy.grants, map[string]any{
		"wanted": role.Permissions, "held": held, "internal": role.Internal, "global": role.GlobalOnly || at == Place{}, "admin": g.Admin(),
	})
}

// MayBind reports whether the caller may let the sessions of a project, or with none of all, use a credential.
func (g *Grants) MayBind(credential, project string) bool {
	return holds(g.policy.binds, map[string]any{
		"owns_credential": g.OwnsCredential(credential),
		"owns_project":    g.AllowAll(BuiltIn[RoleProjectOwner].Permissions, Place{Project: project}),
		"global":          project == "",
		"admin":           g.Admin(),
	})
}

// AllowAll reports whether the caller has every one of the permissions. One with a wildcard takes one as wide.
func (g *Grants) AllowAll(needs []string, at Place) bool {
	return !slices.ContainsFunc(needs, func(need string) bool { return !g.Allow(need, at) })
}

// Admin reports whether the caller may do all that a person can, everywhere.
func (g *Grants) Admin() bool { return g.Allow("*:*", Place{}) }

// OwnsCredential reports whether the caller may do all that a credential's owner may.
func (g *Grants) OwnsCredential(id string) bool {
	return g.AllowAll(BuiltIn[RoleCredentialOwner].Permissions, Place{Credential: id})
}
