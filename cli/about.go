package cli

import (
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/internal/version"
	"github.com/ambient-fleet/ambient/sdk"
)

// showVersions shows acpctl's version even when the server gives none.
func (a *app) showVersions(*cobra.Command) action {
	return func(ctx context.Context, req request) error {
		versions := view.Object{"client": version.Get().Version}
		server, err := call[client.Version](ctx, a, req)
		if err == nil {
			versions["server"] = server.Version
		}
		return cmp.Or(a.printFields(versions), err)
	}
}

func (a *app) clusterInfoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cluster-info"}
	a.bind(cmd, []binding.Operation{{
		Summary:     "Show the server's address, version, readiness and way to sign in",
		Description: "If the server has a backend behind its proxy, it adds what that says of the cluster.",
	}}, a.showClusterInfo)
	return cmd
}

func (a *app) showClusterInfo(ctx context.Context, _ request) error {
	server, err := call[client.Version](ctx, a, requestFor("getVersion"))
	if err != nil {
		return err
	}
	auth, err := call[client.AuthConfig](ctx, a, requestFor("getAuthConfig"))
	if err != nil {
		return err
	}
	_, unready := a.fetch(ctx, "/readyz")
	info := view.Object{
		"server": a.settings.APIURL, "version": server.Version, "build_time": server.BuildTime,
		"ready": unready == nil, "sign_in": cmp.Or(auth.Issuer, "tokens only"),
	}
	backend, err := a.fetch(ctx, "/api/cluster-info")
	if err == nil {
		info["backend"], err = view.Decode(backend, "")
	}
	if err != nil && sdk.Status(err) != http.StatusNotFound {
		a.Remark("Could not ask about a backend: %v", err)
	}
	return a.printFields(info, "server", "version", "build_time", "ready", "sign_in")
}

// fetch reads a route that lies outside the API.
func (a *app) fetch(ctx context.Context, path string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.api.BaseURL()+path, nil)
	if err != nil {
		return nil, err
	}
	res, err := a.api.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	return io.ReadAll(res.Body)
}

// printFields shows an object of acpctl's own making, beginning with the given fields.
func (a *app) printFields(object view.Object, first ...string) error {
	if a.format.Encoded() {
		return a.printer("").Print(object)
	}
	a.printer("").Describe(object, first...)
	return nil
}
