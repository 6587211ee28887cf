// Package fleet renders manifests, compares them with a server, and applies the difference.
// acpctl apply and the sync of an Application are both this engine.
package fleet

import (
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// The kinds that a manifest can have.
const (
	Project          = "Project"
	Agent            = "Agent"
	Credential       = "Credential"
	RoleBinding      = "RoleBinding"
	ScheduledSession = "ScheduledSession"
	Application      = "Application"
)

// Synced reports whether an Application applies manifests of the kind.
func Synced(kind string) bool {
	return kind == Project || kind == Agent || kind == Credential || kind == RoleBinding
}

// Manifest is one document, which knows the file and line of each of its values.
type Manifest = manifest.Manifest

// Options say how manifests are to be understood.
type Options struct {
	// Project holds the objects whose manifests name no project.
	Project string
	// Lookup gives the value of $NAME in a credential's token. With nil, every name is unset.
	Lookup func(name string) (string, bool)
	// EmptyFiles were read and held no manifests. Each becomes a skipped item, as a warning.
	EmptyFiles []string
	// Sync, if set, holds the plan to what an Application may do.
	Sync *Sync
}

// Sync confines a plan to Options.Project: an item that lies elsewhere gets an Err of status 403.
// ScheduledSessions and Applications are skipped, and credentials are created but never changed.
type Sync struct {
	CreateProject bool     // a missing project is created, even if no manifest describes it
	Managed       []Record // what the last sync left
}

// Key identifies an object on one server. A RoleBinding's Name is made of its user, role and scope.
type Key struct {
	Kind    string `json:"kind"`
	Project string `json:"project,omitempty"` // empty for what lies in no project
	Name    string `json:"name"`
}

// Record is what a sync must remember of an object, to clear its fields or prune it later.
type Record struct {
	Key
	ID     string   `json:"id"`               // tells the object from a later one of the same name
	Fields []string `json:"fields,omitempty"` // what git set, such as prompt or labels.team
}

// Status says what applying does to an object.
type Status string

// The statuses. Only a Result is ever Pruned.
const (
	Created    Status = "created"
	Configured Status = "configured"
	Unchanged  Status = "unchanged"
	Skipped    Status = "skipped"  // its kind is not applied, or it is kept from pruning
	Prunable   Status = "prunable" // managed, still there, and gone from the manifests
	Pruned     Status = "pruned"
)

// Change is one field, or one key of a map, that differs. It never holds a token.
type Change struct {
	Field   string `json:"field"`
	Live    string `json:"live"`
	Desired string `json:"desired"`
}

// Item is the plan for one object. Inbox seeds are changes to the field inbox of their agent.
type Item struct {
	Key
	Source string // its manifest's file and line, if it has one
	Status Status
	Note   string // why it is skipped
	Diff   []Change
	// Record is what to store if the item is not applied: that of the last sync, or nil if it had none.
	Record *Record
	// Err says why the item cannot be applied. sdk.Status(Err) is 403 for one that is forbidden.
	Err error
}

// Choices say how much of a plan to apply.
type Choices struct {
	Omit         func(Key) bool // items to leave out, which get no Result
	Prune        bool
	PruneProject bool // counts only with Prune
}

// Result is what became of an item. With an Err, Status is what was attempted. Record is what to
// store for the next sync, whether or not it failed: nil means that the object is not managed.
type Result struct{ Item }
