package uplink

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk"
)

// tokens holds a short-lived API token, which comes from the control plane.
type tokens struct {
	controlPlane *sdk.Client
	role         string
	current      atomic.Pointer[client.RunnerToken]
}

func newTokens(config runnerspec.Link, role string) (*tokens, error) {
	// The secret is read for each request, because Kubernetes replaces it.
	secret := func(context.Context) (string, error) {
		data, err := os.ReadFile(config.BootstrapFile)
		return strings.TrimSpace(string(data)), err
	}
	if _, err := os.Stat(config.BootstrapFile); err != nil {
		return nil, fmt.Errorf("find the bootstrap secret: %w", err)
	}
	url := config.TokenURL
	if strings.HasPrefix(url, "http") {
		url = strings.TrimSuffix(url, runnerspec.TokenPath)
	}
	controlPlane, err := sdk.New(sdk.Config{URL: url, Token: secret})
	return &tokens{controlPlane: controlPlane, role: role}, err
}

// get is an [sdk.TokenSource].
func (t *tokens) get(ctx context.Context) (string, error) {
	if token := t.current.Load(); token == nil || time.Now().After(token.ExpiresAt) {
		if err := t.refresh(ctx); err != nil {
			return "", err
		}
	}
	return t.current.Load().Token, nil
}

func (t *tokens) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.controlPlane.BaseURL()+runnerspec.TokenPath, nil)
	if err != nil {
		return err
	}
	if t.role != "" {
		req.URL.RawQuery = runnerspec.RoleParameter + "=" + t.role
	}
	res, err := t.controlPlane.Do(req)
	if err != nil {
		return fmt.Errorf("get a token from the control plane: %w", err)
	}
	defer res.Body.Close()
	var token client.RunnerToken
	if err := json.NewDecoder(res.Body).Decode(&token); err != nil {
		return fmt.Errorf("read the control plane's token: %w", err)
	}
	t.current.Store(&token)
	return nil
}

// untilRefresh is half of what is left of the token's life, which leaves the other half for an outage.
// It has a floor in case the clocks disagree.
func (t *tokens) untilRefresh() time.Duration {
	if token := t.current.Load(); token != nil {
		return max(time.Until(token.ExpiresAt)/2, 500*time.Millisecond)
	}
	return 0
}

// Admits reports whether a request comes from the API server.
func (t *tokens) Admits(r *http.Request) bool {
	token := t.current.Load()
	return token != nil && token.InboundToken != "" &&
		subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token.InboundToken)) == 1
}
