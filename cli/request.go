package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
)

// request is an operation with the values that the user gave for it, by the names of its inputs.
type request struct {
	binding.Operation
	values map[string]any

	content       io.Reader // a body that is not JSON
	contentLength int64     // zero if it is not known
}

func (r request) has(name string) bool {
	_, ok := r.values[name]
	return ok
}

func (r request) text(name string) string {
	if r.values[name] == nil {
		return ""
	}
	return fmt.Sprint(r.values[name])
}

func (r request) integer(name string) int64 {
	value, _ := r.values[name].(int64)
	return value
}

// columns returns the fields that a list was asked for, if any.
func (r request) columns() []string {
	return strings.Fields(strings.ReplaceAll(r.text("fields"), ",", " "))
}

// operation returns the binding that a hand-written command builds on.
func operation(id string) binding.Operation {
	return clibind.Operations[slices.IndexFunc(clibind.Operations, func(op binding.Operation) bool { return op.ID == id })]
}

// requestFor returns a request for an operation, given the values of its arguments.
func requestFor(id string, args ...string) request {
	req := request{Operation: operation(id), values: map[string]any{}}
	for i, arg := range args {
		req.values[req.Args[i]] = arg
	}
	return req
}

func (r request) build(ctx context.Context, base string) (*http.Request, error) {
	path, query, header, body := r.Path, url.Values{}, http.Header{}, map[string]any{}
	for _, in := range r.Inputs {
		if !r.has(in.Name) {
			continue
		}
		text := r.text(in.Name)
		items, isList := r.values[in.Name].([]string)
		if isList {
			text = strings.Join(items, ",")
		}
		switch in.In {
		case binding.Path:
			// These would address the collection or its parent, as an unset shell variable easily does.
			if text == "" || text == "." || text == ".." {
				return nil, usagef("%s is %q, which names nothing", placeholder(in.Name), text)
			}
			path = strings.Replace(path, "{"+in.Name+"}", url.PathEscape(text), 1)
		case binding.Query:
			if query.Set(in.Name, text); in.Explode {
				query[in.Name] = items
			}
		case binding.Header:
			header.Set(in.Name, text)
		case binding.Body:
			body[in.Name] = r.values[in.Name]
		}
	}
	var content bytes.Buffer
	if r.HasBody {
		if len(body) == 0 && r.Method == http.MethodPatch {
			return nil, usagef("there is nothing to change: give a flag for each field to set")
		}
		header.Set("Content-Type", "application/json")
		encoder := json.NewEncoder(&content)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, base+path, &content)
	if err != nil {
		return nil, err
	}
	if r.content != nil {
		header.Set("Content-Type", "application/octet-stream")
		header.Set("Expect", "100-continue") // so that a refusal is heard, and not lost in a broken upload
		req.Body, req.GetBody, req.ContentLength = io.NopCloser(r.content), nil, r.contentLength
	}
	req.URL.RawQuery, req.Header = query.Encode(), header
	return req, nil
}

// timeLimit leaves an operation that may clone a repository as long as the server does.
func (r request) timeLimit() time.Duration {
	if slices.Contains([]string{"addSessionRepo", "setSessionWorkflow", "reloadSession"}, r.ID) {
		return cloneTimeout
	}
	return requestTimeout
}
