package ambient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/cli/config"
	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/internal/apiserver"
	"github.com/ambient-fleet/ambient/internal/urlguard"
)

const adminName = "admin"

// up is the whole platform in one process.
type up struct {
	dir            dataDir
	server         serverFlags
	plane          controlPlaneFlags
	scripted       scriptedFlags
	noControlPlane bool
	noLogin        bool

	parts stack
}

func upCommand() *cobra.Command {
	var u up
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the whole platform on this machine",
		Long: "Run PostgreSQL, the API server and the control plane on this machine, and log acpctl in.\n" +
			"Sessions reach the model with ANTHROPIC_API_KEY, at ANTHROPIC_BASE_URL if that is set.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, fail := context.WithCancel(cmd.Context())
			defer fail()
			u.parts.fail = fail
			err := u.start(ctx, cmd.OutOrStdout())
			if err == nil {
				<-ctx.Done()
			}
			return errors.Join(err, u.parts.close())
		},
	}
	u.register(cmd.Flags())
	return cmd
}

func (u *up) register(flags *pflag.FlagSet) {
	u.dir.register(flags)
	u.server.register(flags)
	u.plane.register(flags)
	u.scripted.register(flags)
	flags.BoolVar(&u.noControlPlane, "no-control-plane", false, "Run no sessions. They wait for ambient control-plane.")
	flags.BoolVar(&u.noLogin, "no-login", false, "Leave acpctl's settings as they are.")
}

// start makes the API answer only once all else is in place, so /readyz means that the platform is usable.
func (u *up) start(ctx context.Context, out io.Writer) error {
	model, err := u.scripted.load()
	if err != nil {
		return err
	}
	if err := u.claim("server"); err != nil {
		return err
	}
	listeners, err := u.server.bind(ctx, &u.dir)
	if err != nil {
		return err
	}
	if err := u.prepareServer(ctx); err != nil {
		return err
	}
	if !u.noControlPlane {
		if err := u.claim("control-plane"); err != nil {
			return err
		}
		u.plane.local.Tied = true
		if err := u.plane.prepare(ctx, &u.dir, urlOf(listeners.Internal), signedToken(u.server.config.Signer)); err != nil {
			return err
		}
		u.server.config.NoIntegrations = u.plane.local.NoIntegrations()
		if model != nil {
			if u.plane.config.Model, err = serveScripted(ctx, model, &u.parts); err != nil {
				return err
			}
		}
	}
	login := config.Config{APIURL: urlOf(listeners.Public[0]), GRPCURL: hostOf(listeners.Public[len(listeners.Public)-1])}
	if login.Token, err = u.logIn(login); err != nil {
		return err
	}

	if err := u.serve(ctx, listeners); err != nil {
		return err
	}
	if !u.noControlPlane {
		u.parts.push(ctx, func(ctx context.Context) error { return controlplane.Run(ctx, u.plane.config) })
	}
	return u.welcome(ctx, out, urlOf(listeners.Internal), login)
}

func (u *up) claim(part string) error {
	claim, err := u.dir.open(part)
	if err == nil {
		u.parts.onClose(claim.Close)
		u.parts.onClose(func() error {
			_ = os.Remove(u.dir.sockets) // unless another part still has a socket there
			return nil
		})
	}
	return err
}

func (u *up) prepareServer(ctx context.Context) error {
	if u.server.database.url == "" {
		if err := u.server.database.embed(ctx, &u.dir, &u.parts); err != nil {
			return err
		}
	}
	guard := &u.server.config.Guard // whoever tries it out has their repositories on this machine
	guard.Allowed, guard.Files = append(guard.Allowed, urlguard.Loopback...), true
	if err := u.server.prepare(ctx, &u.dir); err != nil {
		return err
	}
	u.parts.onClose(u.server.close)
	if err := handlers.ReserveUsername(ctx, u.server.config.Pool, adminName); err != nil {
		return err
	}
	return handlers.SeedAdmin(ctx, u.server.config.Pool, adminName)
}

func (u *up) serve(ctx context.Context, listeners apiserver.Listeners) error {
	started := make(chan error)
	u.parts.push(ctx, func(ctx context.Context) error {
		wait, err := apiserver.Start(ctx, u.server.config, listeners)
		if started <- err; err != nil {
			return nil // the caller has it
		}
		return wait()
	})
	return <-started
}

// logIn writes the admin's token to the data directory and, unless told not to, to acpctl's settings.
func (u *up) logIn(login config.Config) (token string, err error) {
	login.Token, err = u.server.config.Signer.Sign(authn.Identity{Type: authn.User, Name: adminName, ExpiresAt: time.Now().Add(365 * day)})
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(u.dir.path("admin.token"), []byte(login.Token+"\n"), 0o600); err != nil || u.noLogin {
		return login.Token, err
	}
	if err := config.Update(func(stored *config.Config) { *stored = stored.With(login) }); err != nil {
		return "", fmt.Errorf("%w (--no-login leaves them alone)", err)
	}
	return login.Token, nil
}
