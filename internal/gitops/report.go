package gitops

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/sdk"
)

// The statuses of a resource. An Application's is one of the first three.
const (
	Unknown   = "Unknown" // also a health
	Synced    = "Synced"
	OutOfSync = "OutOfSync"
	Skipped   = "Skipped"
	Pruned    = "Pruned"
	Forbidden = "Forbidden"
	Conflict  = "Conflict"
	Failed    = "Failed"
)

// The healths.
const (
	Healthy     = "Healthy"
	Degraded    = "Degraded"
	Progressing = "Progressing"
)

// Resource is an entry of an Application's resource_status.
type Resource struct {
	Kind    string         `json:"kind"`
	Name    string         `json:"name"`
	Status  string         `json:"status"`
	Health  string         `json:"health"`
	Message string         `json:"message,omitempty"`
	Diff    []fleet.Change `json:"diff,omitempty"`

	action fleet.Status
	err    error
}

// Report says how each resource stands.
type Report []Resource

// describe says what a plan found of an item or, if applied, what became of it.
func describe(item fleet.Item, applied bool) Resource {
	r := Resource{Kind: Line(item.Kind), Name: Line(item.Name), Status: OutOfSync, Health: Degraded, action: item.Status, err: item.Err}
	for _, change := range item.Diff {
		r.Diff = append(r.Diff, fleet.Change{Field: Line(change.Field), Live: excerpt(change.Live), Desired: excerpt(change.Desired)})
	}
	switch {
	case sdk.Status(item.Err) == http.StatusForbidden:
		r.Status, r.Message = Forbidden, Line(item.Err.Error())
	case item.Err != nil:
		r.Status, r.Message = Failed, Line(item.Err.Error())
	case item.Status == fleet.Skipped:
		r.Status, r.Health, r.Message = Skipped, Unknown, Line(item.Note)
	case item.Status == fleet.Pruned:
		r.Status, r.Health, r.Message = Pruned, Unknown, string(item.Status)
	case item.Status == fleet.Prunable && item.Kind == fleet.Project:
		r.Health, r.Message = Healthy, "gone from git: a sync with prune and prune_project deletes it"
	case item.Status == fleet.Prunable:
		r.Health, r.Message = Healthy, "gone from git: a sync with prune deletes it"
	case item.Status == fleet.Unchanged || applied:
		r.Status, r.Health, r.Message = Synced, Healthy, string(item.Status)
	case item.Status == fleet.Created:
		r.Message = "missing"
	default:
		r.Message = "differs from git"
	}
	return r
}

func (r Resource) failed() bool {
	return r.Status == Forbidden || r.Status == Conflict || r.Status == Failed
}

// Status sums the report up.
func (r Report) Status() (sync, health string) {
	sync, health = Synced, Healthy
	for _, resource := range r {
		if resource.Status == OutOfSync || resource.failed() {
			sync = OutOfSync
		}
		if resource.Health == Degraded {
			health = Degraded
		}
	}
	return sync, health
}

// Recall marks what an earlier sync could not apply and still differs, since no comparison can tell that.
func (r Report) Recall(earlier Report) {
	failures := map[[2]string]Resource{}
	for _, was := range earlier {
		if was.Status == Forbidden || was.Status == Failed {
			failures[[2]string{was.Kind, was.Name}] = was
		}
	}
	for i, is := range r {
		if was, ok := failures[[2]string{is.Kind, is.Name}]; ok && is.Status == OutOfSync {
			r[i].Status, r[i].Health, r[i].Message = was.Status, was.Health, was.Message
		}
	}
}

// HasWork reports whether a sync would change anything. One that fails prunes nothing.
func (r Report) HasWork(prune bool) bool {
	prune = prune && !slices.ContainsFunc(r, func(resource Resource) bool { return resource.Status == Forbidden || resource.Status == Failed })
	return slices.ContainsFunc(r, func(resource Resource) bool {
		return resource.Status == OutOfSync && (resource.action != fleet.Prunable || prune && resource.Kind != fleet.Project)
	})
}

// Summary counts what a sync did.
func (r Report) Summary() string {
	done := map[fleet.Status]int{}
	for _, resource := range r {
		if !resource.failed() {
			done[resource.action]++
		}
	}
	return fmt.Sprintf("%d created, %d configured, %d pruned", done[fleet.Created], done[fleet.Configured], done[fleet.Pruned])
}

// Err describes the first resource that failed, or is nil. It is Transient if any failure is.
func (r Report) Err() error {
	failures := slices.DeleteFunc(slices.Clone(r), func(resource Resource) bool { return !resource.failed() })
	if len(failures) == 0 {
		return nil
	}
	first := failures[0]
	err := fmt.Errorf("%s, %d failed; %s %s is %s: %s", r.Summary(), len(failures), first.Kind, first.Name, first.Status, first.Message)
	if slices.ContainsFunc(failures, func(resource Resource) bool { return Transient(resource.err) }) {
		return transient{err}
	}
	return err
}

// Conflict describes the first resource that another Application manages, or is empty.
func (r Report) Conflict() string {
	if i := slices.IndexFunc(r, func(resource Resource) bool { return resource.Status == Conflict }); i >= 0 {
		return fmt.Sprintf("%s %s: %s", r[i].Kind, r[i].Name, r[i].Message)
	}
	return ""
}

// Line makes words that came from a repository or a server fit to store and to print.
func Line(text string) string {
	return excerpt(strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
}

func excerpt(text string) string {
	const most = 2000
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
}

func conflict(key fleet.Key, application string) Resource {
	return Resource{
		Kind: Line(key.Kind), Name: Line(key.Name), Status: Conflict, Health: Degraded,
		Message: fmt.Sprintf("application %q manages it: take it out of one of the two", application),
	}
}
