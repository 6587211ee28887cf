package runnerd

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/door"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/workspace"
	"github.com/ambient-fleet/ambient/sdk/record"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// sidecars is what the runner knows of those that hold the session's secrets.
type sidecars struct {
	*door.Door

	roles   []string
	secrets *redact.Secrets
}

func openSidecars(ctx context.Context, config runnerspec.Config, api *api, secrets *redact.Secrets, lost func(error)) (sidecars, error) {
	d, err := door.Open(ctx, config.Sidecars, api.Client, lost)
	if err != nil {
		return sidecars{}, err
	}
	secrets.Add(d.Key)
	return sidecars{Door: d, roles: slices.Sorted(maps.Keys(config.Sidecars)), secrets: secrets}, nil
}

// survey learns what to mask, and returns the hosts that git reaches through a sidecar.
func (s sidecars) survey(ctx context.Context) (proxies []workspace.Proxy, notices []record.Notice, err error) {
	for _, role := range s.roles {
		about, err := s.Ask(ctx, role)
		if err != nil {
			return nil, nil, err
		}
		s.secrets.Learn(about.Prints...)
		if about.GitURL != "" {
			proxies = append(proxies, workspace.Proxy{For: about.GitURL, URL: s.URL + "/" + role + door.GitPath, Header: door.KeyHeader + ": " + s.Key})
		}
		if about.Problem != "" {
			notices = append(notices, record.Notice{Code: "credential_unusable", Message: fmt.Sprintf("The %s credential cannot be used: %s.", role, about.Problem)})
		}
	}
	return proxies, notices, nil
}

// mcpServers adds the platform's and the sidecars' to a project's own.
func (s sidecars) mcpServers(own wire.MCPServers) wire.MCPServers {
	servers := wire.MCPServers{}
	maps.Copy(servers, own)
	for _, name := range append([]string{wire.PlatformServer}, s.roles...) {
		if name != runnerspec.RoleModel {
			servers[name] = wire.MCPServer{URL: s.URL + "/" + name + door.MCPPath, Headers: map[string]string{door.KeyHeader: s.Key}}
		}
	}
	return servers
}
