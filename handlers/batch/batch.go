// Package batch lets concurrent callers share one trip to the database.
package batch

import (
	"context"
	"sync"
)

// most bounds a batch, and so how long one trip takes.
const most = 128

// Batcher makes one trip at a time. Whoever calls meanwhile goes on the next, so a lone caller
// never waits, and no caller is given what was read before it called.
type Batcher[In, Out any] struct {
	trip func([]In) (Out, error)

	mu      sync.Mutex
	waiting []*batch[In, Out]
	busy    bool
}

type batch[In, Out any] struct {
	inputs []In
	done   chan struct{}
	out    Out
	err    error
}

// New returns a batcher whose trips the function makes. It must bound their time itself.
func New[In, Out any](trip func([]In) (Out, error)) *Batcher[In, Out] {
	return &Batcher[In, Out]{trip: trip}
}

// Do returns the result of the trip that took the input. If ctx ends first, the trip still takes it.
func (b *Batcher[In, Out]) Do(ctx context.Context, in In) (out Out, err error) {
	b.mu.Lock()
	if len(b.waiting) == 0 || len(b.waiting[len(b.waiting)-1].inputs) == most {
		b.waiting = append(b.waiting, &batch[In, Out]{done: make(chan struct{})})
	}
	own := b.waiting[len(b.waiting)-1]
	own.inputs = append(own.inputs, in)
	if !b.busy {
		b.busy = true
		go b.work()
	}
	b.mu.Unlock()

	select {
	case <-own.done:
		return own.out, own.err
	case <-ctx.Done():
		return out, ctx.Err()
	}
}

func (b *Batcher[In, Out]) work() {
	for next := b.take(); next != nil; next = b.take() {
		next.out, next.err = b.trip(next.inputs)
		close(next.done)
	}
}

func (b *Batcher[In, Out]) take() (next *batch[In, Out]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.busy = len(b.waiting) > 0; b.busy {
		next, b.waiting[0], b.waiting = b.waiting[0], nil, b.waiting[1:]
	}
	return next
}
