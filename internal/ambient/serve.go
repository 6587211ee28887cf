package ambient

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/internal/apiserver"
	"github.com/ambient-fleet/ambient/internal/socket"
)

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
