package handlers

import (
	"net/http"

	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/handlers/platformtools"
	"github.com/ambient-fleet/ambient/sdk"
)

// serveMCP offers the platform's tools. Their calls take the same road as any other, through api.
func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request, api http.Handler) {
	ctx := r.Context()
	c := callOf(ctx)
	c.operation = "mcp"
	var caller platformtools.Caller
	err := s.admitCaller(ctx, c)
	if err == nil && c.caller.Type == authn.Runner {
		var own located
		own, err = locate(ctx, s.db, target{kind: kindSession, key: c.caller.Name})
		caller.Project, caller.Agent = own.at.Project, own.at.Agent
	}
	if err == nil {
		caller.API, err = sdk.New(sdk.Config{URL: "http://ambient", Token: sdk.StaticToken(c.token), Transport: inProcess{api}})
	}
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, input.MaxBody)
	caller.Serve(w, r)
}
