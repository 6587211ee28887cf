package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/sdk"
)

// answer is a server's response to a request that succeeded.
type answer struct {
	status int
	data   []byte
}

func (a *app) send(ctx context.Context, req request) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, req.timeLimit())
	defer cancel()
	if req.Method != http.MethodGet { // reads are quick, and some go on behind a transcript
		defer a.Busy(req.Summary, 0).Done()
	}
	res, err := a.open(ctx, req)
	if err != nil {
		return answer{}, err
	}
	return a.readAnswer(res)
}

// open sets no time limit, and leaves the answer's body to the caller.
func (a *app) open(ctx context.Context, req request) (*http.Response, error) {
	httpReq, err := req.build(ctx, a.api.BaseURL()+sdk.BasePath)
	if err != nil {
		return nil, err
	}
	return a.api.Do(httpReq)
}

func (a *app) readAnswer(res *http.Response) (answer, error) {
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	if err != nil {
		return answer{}, fmt.Errorf("reading the answer of %s: %w", a.settings.APIURL, err)
	}
	if res.StatusCode != http.StatusNoContent && !json.Valid(data) {
		return answer{}, fmt.Errorf("%s answered, but not as an Ambient server does: check the URL", a.settings.APIURL)
	}
	return answer{res.StatusCode, data}, nil
}

// call sends a request, and returns the answer as one of the SDK's types.
func call[T any](ctx context.Context, a *app, req request) (T, error) {
	var value T
	res, err := a.send(ctx, req)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(res.data, &value)
	return value, err
}

// list returns the items of every page, up to a limit if it is not zero, or those of the one page
// that was asked for.
func (a *app) list(ctx context.Context, req request, limit uint) (list view.Object, items []any, err error) {
	req.values = maps.Clone(req.values)
	if !req.has("size") {
		req.values["size"] = int64(sdk.MaxPageSize)
		if limit > 0 && !req.has("page") {
			req.values["size"] = int64(min(limit, sdk.MaxPageSize))
		}
	}
	onePage := req.has("page")
	pages := sdk.All(func(number int32) ([]json.RawMessage, int32, error) {
		if !onePage {
			req.values["page"] = number
		}
		res, err := a.send(ctx, req)
		if err != nil {
			return nil, 0, err
		}
		var page struct {
			Kind        string
			Page, Total int32
			Items       []json.RawMessage
		}
		err = json.Unmarshal(res.data, &page)
		if number == 1 {
			list = view.Object{"kind": page.Kind, "page": page.Page, "total": page.Total}
		}
		if onePage {
			page.Total = 0
		}
		return page.Items, page.Total, err
	})
	items = []any{}
	for data, err := range pages {
		if err != nil {
			return nil, nil, err
		}
		item, err := view.Decode(data, req.Result)
		if err != nil {
			return nil, nil, err
		}
		if items = append(items, item); uint(len(items)) == limit {
			break
		}
	}
	list["items"], list["size"] = items, len(items)
	return list, items, nil
}
