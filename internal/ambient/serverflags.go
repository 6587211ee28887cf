package ambient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/limit"
	"github.com/ambient-fleet/ambient/handlers/prices"
	"github.com/ambient-fleet/ambient/internal/apiserver"
	"github.com/ambient-fleet/ambient/internal/socket"
)

// serverFlags configure an API server, in serve and in up.
type serverFlags struct {
	flags                        *pflag.FlagSet
	database                     databaseFlags
	key                          keyFlags
	oidc                         oidcFlags
	tls                          tlsFlags
	listen, grpc, internalListen string
	oauthFile, pricesFile        string
	config                       handlers.Config
	files                        fileFlags
	flushTraces                  func()
}

func (f *serverFlags) register(flags *pflag.FlagSet) {
	f.flags = flags
	f.database.register(flags)
	f.key.register(flags)
	f.files.register(flags)
	registerOperations(flags, &f.config)
	registerGitOps(flags, &f.config)
	f.oidc.register(flags)
	f.tls.register(flags)
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8000", "The `address` for REST and event streams.")
	flags.StringVar(&f.grpc, "grpc-listen", "127.0.0.1:9000", "The `address` for gRPC and Connect.")
	flags.StringVar(&f.internalListen, "internal-listen", "",
		"The `address` for runners and the control plane, if not a private socket. Never expose it.")
	flags.StringVar(&f.oauthFile, "oauth-config", "", "A YAML `file` with your OAuth applications at providers.")
	flags.StringVar(&f.pricesFile, "prices", "", "A YAML `file` of models' prices, which add to and override the built-in ones.")
	flags.DurationVar(&f.config.ApprovalLinger, "approval-linger", handlers.DefaultApprovalLinger, "How long a session keeps its runner while it waits for an approval.")
	flags.Int32Var(&f.config.MaxHops, "max-hops", handlers.DefaultMaxHops, "How many messages between agents may follow from one of a person's.")
	flags.DurationVar(&f.config.RunnerTokenTTL, "runner-token-ttl", 15*time.Minute, "How long a runner's token works.")
}

func registerOperations(flags *pflag.FlagSet, config *handlers.Config) {
	flags.IntVar(&config.Limits.Rate, "rate-limit", limit.DefaultRate, "The most requests that one caller may make in a second.")
	flags.IntVar(&config.Limits.Streams, "stream-limit", limit.DefaultStreams, "The most streams that one caller may have open.")
	flags.StringSliceVar(&config.CORSOrigins, "cors-origin", nil, "An `origin` whose web pages may call the API. It can be repeated.")
}

func registerGitOps(flags *pflag.FlagSet, config *handlers.Config) {
	flags.DurationVar(&config.GitOpsPoll, "gitops-poll", handlers.DefaultGitOpsPoll, "How often each application is compared with git.")
	flags.StringSliceVar(&config.GitOpsVariables, "gitops-env", nil,
		"A `variable` of this server's environment that a gitops:admin's manifests may use as a token. It can be repeated.")
	flags.Func("allow-network", "A private `network`, like 10.1.0.0/16, that URLs from users may reach. It can be repeated.", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			network, err := netip.ParsePrefix(strings.TrimSpace(text))
			if err != nil {
				return errors.New("write it like 10.1.0.0/16, or 10.1.2.3/32 for one address")
			}
			config.Guard.Allowed = append(config.Guard.Allowed, network)
		}
		return nil
	})
}

// ballast is never touched, so it takes no memory. Counted as live, it spaces out the collections
// of a heap that is otherwise so small that a busy server would collect a hundred times a second.
var ballast []byte //nolint:unused // see above

// bind takes the server's addresses, so that a busy one is reported before any slow work.
func (f *serverFlags) bind(ctx context.Context, dir *dataDir) (listeners apiserver.Listeners, err error) {
	rest, err := socket.Listen(ctx, f.listen)
	if err != nil {
		return listeners, fmt.Errorf("%w: choose another address with --listen", err)
	}
	listeners.Public = []net.Listener{rest}
	switch grpc, err := socket.Listen(ctx, f.grpc); {
	case err == nil:
		listeners.Public = append(listeners.Public, grpc)
	case f.flags.Changed("listen") && !f.flags.Changed("grpc-listen"):
		slog.InfoContext(ctx, "serving gRPC on the --listen address alone", "because", err)
	default:
		return listeners, fmt.Errorf("%w: choose another address with --grpc-listen", err)
	}
	f.internalListen = cmp.Or(f.internalListen, dir.internalAddress())
	if listeners.Internal, err = socket.Listen(ctx, f.internalListen); err != nil {
		return listeners, fmt.Errorf("%w: choose another address with --internal-listen", err)
	}
	return f.tls.secure(listeners)
}

// load reads the settings that need neither the data directory nor the network.
func (f *serverFlags) load() (err error) {
	if err := f.checkAboveZero(); err != nil {
		return err
	}
	f.config.Log = slog.Default()
	if f.config.OIDC, err = f.oidc.load(); err != nil {
		return err
	}
	if f.config.OAuth, err = loadOAuthApps(f.oauthFile); err != nil {
		return err
	}
	if f.config.Prices, err = loadPrices(f.pricesFile); err != nil {
		return err
	}
	if f.config.Backend, err = backendFromEnvironment(); err != nil {
		return err
	}
	f.config.Langfuse, err = langfuseFromEnvironment()
	return err
}

func (f *serverFlags) checkAboveZero() error {
	for _, name := range []string{"rate-limit", "stream-limit", "max-hops", "gitops-poll", "approval-linger", "runner-token-ttl"} {
		flag := f.flags.Lookup(name)
		if value := flag.Value.String(); value == "0" || value == "0s" || strings.HasPrefix(value, "-") {
			return fmt.Errorf("--%s must be above zero: leave it out for %s", name, flag.DefValue)
		}
	}
	return nil
}

// prepare completes the server's configuration. If it succeeds, the caller must close.
func (f *serverFlags) prepare(ctx context.Context, dir *dataDir) (err error) {
	if err := f.load(); err != nil {
		return err
	}
	ballast = make([]byte, 24<<20)
	if f.config.Signer, err = f.key.loadOrCreate(dir); err != nil {
		return err
	}
	// A signing key from elsewhere means replicas, and each would make a keyring of its own.
	if f.key.file == "" {
		if err := createKeyring(dir); err != nil {
			return err
		}
	}
	if f.config.Keyring, err = loadKeyring(dir, false); err != nil {
		return err
	}
	if f.config.Blobs, err = f.files.open(ctx, dir); err != nil {
		return err
	}
	if f.flushTraces, err = startTracing(ctx, &f.config); err != nil {
		return err
	}
	f.config.Pool, err = f.database.openBeside(ctx, dir)
	return err
}

func loadPrices(path string) (prices.Table, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	table, err := prices.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func (f *serverFlags) close() error {
	f.config.Pool.Close()
	f.flushTraces()
	return nil
}

func backendFromEnvironment() (*handlers.Backend, error) {
	address := os.Getenv("BACKEND_URL")
	if address == "" {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("BACKEND_URL must be like http://backend:8080, or unset to turn the proxy off")
	}
	return &handlers.Backend{URL: u, ServiceToken: os.Getenv("BACKEND_SERVICE_TOKEN")}, nil
}
