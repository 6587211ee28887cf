// Package local runs each runner as a process on this machine, with a directory for its session.
package local

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/socket"
)

// Config says where sessions live and what their runners call.
type Config struct {
	DataDir    string // gets a directory for each session, and is hidden from them all
	SocketDir  string // private, and short enough for a socket's path
	RunnerPath string
	ClaudePath string
	APIURL     string
	TokenURL   string
	// Tied makes runners end with this process. Otherwise they run on, for the next one to adopt.
	Tied bool

	Sandbox *Sandbox // nil leaves runners unconfined
	// AllowUnconfined gives sessions their integration credentials even then.
	AllowUnconfined bool
}

// NoIntegrations says why sessions can have no integration credential, or is empty if they can.
func (c Config) NoIntegrations() string {
	if c.Sandbox != nil || c.AllowUnconfined {
		return ""
	}
	return "with no sandbox an agent could read that credential: on Linux install bubblewrap, or accept the risk by starting ambient with --allow-unconfined-credentials"
}

func (c Config) sessions() string { return filepath.Join(c.DataDir, "sessions") }

// Backend is a [controlplane.Backend] of local processes.
type Backend struct {
	config  Config
	changed func(sessionID string)
	closed  chan struct{}

	mu      sync.Mutex
	runners map[string]*process // by session
}

// New returns a backend that is not yet open.
func New(config Config) *Backend {
	return &Backend{config: config, closed: make(chan struct{}), runners: map[string]*process{}}
}

// Open adopts the runners that are noted in the sessions' directories.
func (b *Backend) Open(ctx context.Context, changed func(sessionID string)) error {
	b.changed = changed
	if err := os.MkdirAll(b.config.sessions(), 0o700); err != nil {
		return err
	}
	ids, err := b.Sessions(ctx)
	for _, id := range ids {
		b.adopt(ctx, id)
	}
	return err
}

// Close ends the runners if they are tied to this process.
func (b *Backend) Close() {
	defer close(b.closed)
	if !b.config.Tied {
		return
	}
	b.mu.Lock()
	runners := maps.Clone(b.runners) // they may need Identify while they end
	b.mu.Unlock()
	for _, p := range runners {
		p.stop()
	}
	for _, p := range runners {
		<-p.exited
		_ = os.RemoveAll(b.sockets(p.sessionID)) // the next launch would reuse them
	}
	_ = os.Remove(b.sockets())
}

// Address returns the runner's socket.
func (b *Backend) Address(session *client.Session) string { return b.address(session.ID, runnerRole) }

// address puts the runner's socket in a directory of its own, since that is the only one that it may write to.
func (b *Backend) address(sessionID, role string) string {
	if role == runnerRole {
		return socket.Unix(b.sockets(sessionID, "own", "runner"))
	}
	return socket.Unix(b.sockets(sessionID, role))
}

func (b *Backend) sockets(path ...string) string {
	return filepath.Join(b.config.SocketDir, "sessions", filepath.Join(path...))
}

// Inspect says how far the session's process has come.
func (b *Backend) Inspect(ctx context.Context, sessionID string) (controlplane.Runner, error) {
	if p := b.process(sessionID); p != nil {
		// One that ended with its control plane did not fail.
		if runner := p.describe(); runner.State != controlplane.Exited || !p.abandoned {
			return runner, nil
		}
		return controlplane.Runner{SessionID: sessionID}, b.Remove(ctx, sessionID)
	}
	return controlplane.Runner{SessionID: sessionID}, nil
}

// Remove signals a process that runs, and forgets one that has exited.
func (b *Backend) Remove(_ context.Context, sessionID string) error {
	p := b.process(sessionID)
	if p == nil {
		return nil
	}
	if p.describe().State != controlplane.Exited {
		p.stop()
		return nil
	}
	if err := errors.Join(p.dir.forgetRunner(), os.RemoveAll(b.sockets(sessionID))); err != nil {
		return err
	}
	b.mu.Lock()
	delete(b.runners, sessionID)
	b.mu.Unlock()
	b.changed(sessionID)
	return nil
}

// Sessions lists the sessions' directories.
func (b *Backend) Sessions(context.Context) (ids []string, err error) {
	entries, err := os.ReadDir(b.config.sessions())
	for _, entry := range entries {
		if entry.IsDir() {
			ids = append(ids, entry.Name())
		}
	}
	return ids, err
}

// Purge removes the session's directory.
func (b *Backend) Purge(_ context.Context, sessionID string) error {
	dir, err := b.dir(sessionID)
	if err != nil || os.RemoveAll(string(dir)) == nil {
		return err
	}
	// Some tools, Go among them, leave directories that even their owner may not write to.
	_ = filepath.WalkDir(string(dir), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(string(dir))
}

// Identify finds the runner by the session id with which its secret begins.
func (b *Backend) Identify(_ context.Context, secret, role string) (controlplane.Runner, error) {
	sessionID, _, _ := strings.Cut(secret, ".")
	if p := b.process(sessionID); p != nil && subtle.ConstantTimeCompare([]byte(secret), []byte(p.note.Secrets[role])) == 1 {
		if runner := p.describe(); runner.State != controlplane.Exited {
			return runner, nil
		}
	}
	return controlplane.Runner{}, controlplane.ErrUnknownRunner
}

func (b *Backend) process(sessionID string) *process {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.runners[sessionID]
}

func (b *Backend) dir(sessionID string) (sessionDir, error) {
	if !filepath.IsLocal(sessionID) || strings.ContainsAny(sessionID, "./") {
		return "", fmt.Errorf("%q is not a session's id", sessionID)
	}
	return sessionDir(filepath.Join(b.config.sessions(), sessionID)), nil
}
