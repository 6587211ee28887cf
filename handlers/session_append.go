package handlers

import (
	"context"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/handlers/batch"
)

// maxSharedPayload keeps a large message from holding up the small ones that it would commit with.
const maxSharedPayload = 32 << 10

// appender stores the messages of concurrent requests in one commit.
type appender struct {
	queries *db.Queries
	shared  *batch.Batcher[*db.MessageAppendParams, map[string]db.MessageAppendRow]
}

func newAppender(queries *db.Queries) *appender {
	a := &appender{queries: queries}
	a.shared = batch.New(a.appendAll)
	return a
}

// append does what MessageAppend does. A message that the shared commit left out goes alone.
func (a *appender) append(ctx context.Context, message db.MessageAppendParams) (db.MessageAppendRow, error) {
	if len(message.Payload) <= maxSharedPayload {
		stored, err := a.shared.Do(ctx, &message)
		if row, included := stored[message.ID]; included || err != nil {
			return row, err
		}
	}
	return a.queries.MessageAppend(ctx, message)
}

func (a *appender) appendAll(messages []*db.MessageAppendParams) (map[string]db.MessageAppendRow, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var all db.MessageAppendAllParams
	for _, m := range messages {
		all.SessionIds, all.Ids, all.EventTypes = append(all.SessionIds, m.SessionID), append(all.Ids, m.ID), append(all.EventTypes, m.EventType)
		all.Payloads, all.ReplyTos, all.Keys = append(all.Payloads, m.Payload), append(all.ReplyTos, m.ReplyTo), append(all.Keys, orZero(m.IdempotencyKey))
	}
	rows, err := a.queries.MessageAppendAll(ctx, all)
	// One message was at fault, and none was stored. After any other failure they may all have been.
	if state := sqlState(err); strings.HasPrefix(state, "22") || strings.HasPrefix(state, "23") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	stored := make(map[string]db.MessageAppendRow, len(rows))
	for _, row := range rows {
		stored[row.ID] = db.MessageAppendRow{Seq: row.Seq, CreatedAt: row.CreatedAt}
	}
	return stored, nil
}
