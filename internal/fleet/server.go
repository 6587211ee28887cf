package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	workers        = 8
	requestTimeout = time.Minute // with the waits for a rate limit
)

// object is an answer of the API. Its fields are known only from the schema.
type object map[string]json.RawMessage

func (o object) text(field string) (text string) {
	_ = json.Unmarshal(o[field], &text) // what is missing or no string counts as empty
	return text
}

// identity tells an object from a later one of the same name. A project's id is only its name.
func (o object) identity(kind string) string {
	if kind == Project {
		return o.text("id") + "@" + o.text("created_at")
	}
	return o.text("id")
}

type server struct{ *sdk.Client }

// call makes a request, and waits out a rate limit. The body and the answer may be nil.
func (s server) call(ctx context.Context, method, path string, body, answer any) error {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	attempt := func() (*http.Response, error) {
		req, err := http.NewRequestWithContext(ctx, method, s.BaseURL()+sdk.BasePath+path, bytes.NewReader(content.Bytes()))
		if err != nil {
			return nil, backoff.Permanent(err)
		}
		req.Header.Set("Content-Type", "application/json")
		res, err := s.Do(req)
		if err != nil && sdk.Status(err) != http.StatusTooManyRequests {
			return nil, backoff.Permanent(err)
		}
		return res, err
	}
	waits := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: 2 * time.Second}
	res, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(requestTimeout-2*waits.MaxInterval))
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if answer != nil {
		if err := json.NewDecoder(res.Body).Decode(answer); err != nil {
			return fmt.Errorf("the answer to %s %s cannot be read: %w", method, path, err)
		}
	}
	_, _ = io.Copy(io.Discard, res.Body) // so that the connection is used again
	return nil
}

// get returns nil for an object that is not there.
func (s server) get(ctx context.Context, path string) (found object, err error) {
	if err = s.call(ctx, http.MethodGet, path, nil, &found); sdk.Status(err) == http.StatusNotFound {
		return nil, nil
	}
	return found, err
}

// list returns a whole collection.
func (s server) list(ctx context.Context, path string) (all []object, err error) {
	for item, err := range sdk.All(func(number int32) ([]object, int32, error) {
		var page struct {
			Items []object
			Total int32
		}
		err := s.call(ctx, http.MethodGet, fmt.Sprintf("%s?size=%d&page=%d", path, sdk.MaxPageSize, number), nil, &page)
		return page.Items, page.Total, err
	}) {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// collection returns the path under which the objects of a kind lie.
func collection(kind, project string) string {
	return strings.Replace(manifest.SchemaOf(kind).Path, "{project_id}", url.PathEscape(project), 1)
}

// inProject reports whether the names of a kind's objects count only within a project.
func inProject(kind string) bool {
	return strings.Contains(manifest.SchemaOf(kind).Path, "{project_id}")
}

// listing is a collection, by the id and by the name of each object.
type listing struct {
	all          []object
	byID, byName map[string]object
}

func (l listing) find(idOrName string) object {
	if found := l.byID[idOrName]; found != nil {
		return found
	}
	return l.byName[idOrName]
}

// inventory reads each collection once. It is not safe for concurrent use.
type inventory struct {
	server
	listings map[string]listing
}

// at returns a collection, which is empty if its project is not there.
func (i *inventory) at(ctx context.Context, path string) (listing, error) {
	return i.remember(path, func() ([]object, error) { return i.list(ctx, path) })
}

// of returns the objects of a kind in a project. Of projects, it returns only that one.
func (i *inventory) of(ctx context.Context, kind, project string) (listing, error) {
	if kind != Project {
		return i.at(ctx, collection(kind, project))
	}
	path := collection(Project, "") + "/" + url.PathEscape(project)
	return i.remember(path, func() ([]object, error) {
		found, err := i.get(ctx, path)
		if found == nil {
			return nil, err
		}
		return []object{found}, err
	})
}

func (i *inventory) remember(path string, read func() ([]object, error)) (listing, error) {
	if known, ok := i.listings[path]; ok {
		return known, nil
	}
	all, err := read()
	if err != nil && sdk.Status(err) != http.StatusNotFound {
		return listing{}, err
	}
	l := listing{all: all, byID: map[string]object{}, byName: map[string]object{}}
	for _, found := range all {
		l.byID[found.text("id")], l.byName[found.text("name")] = found, found
	}
	i.listings[path] = l
	return l, nil
}

// concurrently runs a function on each step, a few at a time, and returns the first error.
func concurrently(steps []*step, run func(*step) error) error {
	queue := make(chan *step, len(steps))
	for _, s := range steps {
		queue <- s
	}
	close(queue)
	var group errgroup.Group
	for range min(workers, len(steps)) {
		group.Go(func() error {
			for s := range queue {
				if err := run(s); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// refusal is an error such as the server would have answered with.
func refusal(status int, format string, args ...any) error {
	return &sdk.Error{Status: status, Reason: fmt.Sprintf(format, args...)}
}
