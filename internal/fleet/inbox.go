package fleet

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// resolveSenders replaces the name of each seed's sender by its id, if it has one yet.
func (p *planner) resolveSenders(ctx context.Context, s *step) error {
	for _, seed := range s.seeds {
		if sender := seed.Text("from_agent_id"); sender != "" {
			to, err := p.require(ctx, s, "inbox", Agent, sender)
			if err != nil {
				return err
			}
			seed["from_agent_id"] = cmp.Or(to.id, to.name)
		}
	}
	return nil
}

// message is what makes two messages the same: the body, and the sender's id or else its name.
type message struct{ agent, name, body string }

// compareInbox keeps the seeds that the inbox lacks, whether its messages are read or not.
func (p *planner) compareInbox(ctx context.Context, s *step) (err error) {
	var inbox []object
	if s.live != nil {
		if inbox, err = p.list(ctx, s.path()+"/inbox"); err != nil {
			return err
		}
	}
	received, planned := map[message]bool{}, map[message]bool{}
	for _, m := range inbox {
		received[message{agent: m.text("from_agent_id"), body: m.text("body")}] = true
		received[message{name: m.text("from_name"), body: m.text("body")}] = true
	}
	s.seeds = slices.DeleteFunc(s.seeds, func(seed manifest.Values) bool {
		m := message{agent: seed.Text("from_agent_id"), body: seed.Text("body")}
		if m.agent == "" && p.Sync == nil { // in a sync, a new from_name sends nothing again
			m.name = seed.Text("from_name")
		}
		known := received[m] || planned[m]
		if planned[m] = true; !known {
			s.differs("inbox", "", m.body)
		}
		return known
	})
	return nil
}

func (p *Plan) seed(ctx context.Context, s *step) error {
	for _, seed := range s.seeds {
		if err := p.server.call(ctx, http.MethodPost, s.path()+"/inbox", seed, nil); err != nil {
			return err
		}
	}
	return nil
}
