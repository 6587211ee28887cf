package handlers

import (
	"context"
	"net/http"
	"net/url"

	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

// call is what is known about a request. Each step on the way to its handler adds to it.
type call struct {
	id       string // in the response's X-Operation-Id, its error body and the log
	internal bool   // it came through the listener that only the platform reaches
	token    string
	header   http.Header
	epoch    *epoch // the one in which it began
	memo     *memo  // good only until it has been admitted

	caller authn.Identity
	grants *policy.Grants

	operation string
	rule      permissions.Rule
	target    target
	found     located
	hidden    bool // the target exists, but the caller was told that it does not
	query     url.Values
	body      []byte

	responseHeader http.Header
	refusedWith    int // an HTTP status
	streamed       bool
}

func (c *call) callerKey() string { return string(c.caller.Type) + " " + c.caller.Name }

type callKey struct{}

func withCall(ctx context.Context, c *call) context.Context {
	return context.WithValue(ctx, callKey{}, c)
}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}
