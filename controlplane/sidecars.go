package controlplane

import (
	"context"
	"slices"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// ModelAccess is how agents reach their model, where no credential says otherwise.
type ModelAccess struct {
	Key     string
	BaseURL string // optional
	// Exclusive keeps sessions' own credentials from taking its place.
	Exclusive bool

	VertexProject, VertexRegion string // optional
}

// MCPServer is one that the operator has put in place of a provider's built-in tools.
type MCPServer struct {
	Command []string `json:"command"`
	Image   string   `json:"image"` // that holds both the command and runnerd. It matters only in a cluster.
}

// Sidecar is one that a session gets. Its backend fills in the Link.
type Sidecar struct {
	runnerspec.Sidecar

	Image     string // empty for the runner's
	VertexKey string
}

// Sidecars are all of a session's. The gateway comes first.
type Sidecars []Sidecar

// CredentialIDs returns the credential of each role. The gateway's may be empty.
func (all Sidecars) CredentialIDs() map[string]string {
	ids := map[string]string{}
	for _, sidecar := range all {
		ids[sidecar.Role] = sidecar.CredentialID
	}
	return ids
}

// Describe tells a runner of the sidecars, given where each listens.
func (all Sidecars) Describe(runner *runnerspec.Config, address func(role string) string) {
	runner.Sidecars, runner.Vertex = map[string]string{}, all[0].Vertex
	for _, sidecar := range all {
		runner.Sidecars[sidecar.Role] = address(sidecar.Role)
	}
	runner.CredentialIDs = all[1:].CredentialIDs()
}

func (all Sidecars) reachModel() bool { return all[0].ModelKey != "" || all[0].CredentialID != "" }

// sidecars resolves the session's credentials afresh.
func (p *pass) sidecars(ctx context.Context) (Sidecars, error) {
	resolved, err := p.API.GetSessionCredentials(ctx, p.session.ID)
	if err != nil {
		return nil, err
	}
	gateway, err := p.gateway(ctx, resolved.Credentials)
	sidecars := Sidecars{gateway}
	for _, credential := range resolved.Credentials {
		if provider := string(credential.Provider); slices.Contains(wire.Integrations, provider) {
			own := p.MCPServers[provider]
			sidecars = append(sidecars, Sidecar{Image: own.Image, Sidecar: runnerspec.Sidecar{Role: provider, CredentialID: credential.CredentialID, Command: own.Command}})
		}
	}
	return sidecars, err
}

// gateway prefers the model credential that is bound nearest to the session, and any to the control plane's key.
func (p *pass) gateway(ctx context.Context, resolved []client.SessionCredential) (gateway Sidecar, err error) {
	gateway.Role, gateway.ModelBaseURL = runnerspec.RoleModel, p.Model.BaseURL
	var nearest client.SessionCredential
	distance := func(c client.SessionCredential) int {
		return slices.Index([]string{"session", "agent", "project", "global", ""}, c.BoundTo)
	}
	for _, c := range resolved {
		if !p.Model.Exclusive && (c.Provider == client.ProviderAnthropic || c.Provider == client.ProviderVertex) && distance(c) < distance(nearest) {
			nearest = c
		}
	}
	switch gateway.CredentialID = nearest.CredentialID; nearest.Provider {
	case client.ProviderAnthropic:
	case client.ProviderVertex:
		secret, err := p.API.GetCredentialToken(ctx, nearest.CredentialID, nil)
		gateway.Vertex, gateway.VertexKey, gateway.ModelBaseURL = true, secret.Token, secret.URL
		gateway.VertexProject, gateway.VertexRegion = p.Model.VertexProject, p.Model.VertexRegion
		return gateway, err
	default:
		gateway.ModelKey = p.Model.Key
	}
	return gateway, nil
}
