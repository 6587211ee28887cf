package controlplane

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

func (c *controller) serveTokens() io.Closer {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+runnerspec.TokenPath, c.issueToken)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(c.Tokens); !errors.Is(err, http.ErrServerClosed) {
			c.Log.Error("runners can no longer get tokens", "error", err)
		}
	}()
	return server
}

// issueToken trades a runner's or a sidecar's bootstrap secret for a short-lived token that works for its session alone.
func (c *controller) issueToken(w http.ResponseWriter, r *http.Request) {
	var token client.RunnerToken
	role := r.URL.Query().Get(runnerspec.RoleParameter)
	runner, err := c.Backend.Identify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), role)
	if err == nil {
		token, err = c.API.IssueRunnerToken(r.Context(), runner.SessionID, client.Runner{
			RunnerID: runner.ID, CredentialID: runner.Credentials[role], Gateway: role == runnerspec.RoleModel,
		})
	}
	switch status := sdk.Status(err); {
	case err == nil:
		answer(w, http.StatusOK, token)
	case errors.Is(err, ErrUnknownRunner):
		answer(w, http.StatusUnauthorized, client.Error{Kind: "Error", Reason: err.Error()})
	case status == http.StatusConflict || status == http.StatusNotFound || status == http.StatusForbidden:
		answer(w, http.StatusForbidden, client.Error{Kind: "Error", Reason: err.Error()})
	default:
		// The fault is the control plane's, so the runner should ask again.
		c.Log.WarnContext(r.Context(), "could not issue a runner's token", "session", runner.SessionID, "error", err)
		answer(w, http.StatusServiceUnavailable, client.Error{Kind: "Error", Reason: "the control plane cannot get a token now"})
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
