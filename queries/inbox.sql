-- name: InboxCreate :one
INSERT INTO inbox_messages (id, agent_id, from_agent_id, from_session_id, from_name, body, hops, held)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
RETURNING *;

-- name: InboxGet :one
SELECT * FROM inbox_messages WHERE id = @id AND agent_id = @agent_id AND deleted_at IS NULL;

-- name: InboxLock :one
SELECT * FROM inbox_messages WHERE id = @id AND agent_id = @agent_id AND deleted_at IS NULL FOR NO KEY UPDATE;

-- name: InboxSetRead :one
UPDATE inbox_messages SET read = coalesce(sqlc.narg(read), read), updated_at = now(),
    drained_by = CASE WHEN sqlc.narg(read) IS NULL THEN drained_by END
WHERE id = @id AND agent_id = @agent_id AND deleted_at IS NULL
RETURNING *;

-- name: InboxDelete :execrows
UPDATE inbox_messages SET deleted_at = now() WHERE id = @id AND agent_id = @agent_id AND deleted_at IS NULL;

-- InboxUnread returns the oldest unread messages that fit in max_bytes, counting overhead for each.
-- What an agent wrote is quoted, so that it cannot pass for the heading of another sender.
-- name: InboxUnread :many
SELECT id, from_name, body, hops FROM (
    SELECT id, from_name, shown::text AS body, CASE WHEN held = '' THEN hops ELSE 0 END::int AS hops, created_at,
        sum(octet_length(shown) + octet_length(from_name) + sqlc.arg(overhead)::int) OVER (ORDER BY created_at, id) AS bytes
    FROM inbox_messages, LATERAL (
        SELECT CASE WHEN from_session_id IS NULL THEN body ELSE '> ' || regexp_replace(body, '\r\n|[\n\v\f\r\u0085\u2028\u2029]', E'\n> ', 'g') END AS shown
    ) quoted
    WHERE agent_id = @agent_id AND NOT read AND deleted_at IS NULL AND (held = '' OR sqlc.arg(with_held)::boolean)
) unread
WHERE bytes <= sqlc.arg(max_bytes)::int ORDER BY created_at, id;

-- name: InboxHasUnread :one
SELECT EXISTS (SELECT FROM inbox_messages WHERE agent_id = $1 AND NOT read AND deleted_at IS NULL);

-- name: InboxDrain :exec
UPDATE inbox_messages SET read = true, drained_by = @session_id, drained_seq = @seq, updated_at = now()
WHERE id = ANY(sqlc.arg(ids)::text[]);

-- name: InboxSetDrainedRead :exec
UPDATE inbox_messages SET read = @read, updated_at = now()
WHERE drained_by = @session_id AND drained_seq > sqlc.arg(delivered_seq)::bigint AND read <> @read;

-- InboxTakeBack parts a session from what it was given after its start context and never got, and returns where that is.
-- name: InboxTakeBack :many
UPDATE inbox_messages SET read = false, drained_by = NULL, updated_at = now()
WHERE drained_by = @session_id AND drained_seq > greatest(1, sqlc.arg(delivered_seq)::bigint)
RETURNING drained_seq;
