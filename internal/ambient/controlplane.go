package ambient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/controlplane/local"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// controlPlaneFlags configure a control plane, in control-plane and in up.
type controlPlaneFlags struct {
	config controlplane.Config
	local  local.Config

	mcpFile      string
	sandboxPaths []string
	noSandbox    bool
	whyNoSandbox error
}

func (f *controlPlaneFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.local.ClaudePath, "claude-path", "", "The `file` of Claude Code, in place of the pinned version that is otherwise installed.")
	flags.StringVar(&f.local.RunnerPath, "runner-path", "", "The `file` of runnerd, if it is not beside this program.")
	flags.StringVar(&f.mcpFile, "mcp-servers", "", "A YAML `file` of MCP servers that take the place of providers' built-in tools.")
	flags.BoolVar(&f.noSandbox, "no-sandbox", false, "Run local agents with your own rights, even where bubblewrap is installed.")
	flags.StringArrayVar(&f.sandboxPaths, "sandbox-path", nil, "A `directory` that local agents may read besides the system's, such as one with tools. It can be repeated.")
	flags.BoolVar(&f.local.AllowUnconfined, "allow-unconfined-credentials", false, "Give sessions integration credentials even with no sandbox, where an agent can read them.")
	flags.DurationVar(&f.config.StartDeadline, "start-deadline", 10*time.Minute, "How long a session may take to start, cloning included.")
	flags.DurationVar(&f.config.Retention, "workspace-retention", 30*day, "How long a session keeps its files after it has ended. 0 is for ever.")
	flags.DurationVar(&f.config.StopDeadline, "stop-deadline", time.Minute, "How long a session may take to stop.")
}

// prepare completes the configuration for runners on this machine, and finds or installs the programs that they need.
func (f *controlPlaneFlags) prepare(ctx context.Context, dir *dataDir, apiURL string, token sdk.TokenSource) (err error) {
	if err := f.findRunner(); err != nil {
		return err
	}
	if err := f.findClaude(ctx); err != nil {
		return err
	}
	if err := f.findSandbox(ctx); err != nil {
		return err
	}
	if f.whyNoSandbox != nil && !f.local.Tied { // up says so in its welcome
		slog.WarnContext(ctx, "there is no sandbox, so agents run with this user's rights", "because", f.whyNoSandbox)
	}
	f.local.DataDir, f.local.SocketDir, f.local.APIURL, f.local.TokenURL = dir.root, dir.sockets, apiURL, dir.socket("tokens")
	f.config.Backend = local.New(f.local)
	if f.config.Tokens, err = socket.Listen(ctx, f.local.TokenURL); err != nil {
		return err
	}
	return f.connect(apiURL, token)
}

func (f *controlPlaneFlags) connect(apiURL string, token sdk.TokenSource) (err error) {
	f.config.Log = slog.Default()
	f.config.Model = modelFromEnvironment()
	if f.config.MCPServers, err = loadMCPServers(f.mcpFile); err != nil {
		return err
	}
	f.config.API, err = sdk.New(sdk.Config{URL: apiURL, Token: token})
	return err
}

func modelFromEnvironment() controlplane.ModelAccess {
	return controlplane.ModelAccess{
		Key: strings.TrimSpace(os.Getenv("ANTHROPIC_API_KEY")), BaseURL: os.Getenv("ANTHROPIC_BASE_URL"),
		VertexProject: os.Getenv("ANTHROPIC_VERTEX_PROJECT_ID"), VertexRegion: os.Getenv("CLOUD_ML_REGION"),
	}
}

func controlPlaneCommand() *cobra.Command {
	var (
		dir                               dataDir
		key                               keyFlags
		plane                             controlPlaneFlags
		client                            clientFlags
		apiURL, tokenFile, kubernetesFile string
	)
	cmd := &cobra.Command{
		Use:   "control-plane",
		Short: "Run the control plane alone",
		Long: "Run the control plane alone. Its runners carry on when it ends, and the next one adopts them.\n" +
			"Sessions reach the model with its ANTHROPIC_API_KEY, at its ANTHROPIC_BASE_URL if that is set.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			claim, err := dir.open("control-plane")
			if err != nil {
				return err
			}
			defer claim.Close()
			var token sdk.TokenSource
			switch {
			case tokenFile != "" && client.given():
				return errors.New("--token-file and OIDC client credentials are two ways to sign in: choose one")
			case tokenFile != "":
				token = fileToken(tokenFile)
			case client.given():
				if token, err = client.tokens(); err != nil {
					return err
				}
			default:
				signer, err := key.load(&dir)
				if err != nil {
					return fmt.Errorf("%w, a --token-file, or OIDC client credentials", err)
				}
				token = signedToken(signer)
			}
			if _, err := token(cmd.Context()); err != nil {
				return err
			}
			if kubernetesFile == "" {
				err = plane.prepare(cmd.Context(), &dir, cmp.Or(apiURL, dir.internalAddress()), token)
			} else if apiURL, err = plane.prepareKubernetes(cmd.Context(), kubernetesFile); err == nil {
				err = plane.connect(apiURL, token)
			}
			if err != nil {
				return err
			}
			return controlplane.Run(cmd.Context(), plane.config)
		},
	}
	flags := cmd.Flags()
	dir.register(flags)
	key.register(flags)
	plane.register(flags)
	client.register(flags)
	flags.StringVar(&kubernetesFile, "kubernetes-config", "", "A YAML `file` that describes runners' pods. With it, runners are pods and not processes.")
	flags.StringVar(&apiURL, "internal-url", "", "The `URL` of the API server's internal listener, if that does not share the data directory.")
	flags.StringVar(&tokenFile, "token-file", "", "The `file` with a token from ambient token --control-plane, in place of the signing key.")
	return cmd
}

// fileToken reads the file each time, so that the token can be replaced without a restart.
func fileToken(path string) sdk.TokenSource {
	return func(context.Context) (string, error) {
		data, err := os.ReadFile(path)
		return strings.TrimSpace(string(data)), err
	}
}

func signedToken(signer *authn.Signer) sdk.TokenSource {
	return func(context.Context) (string, error) {
		return signer.Sign(authn.Identity{Type: authn.ControlPlane, Name: "control-plane", ExpiresAt: time.Now().Add(365 * day)})
	}
}

func loadMCPServers(path string) (servers map[string]controlplane.MCPServer, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := yaml.UnmarshalStrict(text, &servers); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for provider, server := range servers {
		if !slices.Contains(wire.Integrations, provider) || len(server.Command) == 0 {
			return nil, fmt.Errorf("%s: %q must be one of %v, and have a command", path, provider, wire.Integrations)
		}
	}
	return servers, nil
}
