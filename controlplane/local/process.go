package local

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ambient-fleet/ambient/controlplane"
	"github.com/ambient-fleet/ambient/controlplane/probe"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

// stopGrace is how long a runner has to store its record before it is killed.
const stopGrace = 8 * time.Second

// process is a runner that this backend started or adopted.
type process struct {
	sessionID string
	dir       sessionDir
	note      note
	os        *os.Process // nil if it had ended before it was adopted
	abandoned bool        // it was tied to a control plane that has ended

	ready    chan struct{}
	exited   chan struct{}
	failure  *runnerspec.Failure // set before exited is closed
	log      string              // likewise
	frozen   atomic.Bool
	stopping sync.Once
}

// track follows a process to its end. wait returns then, with how it ended.
func (b *Backend) track(ctx context.Context, p *process, wait func() string) *process {
	p.ready, p.exited = make(chan struct{}), make(chan struct{})
	alive, ended := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		if probe.AwaitReady(alive, b.address(p.sessionID, runnerRole)) != nil {
			close(p.ready)
			b.changed(p.sessionID)
		}
	}()
	go func() {
		if !watchPulse(alive, b.address(p.sessionID, runnerRole), b.closed) {
			p.frozen.Store(true)
			p.signal(syscall.SIGKILL)
		}
	}()
	go func() {
		status := wait()
		if ended(); isClosed(b.closed) {
			return // it runs on, for the next control plane
		}
		if err := p.dir.killOrphans(ctx); err != nil {
			slog.WarnContext(ctx, "could not end all of an agent's processes", "session", p.sessionID, "error", err)
		}
		p.failure, p.log = p.explain(status), p.dir.logFrom(p.note.LogStart)
		close(p.exited)
		b.changed(p.sessionID)
	}()
	return p
}

func (p *process) explain(status string) *runnerspec.Failure {
	if p.frozen.Load() {
		return &runnerspec.Failure{Reason: "RunnerFrozen", Crashed: true, Message: fmt.Sprintf("Its runner gave no sign of life for %v, and was killed.", frozenBeats*beat)}
	}
	if failure := runnerspec.ReadFailure(p.dir.termination()); failure != nil {
		return failure
	}
	return &runnerspec.Failure{Reason: "RunnerExited", Crashed: true, Message: fmt.Sprintf("Its runner ended (%s).", status)}
}

func (p *process) describe() controlplane.Runner {
	runner := controlplane.Runner{ID: p.note.RunnerID, SessionID: p.sessionID, Launched: p.note.Launched, Credentials: p.note.Credentials, State: controlplane.Starting}
	if isClosed(p.exited) {
		runner.State, runner.Failure, runner.Log = controlplane.Exited, p.failure, p.log
	} else if isClosed(p.ready) {
		runner.State = controlplane.Ready
	}
	return runner
}

// stop asks the process to end, and kills it if it does not.
func (p *process) stop() {
	p.stopping.Do(func() {
		if isClosed(p.exited) {
			return
		}
		p.signal(syscall.SIGTERM)
		go func() {
			select {
			case <-p.exited:
			case <-time.After(stopGrace):
				p.signal(syscall.SIGKILL)
			}
		}()
	})
}

func (p *process) signal(signal syscall.Signal) {
	if p.os != nil {
		_ = p.os.Signal(signal) // it fails only once the process has ended
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
