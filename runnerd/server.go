package runnerd

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/runneroas"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/socket"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
	"github.com/ambient-fleet/ambient/sdk"
)

// drainTimeout is how long subscribers have to read the last events of a runner that is ending.
const drainTimeout = time.Second

// server answers the control plane and the API server. It listens from the runner's first moment,
// and holds each request until it can be answered.
type server struct {
	http      *http.Server
	sessionID string
	tokens    *uplink.Uplink

	ready    chan struct{} // closed once the agent runs
	isolated bool          // set before that
	closing  chan struct{}
}

func listen(ctx context.Context, config runnerspec.Config, tokens *uplink.Uplink, routes *routes) (*server, error) {
	generated, err := runneroas.NewServer(routes, routes, runneroas.WithPathPrefix(sdk.BasePath), runneroas.WithErrorHandler(refuseUndecodable))
	if err != nil {
		return nil, err
	}
	listener, err := socket.Listen(ctx, config.Listen)
	if err != nil {
		return nil, err
	}
	s := &server{
		sessionID: config.SessionID, tokens: tokens,
		ready: make(chan struct{}), closing: make(chan struct{}),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+runnerspec.HealthPath, func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+runnerspec.ReadyPath, s.answerReady)
	mux.HandleFunc(sdk.BasePath+"/sessions/{id}/", s.guard(generated.ServeHTTP))
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the runner has stopped listening", "error", err)
		}
	}()
	return s, nil
}

func (s *server) setReady(isolated bool) {
	s.isolated = isolated
	close(s.ready)
}

func (s *server) answerReady(w http.ResponseWriter, r *http.Request) {
	if s.await(w, r) && !s.isolated {
		w.Header().Set(runnerspec.UnfilteredHeader, "true")
	}
}

func (s *server) close(ctx context.Context) {
	close(s.closing)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = s.http.Shutdown(ctx) // a subscriber that is slower is cut off by the exit
}

// await reports whether the runner is ready, and refuses the request if it never will be.
func (s *server) await(w http.ResponseWriter, r *http.Request) bool {
	select {
	case <-s.ready:
		return true
	case <-s.closing:
		refuse(w, http.StatusServiceUnavailable, "the runner is stopping")
	case <-r.Context().Done():
	}
	return false
}

// guard admits only the API server, asking about this runner's session.
func (s *server) guard(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !s.await(w, r):
		case !s.tokens.Admits(r):
			refuse(w, http.StatusUnauthorized, "a runner answers only the API server: send the request there")
		case r.PathValue("id") != s.sessionID:
			refuse(w, http.StatusNotFound, "this runner serves another session")
		default:
			next(w, r)
		}
	}
}

func refuseUndecodable(_ context.Context, w http.ResponseWriter, _ *http.Request, err error) {
	refuse(w, http.StatusBadRequest, err.Error())
}

// refuse answers in the API's error body, which the SDK reads.
func refuse(w http.ResponseWriter, status int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(client.Error{Kind: "Error", Reason: reason})
}
