package handlers

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/authn"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/streams"
)

// tx is a transaction, the audit event that commits with it, and the changes to announce if it does.
//
// It enters its project first. Then rows are locked from the outside in: access, project, agent, schedule, session, inbox.
// Changing an assignee and telling a peer's starter cannot keep to that, and rely on the retry.
type tx struct {
	*db.Queries

	config        *Config
	policy        *policy.Policy
	event         db.AuditEventCreateParams
	unaudited     bool
	changes       []streams.Change
	changedAccess bool
	runnerLog     string // goes with the session's next event
}

func (t *tx) announce(changes ...streams.Change) { t.changes = append(t.changes, changes...) }

// inTx runs do in a transaction, and again if PostgreSQL chose it to break a deadlock.
// So do must not change anything outside itself that it also reads.
func inTx[T any](ctx context.Context, s *Server, do func(context.Context, *tx) (T, error)) (result T, err error) {
	const deadlock, attempts = "40P01", 5
	ctx, cancel := detach(ctx)
	defer cancel()
	c := callOf(ctx)
	if err := s.readmitLate(ctx, c); err != nil {
		return result, err
	}
	admitted := c.found
	for range attempts {
		c.found = admitted // a grant points it at the object that its body names
		// The control plane only reports what it sees, and the session's conditions say that.
		t := &tx{config: &s.Config, policy: s.policy, event: c.event(outcomeAllowed), unaudited: c.caller.Type == authn.ControlPlane}
		err = pgx.BeginFunc(ctx, s.Pool, func(conn pgx.Tx) (err error) {
			t.Queries = db.New(conn)
			if project := admitted.at.Project; project != "" {
				if err := t.ProjectEnter(ctx, project); err != nil {
					return err
				}
			}
			if result, err = do(ctx, t); err != nil {
				return err
			}
			return t.writeEvent(ctx)
		})
		if err == nil {
			if s.hub.Publish(t.changes...); t.changedAccess {
				s.endEpoch()
			}
		}
		if sqlState(err) != deadlock {
			break
		}
	}
	return result, err
}

// write is inTx for an operation that returns nothing.
func (s *Server) write(ctx context.Context, do func(context.Context, *tx) error) error {
	_, err := inTx(ctx, s, func(ctx context.Context, t *tx) (struct{}, error) { return struct{}{}, do(ctx, t) })
	return err
}

// detach lets a write finish although its client has left. Cut off in mid-commit, it might be
// stored and never announced.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}
