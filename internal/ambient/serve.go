package ambient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/handlers"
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

func serveCommand() *cobra.Command {
	var (
		dir    dataDir
		server serverFlags
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the API server alone",
		Long:  "Run the API server alone, after applying the migrations that its database lacks.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			claim, err := dir.open("server")
			if errors.Is(err, errClaimed) { // this one is a replica, and leaves the usual socket to the first
				server.internalListen = cmp.Or(server.internalListen, dir.socket(fmt.Sprint("api-", os.Getpid())))
			} else if err != nil {
				return err
			}
			defer claim.Close()
			listeners, err := server.bind(ctx, &dir)
			if err != nil {
				return err
			}
			if err := server.prepare(ctx, &dir); err != nil {
				return err
			}
			defer server.close()
			wait, err := apiserver.Start(ctx, server.config, listeners)
			if err != nil {
				return err
			}
			slog.InfoContext(ctx, "serving", "url", urlOf(listeners.Public[0]), "internal_url", urlOf(listeners.Internal))
			return wait()
		},
	}
	dir.register(cmd.Flags())
	server.register(cmd.Flags())
	cmd.Flags().BoolVar(&server.tls.internal, "internal-tls", false, "Use the TLS certificate on the internal listener too.")
	return cmd
}

// urlOf returns the URL at which this machine reaches a listener.
func urlOf(listener net.Listener) string {
	if secure, ok := listener.(tlsListener); ok {
		return "https://" + secure.host
	}
	address, ok := listener.Addr().(*net.TCPAddr)
	if !ok {
		return socket.Unix(listener.Addr().String())
	}
	if address.IP.IsUnspecified() {
		address = &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: address.Port}
	}
	return "http://" + address.String()
}
