package policy

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ambient-fleet/ambient/gen/permissions"
)

// The roles that the server itself hands out or protects.
const (
	RoleAdmin            = "platform:admin"
	RoleProjectOwner     = "project:owner"
	RoleCredentialOwner  = "credential:owner"
	RoleCredentialViewer = "credential:viewer"
	RoleTokenReader      = "credential:token-reader"
	RoleRunner           = "agent:runner"
	RolePeer             = "session:peer"
	RoleSidecar          = "session:sidecar"
	RoleGateway          = "session:gateway"
	RoleControlPlane     = "platform:control-plane"
	RoleAssignee         = "session:assignee"
	RoleSelf             = "user:self"
)

// reserved are the permissions that the platform's own parts hold by name, and no person ever does.
var reserved = []string{"runner:manage", "session_message:record", "session:meter", "session:ask", "credential:fetch_token"}

// Role is a named set of permissions.
type Role struct {
	Name        string   `yaml:"name"`
	DisplayName string   `yaml:"display_name"`
	Description string   `yaml:"description"`
	Permissions []string `yaml:"permissions"`
	GlobalOnly  bool     `yaml:"global_only"`
	Internal    bool     `yaml:"internal"` // nobody can grant it
	Implicit    bool     `yaml:"implicit"` // it comes from who the caller is, and is not stored
}

//go:embed roles.yaml
var rolesFile []byte

// BuiltIn holds the roles that every server has, by name.
var BuiltIn = func() map[string]Role {
	var roles []Role
	if err := yaml.Unmarshal(rolesFile, &roles); err != nil {
		panic(err)
	}
	byName := map[string]Role{}
	for _, role := range roles {
		byName[role.Name] = role
	}
	return byName
}()

// Bind returns a binding of a built-in role that exists only in memory.
func Bind(role string, scope Scope, at Place) Binding {
	return Binding{Role: role, Permissions: BuiltIn[role].Permissions, Scope: scope, Place: at}
}

var resources, actions = func() (resources, actions []string) {
	var all []string
	for rule := range maps.Values(permissions.ByOperation) {
		all = append(all, rule.Needs)
	}
	for role := range maps.Values(BuiltIn) {
		all = append(all, role.Permissions...)
	}
	for _, permission := range all {
		if resource, action, ok := strings.Cut(permission, ":"); ok && !slices.Contains(reserved, permission) {
			resources, actions = append(resources, resource), append(actions, action)
		}
	}
	slices.Sort(resources)
	slices.Sort(actions)
	return slices.Compact(resources), slices.Compact(actions)
}()

// CheckPermission refuses what a person cannot hold, such as a misspelling that would silently allow nothing.
func CheckPermission(permission string) error {
	switch resource, action, _ := strings.Cut(permission, ":"); {
	case slices.Contains(reserved, permission):
		return fmt.Errorf("%s is for the platform's own parts", permission)
	case !slices.Contains(resources, resource):
		return fmt.Errorf("%.64q must be resource:action, with a resource among %s", permission, strings.Join(resources, ", "))
	case !slices.Contains(actions, action):
		return fmt.Errorf("%.64q must be resource:action, with an action among %s", permission, strings.Join(actions, ", "))
	}
	return nil
}
