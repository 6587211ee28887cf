-- MessageAppend takes the next seq under the session's row lock, in the statement that inserts.
-- So seqs have no gaps and commit in order, and a reader that follows a cursor misses nothing.
-- It stores no user message for a session that must be woken first.
-- name: MessageAppend :one
WITH next AS (
    UPDATE sessions SET last_seq = last_seq + 1,
        last_user_seq = CASE WHEN sqlc.arg(event_type)::text = 'user' THEN last_seq + 1 ELSE last_user_seq END,
        idle_since = CASE WHEN @event_type <> 'user' THEN idle_since END,
        hops = CASE WHEN @event_type = 'user' THEN sqlc.arg(hops)::int ELSE hops END
    WHERE sessions.id = @session_id AND deleted_at IS NULL AND NOT (asleep AND @event_type = 'user')
    RETURNING last_seq
)
INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to, idempotency_key)
SELECT @session_id, last_seq, @id, @event_type, @payload, @reply_to, sqlc.narg(idempotency_key) FROM next
RETURNING seq, created_at;

-- MessageAppendAll is MessageAppend for many messages of people and runners. It leaves out those of
-- a session that is asleep or locked, so that none waits for another's session.
-- Each array is in a subquery, or PostgreSQL would plan anew for every length, which takes longer than the work.
-- name: MessageAppendAll :many
WITH given AS (
    SELECT unnest((SELECT @session_ids::text[])) AS session_id, unnest((SELECT @ids::text[])) AS id,
        unnest((SELECT @event_types::text[])) AS event_type, unnest((SELECT @payloads::text[])) AS payload,
        unnest((SELECT @reply_tos::bigint[])) AS reply_to, unnest((SELECT @keys::text[])) AS key
), locked AS (
    -- By id alone: without statistics, a test of deleted_at here would choose an index of all sessions.
    SELECT s.id, s.last_seq, s.deleted_at IS NULL AND NOT s.asleep AS open FROM sessions s
    WHERE s.id = ANY((SELECT @session_ids::text[])::text[]) FOR NO KEY UPDATE SKIP LOCKED
), numbered AS (
    SELECT given.session_id, given.id, given.event_type, given.payload, given.reply_to, given.key,
        locked.last_seq + row_number() OVER (PARTITION BY given.session_id) AS seq
    FROM given JOIN locked ON locked.id = given.session_id AND locked.open
), counted AS (
    UPDATE sessions SET last_seq = newest.seq, last_user_seq = coalesce(newest.user_seq, last_user_seq),
        idle_since = CASE WHEN newest.user_seq IS NULL THEN idle_since END,
        hops = CASE WHEN newest.user_seq IS NULL THEN hops ELSE 0 END
    FROM (
        SELECT numbered.session_id, max(numbered.seq) AS seq, max(numbered.seq) FILTER (WHERE numbered.event_type = 'user') AS user_seq
        FROM numbered GROUP BY numbered.session_id
    ) newest
    WHERE sessions.id = newest.session_id
)
INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to, idempotency_key)
SELECT numbered.session_id, numbered.seq, numbered.id, numbered.event_type, numbered.payload, numbered.reply_to, nullif(numbered.key, '') FROM numbered
RETURNING id, seq, created_at;

-- name: MessageByKey :one
SELECT * FROM session_messages WHERE session_id = $1 AND idempotency_key = $2;

-- MessagePage returns the next messages: at most max_messages, and no more once they hold max_bytes.
-- name: MessagePage :many
SELECT m.* FROM session_messages m
WHERE m.session_id = @session_id AND m.seq > sqlc.arg(after_seq)::bigint AND m.seq <= (
    SELECT max(seq) FROM (
        SELECT seq, sum(octet_length(payload)) OVER (ORDER BY seq) - octet_length(payload) AS bytes_before
        FROM session_messages n WHERE n.session_id = @session_id AND n.seq > sqlc.arg(after_seq)::bigint
        ORDER BY seq LIMIT sqlc.arg(max_messages)::int
    ) candidates WHERE bytes_before < sqlc.arg(max_bytes)::int
)
ORDER BY m.seq;

-- name: MessageNewestFromUser :one
SELECT id, seq FROM session_messages WHERE session_id = $1 AND event_type = 'user' ORDER BY seq DESC LIMIT 1;

-- name: MessageNextFromUser :one
SELECT id, seq FROM session_messages
WHERE session_id = @session_id AND event_type = 'user' AND seq > sqlc.arg(after_seq)::bigint ORDER BY seq LIMIT 1;

-- name: MessageAt :one
SELECT id, event_type FROM session_messages WHERE session_id = @session_id AND seq = @seq;

-- MessageNewestReply returns the type of the last thing that a run recorded, and its payload if it is an error.
-- name: MessageNewestReply :one
SELECT event_type, (CASE WHEN event_type = 'error' THEN payload ELSE '' END)::text AS failure FROM session_messages
WHERE session_id = @session_id AND seq > sqlc.arg(reply_to)::bigint AND reply_to = sqlc.arg(reply_to)::bigint
ORDER BY seq DESC LIMIT 1;

-- name: MessageLastWords :one
SELECT payload FROM session_messages WHERE session_id = $1 AND event_type IN ('assistant', 'error') ORDER BY seq DESC LIMIT 1;
