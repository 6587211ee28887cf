// Package sidecar holds one of a session's secrets, out of the agent's reach, and lends it to what the agent may do:
// call the model, use a provider's tools, or fetch from its repositories.
package sidecar

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/runnerd/door"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
)

// Main is the whole of a sidecar's process, and returns its exit code.
func Main() int {
	config, err := runnerspec.SidecarFromEnv(os.Getenv)
	secrets := redact.New()
	slog.SetDefault(secrets.Logger(os.Stderr).With("session", config.SessionID, "sidecar", config.Role))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	if config.EndsWithStdin {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
	}
	if err == nil {
		err = Run(ctx, config, secrets)
	}
	if err != nil {
		slog.Error("the sidecar failed", "error", err)
		return 1
	}
	return 0
}

// Run serves until ctx ends. It adds to secrets each one that it comes to hold.
func Run(ctx context.Context, config runnerspec.Sidecar, secrets *redact.Secrets) error {
	api, err := uplink.New(config.Link, config.Role)
	if err != nil {
		return err
	}
	keeper, err := newKeeper(config, api, secrets)
	if err != nil {
		return err
	}
	mux, prefix := http.NewServeMux(), "/"+config.Role
	mux.HandleFunc("GET "+prefix+door.AboutPath, func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(describe(r.Context(), config.Role, keeper))
	})
	switch set := tools.BuiltIn[config.Role]; {
	case config.Role == runnerspec.RoleModel:
		meter := &meter{api: api}
		defer meter.flush()
		mux.Handle(prefix+"/", http.StripPrefix(prefix, newGateway(config, keeper, meter)))
	case set == nil:
		return fmt.Errorf("there is no sidecar for %q", config.Role)
	default:
		if len(config.Command) > 0 {
			set = tools.External(config.Role, config.Command)
		}
		lifetime, end := context.WithCancel(ctx)
		server := &toolServer{lifetime: lifetime, provider: config.Role, set: set, keeper: keeper}
		defer server.wait()
		defer end()
		mux.Handle(prefix+door.MCPPath, server)
		mux.Handle(prefix+door.GitPath, &gitProxy{provider: config.Role, keeper: keeper})
	}
	go func() { _ = api.KeepTokenFresh(ctx) }() // if it is refused, each call will say so
	listener, err := socket.Listen(ctx, config.Listen)
	if err != nil {
		return err
	}
	return socket.Serve(ctx, listener, mux)
}

func describe(ctx context.Context, role string, keeper *keeper) (about door.About) {
	held, err := keeper.get(ctx)
	if err != nil {
		about.Problem = keeper.secrets.Hide(err.Error())
	} else if origin := gitOrigin(role, held.Credential); origin != nil {
		about.GitURL = origin.String()
	}
	about.Prints = keeper.secrets.Prints()
	return about
}

// masked hides secrets in a response that is written a whole message at a time.
type masked struct {
	http.ResponseWriter

	secrets *redact.Secrets
}

func (m masked) Write(data []byte) (int, error) {
	_, err := io.WriteString(m.ResponseWriter, m.secrets.Hide(string(data)))
	return len(data), err
}

func (m masked) Unwrap() http.ResponseWriter { return m.ResponseWriter }
