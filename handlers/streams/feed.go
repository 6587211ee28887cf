package streams

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/rows"
)

const (
	// Poll is how often a stream looks for itself, in case a notification was lost.
	Poll = 5 * time.Second
	// windowBytes is how much a feed keeps, besides its newest read, for followers that lag a little.
	windowBytes = 256 << 10
)

// ErrGone ends the stream of a session that was deleted.
var ErrGone = errors.New("the session was deleted")

// Message is a stored message with its JSON, which is made once for all who follow the session.
type Message struct {
	db.SessionMessage
	JSON []byte
}

// Feeds reads sessions' records. However many follow a session, each new message is read once,
// and none of them holds a database connection while it waits.
type Feeds struct {
	hub     *Hub
	queries *db.Queries

	mu    sync.Mutex
	feeds map[string]*feed
}

// NewFeeds returns feeds that the hub wakes.
func NewFeeds(hub *Hub) *Feeds {
	return &Feeds{hub: hub, queries: db.New(hub.pool), feeds: map[string]*feed{}}
}

// Read yields the messages after the given seq, a bounded page at a time, up to the record's end.
func (f *Feeds) Read(ctx context.Context, session string, after int64) iter.Seq2[[]Message, error] {
	return func(yield func([]Message, error) bool) {
		for {
			page, more, err := f.page(ctx, session, after)
			if len(page) == 0 && err == nil || !yield(page, err) || !more {
				return
			}
			after = page[len(page)-1].Seq
		}
	}
}

// Follow yields the messages after the given seq, each once and in order, and waits for more.
// After each idle period it yields none. It ends with an error, at the latest that of ctx.
func (f *Feeds) Follow(ctx context.Context, session string, after int64, idle time.Duration) iter.Seq2[[]Message, error] {
	return func(yield func([]Message, error) bool) {
		feed := f.join(session)
		defer f.leave(session, feed)
		quiet := time.NewTimer(idle)
		defer quiet.Stop()
		for {
			page, behind, grown, err := feed.since(after)
			if behind {
				page, _, err = f.page(ctx, session, after)
			}
			if len(page) > 0 {
				after = page[len(page)-1].Seq
			} else if err == nil {
				select {
				case <-grown:
					continue
				case <-quiet.C:
				case <-ctx.Done():
					err = context.Cause(ctx)
				}
			}
			if !yield(page, err) || err != nil {
				return
			}
			quiet.Reset(idle)
		}
	}
}

func (f *Feeds) page(ctx context.Context, session string, after int64) (page []Message, more bool, err error) {
	const maxMessages, maxBytes = 1000, 1 << 20
	stored, err := f.queries.MessagePage(ctx, db.MessagePageParams{
		SessionID: session, AfterSeq: after, MaxMessages: maxMessages, MaxBytes: maxBytes,
	})
	if err != nil {
		return nil, false, err
	}
	page = make([]Message, len(stored))
	bytes, encoder := 0, new(jx.Encoder)
	for i := range stored {
		shown := rows.SessionMessage(&stored[i])
		encoder.Reset()
		shown.Encode(encoder)
		page[i] = Message{stored[i], slices.Clone(encoder.Bytes())}
		bytes += len(stored[i].Payload)
	}
	return page, len(page) == maxMessages || bytes >= maxBytes, nil
}

func (f *Feeds) join(session string) *feed {
	f.mu.Lock()
	defer f.mu.Unlock()
	joined := f.feeds[session]
	if joined == nil {
		ctx, stop := context.WithCancel(context.Background())
		joined = &feed{stop: stop, grown: make(chan struct{})}
		f.feeds[session] = joined
		go f.fill(ctx, session, joined)
	}
	joined.followers++
	return joined
}

func (f *Feeds) leave(session string, left *feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if left.followers--; left.followers == 0 {
		left.stop()
		delete(f.feeds, session)
	}
}

// fill keeps a feed at the end of its session's record.
func (f *Feeds) fill(ctx context.Context, session string, into *feed) {
	changes, cancel := f.hub.Subscribe(Messages, session)
	defer cancel()
	for {
		state, err := f.queries.SessionHead(ctx, session)
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			into.advance(0, nil, ErrGone)
			return
		case err == nil:
			into.advance(state.LastSeq, nil, nil)
			err = f.extend(ctx, session, state.LastSeq, into, changes)
		}
		if err != nil && !pause(ctx, retry) {
			return
		}
	}
}

// extend adds messages to a feed as they are announced, until the session itself needs a look.
func (f *Feeds) extend(ctx context.Context, session string, head int64, into *feed, changes *Subscription) error {
	for {
		select {
		case <-changes.Ready():
		case <-time.After(Poll):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
		if taken, _ := changes.Take(); len(taken) > 0 && taken[0].Verb == Deleted {
			return nil
		}
		for page, err := range f.Read(ctx, session, head) {
			if err != nil {
				return err
			}
			head = page[len(page)-1].Seq
			into.advance(head, page, nil)
		}
	}
}

// feed is the end of one session's record.
type feed struct {
	followers int // guarded by Feeds.mu
	stop      func()

	mu     sync.Mutex
	head   int64     // the seq of the newest message
	window []Message // the newest messages, up to head
	grown  chan struct{}
	err    error
}

// since returns the messages after a seq, or says that they must be read from the table.
// When there are none yet, grown is closed as soon as that may have changed.
func (f *feed) since(after int64) (page []Message, behind bool, grown <-chan struct{}, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	missing := f.head - after
	switch {
	case missing <= 0:
		return nil, false, f.grown, f.err
	case missing > int64(len(f.window)):
		return nil, true, f.grown, nil
	}
	return slices.Clip(f.window[int64(len(f.window))-missing:]), false, f.grown, nil
}

// advance moves the head over the given page. With no page, the feed is idle and lets its window go.
func (f *feed) advance(head int64, page []Message, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	keep := len(f.window)
	for bytes := 0; keep > 0 && page != nil; keep-- {
		if bytes += len(f.window[keep-1].JSON); bytes > windowBytes {
			break
		}
	}
	if f.window = append(f.window[keep:], page...); page == nil {
		f.window = nil
	}
	if head != f.head || err != nil {
		close(f.grown)
		f.grown = make(chan struct{})
	}
	f.head, f.err = head, err
}
