package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ambient-fleet/ambient/sdk"
)

// Apply carries out the plan, once. A failed item does not stop the others, unless the server
// has stopped answering, but then nothing is pruned. Results are in the order of Items.
func (p *Plan) Apply(ctx context.Context, choices Choices) []Result {
	steps := slices.DeleteFunc(slices.Clone(p.steps), func(s *step) bool { return choices.Omit != nil && choices.Omit(s.Key) })
	var unreachable atomic.Pointer[url.Error]
	// phase does one thing to the chosen steps that have not failed yet.
	phase := func(chosen func(*step) bool, do func(context.Context, *step) error) {
		due := slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.Err != nil || !chosen(s) })
		_ = concurrently(due, func(s *step) error { // each error stays with its step
			if failed := unreachable.Load(); failed != nil {
				s.Err = failed
			} else if s.Err = do(ctx, s); s.Err != nil {
				if failed, ok := errors.AsType[*url.Error](s.Err); ok {
					unreachable.Store(failed)
				}
			}
			return nil
		})
	}
	for _, kind := range order {
		phase(func(s *step) bool { return s.Kind == kind && s.Status != Skipped && s.Status != Prunable }, p.write)
	}
	phase(func(s *step) bool { return s.last != nil }, p.finish)
	phase(func(s *step) bool { return len(s.seeds) > 0 }, p.seed)
	spareAfterFailure(steps)
	for _, kind := range slices.Backward(order) {
		if choices.Prune && (kind != Project || choices.PruneProject) {
			phase(func(s *step) bool { return s.Kind == kind && s.Status == Prunable }, p.prune)
		}
	}
	results := make([]Result, len(steps))
	for i, s := range steps {
		results[i].Item = s.Item
	}
	return results
}

func (p *Plan) write(ctx context.Context, s *step) (err error) {
	for _, creator := range s.needs {
		if creator.live == nil {
			return notCreated(creator)
		}
	}
	if s.live == nil {
		err = p.create(ctx, s)
	} else if len(s.body) > 0 {
		err = p.server.call(ctx, http.MethodPatch, s.path(), s.body, nil)
	}
	if err == nil && !s.unmanaged {
		s.Record = &Record{Key: s.Key, ID: s.live.identity(s.Kind), Fields: s.fields}
	}
	return err
}

// notCreated keeps the status of the first failure, so that what follows a forbidden item is forbidden too.
func notCreated(creator *step) error {
	what := strings.ToLower(creator.Kind) + " " + creator.Name
	if creator.Err == nil {
		return fmt.Errorf("it needs %s, which was left out", what)
	}
	return fmt.Errorf("it needs %s, which was not created: %w", what, creator.Err)
}

func (p *Plan) create(ctx context.Context, s *step) error {
	var created object
	err := p.server.call(ctx, http.MethodPost, collection(s.Kind, s.Project), s.body, &created)
	if s.Kind == RoleBinding && sdk.Status(err) == http.StatusConflict {
		if created = p.findGranted(ctx, s); created != nil {
			err = nil
		}
	}
	if err == nil {
		s.live = object{"id": created["id"], "created_at": created["created_at"]}
	}
	return err
}

func (p *Plan) finish(ctx context.Context, s *step) error {
	return p.server.call(ctx, http.MethodPatch, s.path(), s.last, nil)
}

// prune deletes by id, so an object that has taken the name since is safe.
func (p *Plan) prune(ctx context.Context, s *step) (err error) {
	current := s.live
	if s.Kind == Project { // its id is its name
		current, err = p.server.get(ctx, s.path())
	}
	if err == nil && current.identity(s.Kind) == s.Record.ID {
		err = p.server.call(ctx, http.MethodDelete, s.path(), nil, nil)
	}
	if s.Status = Pruned; err != nil && sdk.Status(err) != http.StatusNotFound {
		return err
	}
	s.Record = nil
	return nil
}
