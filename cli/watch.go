package cli

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	ambientv1 "github.com/ambient-fleet/ambient/gen/proto/ambient/v1"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/watch"
)

const (
	watchFlag = "watch"
	pollPause = 2 * time.Second
	listPause = 200 * time.Millisecond // keeps a busy fleet from causing a list for every change
)

// watchable adds --watch to a list.
func (a *app) watchable(cmd *cobra.Command, list action) action {
	watching := cmd.Flags().BoolP(watchFlag, "w", false, "Stay open, and show each item again when it changes.")
	timeout := cmd.Flags().Duration("watch-timeout", 30*time.Minute, "When to stop watching. Zero means never.")
	return func(ctx context.Context, req request) error {
		if !*watching {
			return list(ctx, req)
		}
		limit, _ := cmd.Flags().GetUint("limit")
		w := listWatch{app: a, req: req, limit: limit, printer: a.printer(req.Result), shown: map[string]view.Object{}}
		w.printer.Only = req.columns()
		if err := w.refresh(ctx); err != nil {
			return err
		}
		if len(w.shown) == 0 {
			a.Remark("There is nothing to show yet.")
		}
		return w.run(ctx, *timeout)
	}
}

// listWatch takes the server's events only as hints to list again. So the list's filters apply
// to what it shows, and a watch that was cut misses nothing.
type listWatch struct {
	*app
	req     request
	limit   uint
	printer *view.Printer
	shown   map[string]view.Object
}

func (w *listWatch) run(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hints := make(chan struct{}, 1)
	var poll, expired <-chan time.Time
	if w.ofSessions() {
		go w.listen(ctx, hints)
	} else {
		poll = time.Tick(pollPause)
	}
	if timeout > 0 {
		expired = time.After(timeout)
	}
	for lost := false; ; time.Sleep(listPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			w.Remark("Stopped watching after %v. --watch-timeout changes that.", timeout)
			return nil
		case <-hints:
		case <-poll:
		}
		switch err := w.refresh(ctx); {
		case err == nil:
			lost = false
		case !sdk.Retryable(err), w.Out.Failure() != nil, ctx.Err() != nil:
			return err
		default:
			if !lost {
				w.Remark("The connection is lost. Trying again.")
			}
			lost = true
			hint(hints)
		}
	}
}

// ofSessions reports whether the list is of the one Kind that changes too quickly to poll.
func (w *listWatch) ofSessions() bool { return w.req.Result == "Session" }

// listen hints at every change, and at every break in the watch. If no watch can be opened at all,
// that amounts to polling.
func (w *listWatch) listen(ctx context.Context, hints chan<- struct{}) {
	pause := backoff.NewExponentialBackOff()
	pause.MaxInterval = 5 * time.Second
	project := w.req.text(binding.Project)
	opened := func() error {
		pause.Reset()
		hint(hints)
		return nil
	}
	changed := func(event *ambientv1.SessionWatchEvent) {
		if its := event.GetSession().GetProjectId(); project == "" || its == "" || its == project {
			hint(hints)
		}
	}
	for {
		_ = watch.Sessions(ctx, w.api, opened, changed) // the list that follows reports what is wrong
		hint(hints)
		select {
		case <-time.After(pause.NextBackOff()):
		case <-ctx.Done():
			return
		}
	}
}

func hint(hints chan<- struct{}) {
	select {
	case hints <- struct{}{}:
	default:
	}
}

// refresh shows the items that changed, including those that thereby left the list.
func (w *listWatch) refresh(ctx context.Context) error {
	_, items, err := w.list(ctx, w.req, w.limit)
	if err != nil {
		return err
	}
	var changed []any
	listed := map[string]view.Object{}
	for _, item := range items {
		object, _ := item.(view.Object)
		id, _ := object["id"].(string)
		if listed[id] = object; w.printer.Differs(w.shown[id], object) {
			changed = append(changed, object)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(w.shown)) {
		if listed[id] != nil {
			continue
		} else if !w.ofSessions() {
			w.Remark("%s has left the list.", term.Line(view.Name(w.shown[id], w.req.Result)))
			continue
		}
		session, err := w.lastState(ctx, id)
		if err != nil {
			return err
		}
		if w.printer.Differs(w.shown[id], session) {
			changed = append(changed, session)
		}
	}
	w.shown = listed
	return w.printer.Stream(changed...)
}

func (w *listWatch) lastState(ctx context.Context, id string) (view.Object, error) {
	res, err := w.send(ctx, requestFor("getSession", id))
	if sdk.Status(err) == http.StatusNotFound {
		gone := maps.Clone(w.shown[id])
		gone["phase"] = "Deleted"
		delete(gone, "conditions")
		return gone, nil
	} else if err != nil {
		return nil, err
	}
	value, err := view.Decode(res.data, w.req.Result)
	session, _ := value.(view.Object)
	return session, err
}
