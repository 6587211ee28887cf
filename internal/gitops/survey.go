package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"

	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/fleet/kustomize"
	"github.com/ambient-fleet/ambient/sdk"
)

type transient struct{ error }

// Transient reports whether a sync that failed so might succeed with the same commit and the same rights.
func Transient(err error) bool {
	_, marked := errors.AsType[transient](err)
	_, unreachable := errors.AsType[net.Error](err)
	status := sdk.Status(err)
	return marked || unreachable || status != 0 && sdk.Retryable(err) || status == http.StatusPreconditionFailed
}

// Survey is a commit, compared with a destination.
type Survey struct {
	// Rivals holds the objects that other Applications manage, with their names. Apply leaves those alone.
	Rivals map[fleet.Key]string

	plan *fleet.Plan
}

// Survey renders a directory of the commit, and reads the destination. options.Sync must be set.
func (c Commit) Survey(ctx context.Context, dir string, destination *sdk.Client, options fleet.Options) (_ *Survey, err error) {
	defer func() { // no HTTP server stands above this to keep one repository from ending the process
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s cannot be rendered: %v", dir, cause)
		}
	}()
	if _, err := fs.Stat(c.Files, dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("commit %.12s has no directory %s: correct source_path", c.ID, dir)
	}
	manifests, emptyFiles, err := kustomize.Build(ctx, c.Files, dir)
	if err != nil {
		return nil, err
	}
	synced := slices.ContainsFunc(manifests, func(m fleet.Manifest) bool { return fleet.Synced(m.Kind) })
	if len(manifests) == 0 || !synced && len(options.Sync.Managed) > 0 {
		return nil, fmt.Errorf("%s renders nothing to sync, which is taken for a mistake: nothing was pruned", dir)
	}
	options.EmptyFiles = emptyFiles
	plan, err := fleet.NewPlan(ctx, destination, manifests, options)
	return &Survey{plan: plan}, err
}

// Claims are the records to store before Apply, so that what it creates is managed even if it is cut off.
func (s *Survey) Claims() []fleet.Record {
	claims := []fleet.Record{}
	for _, item := range s.plan.Items {
		if item.Err == nil && item.Status != fleet.Skipped && manageable(item) && (item.Record == nil || item.Record.Key != item.Key || item.Status == fleet.Created) {
			claims = append(claims, fleet.Record{Key: item.Key})
		}
	}
	return claims
}

// manageable is false for a credential that someone else made. Others may use it, so it is never adopted.
func manageable(planned fleet.Item) bool {
	return planned.Kind != fleet.Credential || planned.Status == fleet.Created || planned.Record != nil
}

func (s *Survey) contested(key fleet.Key) bool { return s.Rivals[key] != "" }

func (s *Survey) conflicts() (report Report) {
	for _, item := range s.plan.Items {
		if s.contested(item.Key) {
			report = append(report, conflict(item.Key, s.Rivals[item.Key]))
		}
	}
	return report
}

// Report says how the destination differs.
func (s *Survey) Report() Report {
	report := s.conflicts()
	for _, item := range s.plan.Items {
		if !s.contested(item.Key) {
			report = append(report, describe(item, false))
		}
	}
	return report
}

// Apply changes the destination, and returns all that is managed afterwards.
func (s *Survey) Apply(ctx context.Context, prune, pruneProject bool) (Report, []fleet.Record) {
	foreign := map[fleet.Key]bool{}
	for _, item := range s.plan.Items {
		foreign[item.Key] = !manageable(item)
	}
	report, managed := s.conflicts(), []fleet.Record{}
	for _, result := range s.plan.Apply(ctx, fleet.Choices{Omit: s.contested, Prune: prune, PruneProject: pruneProject}) {
		if report = append(report, describe(result.Item, true)); result.Record != nil && !foreign[result.Key] {
			managed = append(managed, *result.Record)
		}
	}
	return report, managed
}
