// Package controlplane makes what really runs match what the API server says should run.
//
// It keeps no state. A session's id goes into a work queue whenever anything about it may have
// changed, and each pass compares the session with its runner afresh, so a hint that is lost or
// repeated does no harm.
package controlplane

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/ambient-fleet/ambient/sdk"
)

const (
	workers     = 8
	passTimeout = time.Minute
)

// Config is what a control plane needs.
type Config struct {
	API     *sdk.Client // with the control plane's rights, on the internal listener
	Backend Backend
	Tokens  net.Listener // where runners ask for their tokens
	Model   ModelAccess
	Log     *slog.Logger

	MCPServers map[string]MCPServer // by provider

	// StartDeadline is how long a runner may take to become ready.
	StartDeadline time.Duration
	// StopDeadline is how long a session may stay Stopping.
	StopDeadline time.Duration
	// Retention is how long a session keeps its files after it has ended. Zero means for ever.
	Retention time.Duration
}

type controller struct {
	Config

	cluster  Cluster // nil unless the backend is one
	queue    queue   // of sessions' ids
	projects queue   // of projects' names, for a cluster
}

type queue = workqueue.TypedRateLimitingInterface[string]

func newQueue() queue {
	return workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, 10*time.Second))
}

// Run reconciles sessions until ctx ends. It waits out any outage of the API server.
// In a cluster every replica gives runners their tokens, and only the leader reconciles.
func Run(ctx context.Context, config Config) error {
	c := &controller{Config: config, queue: newQueue(), projects: newQueue()}
	defer c.closeQueues()
	if err := c.Backend.Open(ctx, c.queue.Add); err != nil {
		return fmt.Errorf("look for runners: %w", err)
	}
	// Runners that end with the backend may need a token to store the last of their record.
	defer c.serveTokens().Close()
	defer c.Backend.Close()

	if c.cluster, _ = c.Backend.(Cluster); c.cluster != nil {
		return c.cluster.Lead(ctx, c.lead)
	}
	c.lead(ctx)
	return nil
}

func (c *controller) closeQueues() {
	c.queue.ShutDown()
	c.projects.ShutDown()
}

func (c *controller) lead(ctx context.Context) {
	defer context.AfterFunc(ctx, c.closeQueues)()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { c.watchSessions(ctx) })
	running.Go(func() { c.resync(ctx) })
	for range workers {
		running.Go(func() { c.work(ctx, c.queue, "session", c.reconcile) })
	}
	if c.cluster != nil {
		running.Go(func() { c.watchProjects(ctx) })
		running.Go(func() { c.watchSettings(ctx) })
		running.Go(func() { c.work(ctx, c.projects, "project", c.reconcileProject) })
	}
}

func (c *controller) work(ctx context.Context, keys queue, kind string, reconcile func(context.Context, string) error) {
	for {
		key, closed := keys.Get()
		if closed {
			return
		}
		passing, cancel := context.WithTimeout(ctx, passTimeout)
		err := reconcile(passing, key)
		cancel()
		if err == nil || ctx.Err() != nil {
			keys.Forget(key)
		} else {
			c.Log.WarnContext(ctx, "could not reconcile a "+kind+", and will try again", kind, key, "error", err)
			keys.AddRateLimited(key)
		}
		keys.Done(key)
	}
}
