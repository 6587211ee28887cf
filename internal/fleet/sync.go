package fleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// confine refuses the steps of a sync that lie outside its project, and sees to the project itself.
func (p *planner) confine(ctx context.Context, rendered bool) error {
	if p.Sync == nil {
		return nil
	}
	for _, record := range p.Sync.Managed {
		if p.within(record.Key) {
			p.managed[record.Key] = record
		}
	}
	for _, s := range p.steps {
		if s.Status != Skipped && (!p.within(s.Key) || s.want["session_id"] != nil) {
			s.Status, s.Err = Created, refusal(http.StatusForbidden, "it is not part of project %s, which is all that this application may change", p.Project)
		}
	}
	live, err := p.of(ctx, Project, p.Project)
	if err != nil || len(live.all) > 0 || !rendered {
		return err
	}
	key := Key{Kind: Project, Name: p.Project}
	project := p.wanted[key]
	if project == nil { // it gets no record, or the next sync would find it gone from git
		project = &step{Item: Item{Key: key}, schema: manifest.SchemaOf(Project), want: manifest.Values{"name": p.Project}, unmanaged: true}
		p.wanted[key], p.steps = project, append(p.steps, project)
	}
	if !p.Sync.CreateProject {
		project.Status = Created
		project.Err = refusal(http.StatusNotFound, "there is no project %s: create it, or put CreateProject=true in sync_options", p.Project)
	}
	return nil
}

func (p *planner) within(key Key) bool {
	switch key.Kind {
	case Project:
		return key.Name == p.Project
	case Credential:
		return true
	}
	return key.Project == p.Project && slices.Contains(order, key.Kind)
}

// findPrunable adds a step for each managed object that is still there, and that no manifest describes.
func (p *planner) findPrunable(ctx context.Context, rendered bool) error {
	claimed, misspelt := map[string]bool{}, map[Key]bool{}
	for _, s := range p.steps {
		if s.live != nil {
			claimed[s.live.identity(s.Kind)] = true
		} else if s.Status == Skipped {
			misspelt[Key{Kind: manifest.Suggest(s.Kind, order), Name: s.Name}] = true
		}
	}
	records := slices.SortedFunc(maps.Values(p.managed), func(a, b Record) int {
		return cmp.Or(rank(b.Kind)-rank(a.Kind), cmp.Compare(a.Name, b.Name))
	})
	for _, record := range records {
		if p.wanted[record.Key] != nil || claimed[record.ID] {
			continue
		}
		live, err := p.of(ctx, record.Kind, p.Project)
		if err != nil {
			return err
		}
		found := live.byID[record.ID]
		if record.Kind == Project {
			found = live.byID[record.Name]
		} else if record.ID == "" && live.byName[record.Name] != nil { // the sync that made it was cut off
			found = live.byName[record.Name]
			record.ID = found.identity(record.Kind)
		}
		if found == nil || found.identity(record.Kind) != record.ID {
			continue
		}
		s := &step{Item: Item{Key: record.Key, Status: Prunable, Record: &record}, live: found}
		if !rendered {
			s.Status, s.Note = Skipped, "git has no manifests at all, so nothing is pruned"
		} else if misspelt[Key{Kind: record.Kind, Name: record.Name}] || record.Kind == RoleBinding && misspelt[Key{Kind: RoleBinding}] {
			s.Status, s.Note = Skipped, "a manifest with a misspelt kind may mean it, so it is not pruned"
		} else if s.Note, err = p.stillNeeded(ctx, s); err != nil {
			return err
		} else if s.Note != "" {
			s.Status = Skipped
		}
		p.steps = append(p.steps, s)
	}
	return nil
}

// stillNeeded says why deleting an object would take along what must stay, or returns the empty string.
// All that can depend on it has its step by now.
func (p *planner) stillNeeded(ctx context.Context, gone *step) (string, error) {
	switch gone.Kind {
	case Project:
		if i := slices.IndexFunc(p.steps, func(s *step) bool { return s.Project == gone.Name && s.Status != Prunable }); i >= 0 {
			return fmt.Sprintf("git still has %s %s in it, so it is not pruned", p.steps[i].Kind, p.steps[i].Name), nil
		}
	case Credential:
		if stays, err := p.staysBound(ctx, gone.live.text("id")); stays || err != nil {
			return "it has bindings that git still has or that this application does not manage, so it is not pruned until they are deleted", err
		}
	}
	return "", nil
}

// staysBound reports whether a credential has a binding that is not prunable, besides one of its owner's.
func (p *planner) staysBound(ctx context.Context, credential string) (bool, error) {
	bindings, err := p.of(ctx, RoleBinding, "")
	staying := slices.DeleteFunc(slices.Clone(bindings.all), func(o object) bool {
		return o.text("credential_id") != credential ||
			slices.ContainsFunc(p.steps, func(s *step) bool { return s.Status == Prunable && s.Record.ID == o.text("id") })
	})
	return len(staying) > 1 || len(staying) == 1 && staying[0].text("role_name") != roleToOwn, err
}

// spareAfterFailure keeps all that is prunable if any step has failed, since that step may be a mistyped form of it.
func spareAfterFailure(steps []*step) {
	i := slices.IndexFunc(steps, func(s *step) bool { return s.Err != nil })
	if i < 0 {
		return
	}
	for _, s := range steps {
		if s.Status == Prunable {
			s.Status, s.Note = Skipped, fmt.Sprintf("%s %s cannot be applied, so nothing is pruned", steps[i].Kind, steps[i].Name)
		}
	}
}
