package handlers

import (
	"context"
	"sync"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/batch"
)

// memoLife bounds a memo's size, and how long it outlasts what changes with time alone: a user's groups expire.
const memoLife = time.Second

// memo remembers users' rights, tokens, and where names lead. Triggers change the database's
// stamp along with any of those, and every request reads the stamp after it has arrived. So a
// change holds for the next request on every replica, as if nothing were remembered.
// Requests that are already open hear of it through [tx.changeAccess].
type memo struct {
	stamp   int64
	began   time.Time
	answers sync.Map
}

// newMemos returns what gives a request the memo that is good for it. Concurrent requests share one read of the stamp.
func newMemos(queries *db.Queries) *batch.Batcher[struct{}, *memo] {
	current := new(memo)
	return batch.New(func([]struct{}) (*memo, error) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		stamp, err := queries.RightsStamp(ctx)
		if err != nil {
			return nil, err
		}
		if stamp != current.stamp || time.Since(current.began) > memoLife {
			current = &memo{stamp: stamp, began: time.Now()}
		}
		return current, nil
	})
}

// remember returns a memo's answer, or else reads one and keeps it. With no memo, it only reads.
func remember[T any](m *memo, question any, read func() (T, error)) (T, error) {
	if m == nil {
		return read()
	}
	if answer, known := m.answers.Load(question); known {
		return answer.(T), nil
	}
	answer, err := read()
	if err == nil {
		m.answers.Store(question, answer)
	}
	return answer, err
}
