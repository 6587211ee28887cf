// Package handlers is the behaviour of the API server. A Kind's files begin with its name.
//
// A request is routed (http.go), given its caller (caller.go, grants.go) and its target (target.go), authorized
// from the generated permission table (admit.go), and decoded by the generated server, before it
// reaches a method of Server. A change is written with its audit event (tx.go).
// RPCs take the same road (rpc.go).
package handlers

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/segmentio/ksuid"
	"go.opentelemetry.io/otel/trace"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/runneroas"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/batch"
	"github.com/ambient-fleet/ambient/handlers/keyring"
	"github.com/ambient-fleet/ambient/handlers/limit"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/prices"
	"github.com/ambient-fleet/ambient/handlers/streams"
	"github.com/ambient-fleet/ambient/internal/blob"
	"github.com/ambient-fleet/ambient/internal/langfuse"
	"github.com/ambient-fleet/ambient/internal/urlguard"
	"github.com/ambient-fleet/ambient/sdk"
)

// Config is what a Server needs.
type Config struct {
	Pool           *pgxpool.Pool // of a migrated database
	Signer         *authn.Signer
	OIDC           *authn.OIDC // optional
	Blobs          blob.Store
	Langfuse       *langfuse.Client // optional
	Keyring        *keyring.Keyring
	Log            *slog.Logger
	RunnerTokenTTL time.Duration
	MaxHops        int32               // zero means DefaultMaxHops
	OAuth          map[string]OAuthApp // by provider
	Prices         prices.Table
	ApprovalLinger time.Duration // zero means DefaultApprovalLinger
	// NoIntegrations, unless it is empty, is why no integration credential may be bound.
	NoIntegrations string

	Guard           urlguard.Guard // for the URLs that users supply
	GitOpsPoll      time.Duration  // zero means DefaultGitOpsPoll
	GitOpsVariables []string       // of the server's environment, which a gitops:admin's manifests may use

	Limits      limit.Config
	CORSOrigins []string
	Backend     *Backend     // optional
	Tracer      trace.Tracer // optional
}

// Server answers the API's operations. It keeps no state that another replica would need.
type Server struct {
	Config

	db         *db.Queries
	policy     *policy.Policy
	memos      *batch.Batcher[struct{}, *memo]
	appender   *appender
	listed     listedSessions
	hub        *streams.Hub
	feeds      *streams.Feeds
	limiter    *limit.Limiter
	metrics    *metrics
	rest       *oas.Server
	relayed    *runneroas.Server // only routes: the runner answers
	sweep      chan struct{}
	gitWork    chan struct{} // hints that an application has work due
	waitMayEnd chan struct{}
	epoch      atomic.Pointer[epoch]

	running    context.Context // ends the open streams when it ends
	background sync.WaitGroup
}

// Start returns a server that runs until ctx ends.
func Start(ctx context.Context, config Config) (s *Server, err error) {
	s = &Server{Config: config, db: db.New(config.Pool), hub: streams.NewHub(config.Pool, config.Log), running: ctx}
	s.limiter, s.metrics = limit.New(config.Limits), newMetrics(config.Pool)
	s.feeds, s.memos, s.appender, s.listed = streams.NewFeeds(s.hub), newMemos(s.db), newAppender(s.db), newListedSessions()
	if s.policy, err = policy.New(); err != nil {
		return nil, err
	}
	s.rest, err = oas.NewServer(s, s, oas.WithPathPrefix(sdk.BasePath), oas.WithErrorHandler(s.refuseUndecodable),
		oas.WithNotFound(s.refusePath), oas.WithMethodNotAllowed(s.refuseMethod), oas.WithMiddleware(setETag))
	if err != nil {
		return nil, err
	}
	if s.relayed, err = runneroas.NewServer(nil, nil, runneroas.WithPathPrefix(sdk.BasePath)); err != nil {
		return nil, err
	}
	if err := seedRoles(ctx, s.db); err != nil {
		return nil, fmt.Errorf("writing the built-in roles: %w", err)
	}
	if err := checkKeyring(ctx, s.db, s.Keyring); err != nil {
		return nil, err
	}
	accessVersion, err := s.db.AccessVersion(ctx)
	if err != nil {
		return nil, err
	}
	waitForHub, err := s.hub.Start(ctx)
	if err != nil {
		return nil, err
	}
	s.epoch.Store(newEpoch())
	s.sweep, s.gitWork, s.waitMayEnd = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	s.background.Go(waitForHub)
	s.background.Go(func() { s.tendWaits(ctx) })
	s.background.Go(func() { s.deliverNotifications(ctx) })
	s.background.Go(func() { s.sweepFiles(ctx) })
	s.background.Go(func() { s.fireSchedules(ctx) })
	s.background.Go(func() { s.tendApplications(ctx) })
	s.background.Go(func() { s.pollAccess(ctx, accessVersion) })
	return s, nil
}

// Wait returns once a server whose context has ended is done with the database.
func (s *Server) Wait() { s.background.Wait() }

func newID() string { return ksuid.New().String() }

// orZero reads a nullable column.
func orZero[T any](column *T) (value T) {
	if column != nil {
		value = *column
	}
	return value
}

// orNil writes a nullable column.
func orNil(value string) *string {
	if value == "" {
		return nil
	}
	return &value
}

// optional leaves an empty field out of a response.
func optional(value string) oas.OptString { return oas.OptString{Value: value, Set: value != ""} }
