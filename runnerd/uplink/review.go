package uplink

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk"
)

// OutagePatience is how long the server is waited for where it is safe to go on without it.
const OutagePatience = 2 * time.Second

// Reviews asks the server before something is done. While the server cannot be reached,
// a session that had no policy or budget when it last asked goes on, and any other waits.
type Reviews struct {
	unguarded atomic.Bool
}

// Await asks until the verdict is allow or deny. ask is told whether the last one was wait.
func (r *Reviews) Await(ctx context.Context, u *Uplink, ask func(ctx context.Context, waiting bool) (client.Verdict, error)) client.Verdict {
	for waiting := false; ; waiting = true {
		began := time.Now()
		verdict, err := r.once(ctx, u, waiting, ask)
		if err != nil {
			return client.Verdict{Decision: client.VerdictDecisionDeny, Message: fmt.Sprintf("The platform could not check whether this is allowed: %v.", err)}
		}
		if r.unguarded.Store(!verdict.Guarded); verdict.Decision != client.VerdictDecisionWait {
			return verdict
		}
		if waiting { // the server may have answered at once
			select {
			case <-ctx.Done():
			case <-time.After(time.Second - time.Since(began)):
			}
		}
	}
}

func (r *Reviews) once(ctx context.Context, u *Uplink, waiting bool, ask func(context.Context, bool) (client.Verdict, error)) (verdict client.Verdict, err error) {
	var firstFailure time.Time
	err = u.Call(ctx, "ask what is allowed", func(ctx context.Context) (err error) {
		// Only failures count, so a server that is merely slow is never passed over.
		if verdict, err = ask(ctx, waiting); err == nil || !sdk.Retryable(err) || !r.unguarded.Load() {
			return err
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		} else if time.Since(firstFailure) > OutagePatience {
			verdict, err = client.Verdict{Decision: client.VerdictDecisionAllow}, nil
		}
		return err
	})
	return verdict, err
}

// Tool returns the verdict on a tool call, however long a person takes.
func (r *Reviews) Tool(ctx context.Context, u *Uplink, call client.ToolCall) client.Verdict {
	return r.Await(ctx, u, func(ctx context.Context, waiting bool) (client.Verdict, error) {
		call.Waiting = waiting
		return u.ReviewToolCall(ctx, u.SessionID, call)
	})
}
