package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/redact"
)

var (
	vertexRoute = regexp.MustCompile(`^/v1/projects/[^/]+/locations/[^/]+(/publishers/anthropic/models/([\w.@-]{1,256}):(?:streamRawPredict|rawPredict))$`)
	vertexHost  = regexp.MustCompile(`^https://([a-z0-9-]+)-aiplatform\.googleapis\.com`)
)

// vertex sends calls to Claude on Vertex AI. The project and the region are its own, whatever a request names.
type vertex struct {
	config  runnerspec.Sidecar
	secrets *redact.Secrets

	mu      sync.Mutex
	builtOn *held
	tokens  oauth2.TokenSource
	project string
}

func (v *vertex) route(r *http.Request, held *held) (call modelCall, err error) {
	route := vertexRoute.FindStringSubmatch(r.URL.Path)
	if route == nil {
		return call, errNotAModelCall
	}
	token, project, err := v.signIn(held)
	if err != nil {
		return call, err
	}
	base, region := held.URL, cmp.Or(v.config.VertexRegion, "global")
	switch host := vertexHost.FindStringSubmatch(base); {
	case host != nil:
		region = host[1]
	case base == "" && region == "global":
		base = "https://aiplatform.googleapis.com"
	case base == "":
		base = "https://" + region + "-aiplatform.googleapis.com"
	}
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/"), "/v1")
	call.url = fmt.Sprintf("%s/v1/projects/%s/locations/%s%s", base, url.PathEscape(project), region, route[1])
	call.header = http.Header{"Authorization": {"Bearer " + token}}
	if route[2] != "count-tokens" {
		call.model = route[2]
	}
	return call, nil
}

func (v *vertex) signIn(held *held) (token, project string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if held != v.builtOn {
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
		if v.tokens, v.project, err = held.Google(ctx, "https://www.googleapis.com/auth/cloud-platform"); err != nil {
			return "", "", refusal{http.StatusUnauthorized, err}
		}
		v.builtOn = held
	}
	access, err := v.tokens.Token()
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok && answer.Response.StatusCode < http.StatusInternalServerError {
		return "", "", refusal{http.StatusUnauthorized, fmt.Errorf("the vertex credential was refused: %w", err)}
	} else if err != nil {
		return "", "", err
	}
	v.secrets.Add(access.AccessToken)
	return access.AccessToken, cmp.Or(v.config.VertexProject, v.project), nil
}
