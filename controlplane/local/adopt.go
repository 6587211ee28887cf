package local

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/internal/proc"
)

// adoptedPoll is how often a runner is looked for that is not this process's child.
const adoptedPoll = 250 * time.Millisecond

// adopt takes over a session's runner, whether or not it still runs.
func (b *Backend) adopt(ctx context.Context, sessionID string) {
	dir, err := b.dir(sessionID)
	if err != nil {
		return
	}
	n, err := dir.readNote()
	if err != nil {
		return
	}
	ctx = context.WithoutCancel(ctx) // Close outlasts it
	alive := func() bool { return strings.HasSuffix(proc.CommandLine(ctx, n.PID), " "+n.RunnerID) }
	handle, err := os.FindProcess(n.PID)
	if err != nil {
		return
	}
	if !alive() {
		handle = nil // its pid may be another's by now
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.track(ctx, &process{sessionID: sessionID, dir: dir, note: n, os: handle, abandoned: n.Tied}, func() string {
		for poll := time.Tick(adoptedPoll); alive() && !isClosed(b.closed); {
			<-poll
		}
		return "while no control plane was its parent"
	})
	if b.runners[sessionID] = p; p.abandoned {
		p.stop() // only Linux has told it already
	}
}
