package controlplane

import (
	"context"
	"errors"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// Backend is a place where runners run. It holds at most one runner for a session, and the
// session's files, which outlive that runner.
//
// Its methods do not wait for a runner to change, and are never called concurrently for one session.
type Backend interface {
	// Open finds the runners that an earlier control plane left. From then on it calls changed
	// whenever Inspect might answer differently for a session.
	Open(ctx context.Context, changed func(sessionID string)) error
	// Close ends the backend's work, and any runners that cannot go on without it.
	Close()

	// Address returns where the API server will reach the session's runner.
	Address(session *client.Session) string
	// Launch starts a runner for a session that has none.
	Launch(ctx context.Context, launch Launch) error
	// Inspect says what really runs for the session. A runner has exited only once all of its processes have.
	// One that stops answering is killed, and counts as having crashed.
	Inspect(ctx context.Context, sessionID string) (Runner, error)
	// Remove moves the session's runner toward Absent. One that still runs gets time to store its record.
	Remove(ctx context.Context, sessionID string) error

	// Sessions lists those that have a runner or files here.
	Sessions(ctx context.Context) ([]string, error)
	// Purge removes the files of a session that has no runner.
	Purge(ctx context.Context, sessionID string) error

	// Identify returns the runner that a bootstrap secret belongs to, or ErrUnknownRunner.
	// The secret must be that of its sidecar with the given role, or its own if that is empty.
	Identify(ctx context.Context, secret, role string) (Runner, error)
}

// ErrUnknownRunner says that a secret belongs to no runner that is alive.
var ErrUnknownRunner = errors.New("the secret is not that of a live runner")

// Launch is what a backend needs to start a runner.
type Launch struct {
	Session  *client.Session
	RunnerID string
	Sidecars Sidecars
}

// LaunchError says why a runner cannot start, in words for the session's condition.
type LaunchError struct {
	Reason, Message string
	Final           bool // waiting would not help
}

func (e *LaunchError) Error() string { return e.Message }

func isFinal(err error) bool {
	refusal, ok := errors.AsType[*LaunchError](err)
	return ok && refusal.Final
}

// State is how far a runner has come.
type State int

// The states, in the order that a runner goes through them.
const (
	Absent State = iota
	Starting
	Ready
	Exited
)

// Runner is what a backend sees of a session's runner.
type Runner struct {
	ID        string
	SessionID string
	State     State
	Launched  time.Time
	Pod       Pod
	// Credentials is what Sidecars.CredentialIDs said at its launch.
	Credentials map[string]string
	// Waiting is what keeps it from starting, if anything does.
	Waiting *LaunchError
	// Once it has exited, these are why, and the end of its log.
	Failure *runnerspec.Failure
	Log     string
}
