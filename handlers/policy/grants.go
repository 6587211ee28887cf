package policy

import "slices"

// Scope is the kind of object that a binding is made on.
type Scope string

// The scopes, widest first.
const (
	Global  Scope = "global"
	Project Scope = "project"
	Agent   Scope = "agent"
	Session Scope = "session"

	Credential Scope = "credential"
	User       Scope = "user" // only for what every user may do to itself
)

// Scopes lists them all.
var Scopes = []Scope{Global, Project, Agent, Session, Credential, User}

// Place is where an object lies: its own id and those of its parents. The zero Place is the platform.
type Place struct {
	Project, Agent, Session string `json:",omitempty"`
	Credential, User        string `json:",omitempty"`
}

// Binding gives a role on one object and on all that lies in it.
type Binding struct {
	ID          string // of the RoleBinding, if it is one
	Group       string // the OIDC group, if it comes from one
	Role        string
	Permissions []string
	Scope       Scope
	Place       Place
}

// ObjectID returns the id of the object that the binding is made on.
func (b *Binding) ObjectID() string {
	switch b.Scope {
	case Project:
		return b.Place.Project
	case Agent:
		return b.Place.Agent
	case Session:
		return b.Place.Session
	case Credential:
		return b.Place.Credential
	case User:
		return b.Place.User
	default:
		return ""
	}
}

// Grants is all that one caller may do: the union of its bindings.
type Grants struct {
	policy   *Policy
	Bindings []Binding
	ceiling  *Grants
}

// Grants returns the grants of a caller who holds these bindings.
func (p *Policy) Grants(bindings ...Binding) *Grants {
	return &Grants{policy: p, Bindings: bindings}
}

// Within returns the grants cut down to what the user on whose behalf they are used may do.
func (g *Grants) Within(user *Grants) *Grants {
	return &Grants{policy: g.policy, Bindings: g.Bindings, ceiling: user}
}

// Ceiling returns the grants that Within was given.
func (g *Grants) Ceiling() *Grants { return g.ceiling }

// Allow reports whether the caller has the permission on an object at the given place.
func (g *Grants) Allow(need string, at Place) bool {
	return g.Allowing(need, at) != nil
}

// Allowing returns the first binding that gives the permission on an object at the given place, or nil.
func (g *Grants) Allowing(need string, at Place) *Binding {
	for i := range g.Bindings {
		if b := &g.Bindings[i]; g.permits(b, need) && g.policy.Reaches(b, at) {
			return b
		}
	}
	return nil
}

func (g *Grants) permits(b *Binding, need string) bool {
	if !g.policy.Permits(b.Permissions, need) {
		return false
	}
	// No person may write the agent's side of a conversation, but whoever may talk to it may have it answer.
	if need == "session_message:record" || need == "session:ask" {
		need = "session_message:create"
	}
	return g.ceiling == nil || g.ceiling.Allow(need, b.Place)
}

// Touch reports whether the caller holds a role in the project, or may read what is in it, and so knows of it.
func (g *Grants) Touch(project string) bool {
	at := Place{Project: project}
	return slices.ContainsFunc(g.Bindings, func(b Binding) bool { return b.Place.Project == project }) ||
		g.Allow("project:list", at) || g.Allow("agent:list", at) || g.Allow("session:list", at)
}

// Reach is where a caller has one permission, in the form that a list's SQL can ask about.
type Reach struct {
	Everywhere bool
	IDs        map[Scope][]string
}

// Reach returns where the caller has the permission.
func (g *Grants) Reach(need string) Reach {
	reach := Reach{IDs: map[Scope][]string{}}
	for i := range g.Bindings {
		if b := &g.Bindings[i]; g.permits(b, need) {
			reach.Everywhere = reach.Everywhere || b.Scope == Global
			reach.IDs[b.Scope] = append(reach.IDs[b.Scope], b.ObjectID())
		}
	}
	return reach
}
