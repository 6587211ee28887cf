package controlplane

import (
	"context"
	"net/http"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// Cluster is a Backend that several control planes share, and that has a place for each project.
type Cluster interface {
	Backend

	// Lead runs work while this control plane is the only one that does.
	Lead(ctx context.Context, work func(context.Context)) error
	// Events returns what the cluster has noted of a runner.
	Events(ctx context.Context, pod Pod) ([]client.PodEvent, error)

	// EnsureProject gives a project its place. It may be called concurrently.
	EnsureProject(ctx context.Context, project Project) error
	// NoteGroups shows a project's group_access on its place.
	NoteGroups(ctx context.Context, project, groupAccess string) error
	// Projects lists the names that have a place, and Holder says whose one is.
	Projects() []string
	Holder(name string) (Project, bool)
	// RemoveProject removes a project's place, with all that is in it.
	RemoveProject(ctx context.Context, project Project) error
}

// Project is one of the projects that have had a name.
type Project struct {
	Name    string
	Created time.Time
}

// Pod is where a runner runs in a cluster. It is zero elsewhere.
type Pod struct {
	Namespace, UID string
	// Once the runner is ready:
	Address    string // reaches it sooner than the backend's Address does
	Unfiltered bool   // it found that no network policy holds it
}

// placeProject makes a project's place match the API, and reports whether there is such a project.
func (c *controller) placeProject(ctx context.Context, name string) (exists bool, err error) {
	project, err := c.API.GetProject(ctx, name)
	if exists = err == nil; !exists && sdk.Status(err) != http.StatusNotFound {
		return false, err
	}
	if holder, held := c.cluster.Holder(name); held && (!exists || !holder.Created.Equal(project.CreatedAt)) {
		switch _, err = c.API.GetDeletedProject(ctx, name, &client.GetDeletedProjectParams{CreatedAt: holder.Created.Format(time.RFC3339Nano)}); {
		case sdk.Status(err) == http.StatusNotFound:
			c.Log.WarnContext(ctx, "keeping the namespace of a project that this database has never had", "project", name)
		case err != nil:
			return exists, err
		default:
			if err := c.cluster.RemoveProject(ctx, holder); err != nil {
				return exists, err
			}
		}
	}
	if !exists {
		return false, nil
	}
	return true, c.cluster.EnsureProject(ctx, Project{Name: name, Created: project.CreatedAt})
}

func (c *controller) reconcileProject(ctx context.Context, name string) error {
	exists, err := c.placeProject(ctx, name)
	if isFinal(err) {
		return nil // each of its sessions is told
	} else if err != nil || !exists {
		return err
	}
	settings, err := c.API.GetProjectSettings(ctx, name)
	if err != nil && sdk.Status(err) != http.StatusNotFound {
		return err
	}
	return c.cluster.NoteGroups(ctx, name, string(settings.GroupAccess))
}

// copyEvents adds the cluster's events to the session's. The phase has its own reason, so they are not waited for.
func (p *pass) copyEvents(ctx context.Context) {
	if p.cluster == nil {
		return
	}
	events, err := p.cluster.Events(ctx, p.runner.Pod)
	if err == nil && len(events) > 0 {
		err = p.API.RecordPodEvents(ctx, p.session.ID, client.PodEvents{Events: events})
	}
	if err != nil && ctx.Err() == nil {
		p.Log.WarnContext(ctx, "could not copy a pod's events", "session", p.session.ID, "error", err)
	}
}
