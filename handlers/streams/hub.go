// Package streams tells open streams when there is something new to read, on every replica.
//
// A notification carries no data and may be lost or merged with others. Streams read the tables,
// so one of messages is only delayed. A watch that may have missed a change is told to list again.
package streams

import (
	"crypto/rand"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ambient-fleet/ambient/handlers/policy"
)

// Topic is a kind of thing that changes.
type Topic string

// The topics.
const (
	Sessions Topic = "sessions"
	Projects Topic = "projects"
	Settings Topic = "settings"
	Users    Topic = "users"
	Inbox    Topic = "inbox"
	Messages Topic = "messages" // by the id of their session
)

// Verb is what happened.
type Verb int

// The verbs, in the order in which one overrides another when two changes merge.
const (
	Updated Verb = iota
	Created
	Deleted
)

// Change says that one object changed.
type Change struct {
	Topic Topic        `json:"t"`
	ID    string       `json:"i"`
	Verb  Verb         `json:"v,omitempty"`
	Place policy.Place `json:"p,omitzero"`
}

type key struct {
	topic Topic
	id    string
}

// Hub passes changes to the subscribers of this replica and, once started, to the other replicas.
type Hub struct {
	pool    *pgxpool.Pool
	log     *slog.Logger
	replica string
	outbox  *Subscription

	mu          sync.RWMutex
	subscribers map[key]map[*Subscription]struct{}
}

// NewHub returns a hub for the replicas that share the pool's database.
func NewHub(pool *pgxpool.Pool, log *slog.Logger) *Hub {
	return &Hub{
		pool: pool, log: log, replica: rand.Text(), outbox: newSubscription(),
		subscribers: map[key]map[*Subscription]struct{}{},
	}
}

// Publish announces changes that are committed. It never blocks.
func (h *Hub) Publish(changes ...Change) {
	h.deliver(changes)
	for _, change := range changes {
		h.outbox.add(change)
	}
}

func (h *Hub) deliver(changes []Change) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, change := range changes {
		for _, id := range [...]string{change.ID, ""} {
			for subscription := range h.subscribers[key{change.Topic, id}] {
				subscription.add(change)
			}
		}
	}
}

func (h *Hub) loseTrack() {
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, subscriptions := range h.subscribers {
		for subscription := range subscriptions {
			subscription.lose()
		}
	}
}

// Subscribe collects the changes to one object, or with an empty id to all of a topic, until cancel is called.
func (h *Hub) Subscribe(topic Topic, id string) (subscription *Subscription, cancel func()) {
	subscription, k := newSubscription(), key{topic, id}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers[k] == nil {
		h.subscribers[k] = map[*Subscription]struct{}{}
	}
	h.subscribers[k][subscription] = struct{}{}
	return subscription, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(h.subscribers[k], subscription); len(h.subscribers[k]) == 0 {
			delete(h.subscribers, k)
		}
	}
}
