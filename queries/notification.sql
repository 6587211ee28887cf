-- NotificationCreate stores nothing for a project with no webhook.
-- name: NotificationCreate :exec
INSERT INTO notifications (id, project_id, event, text, object_id, once)
SELECT @id, p.id, @event, @text, @object_id, sqlc.narg(once) FROM projects p WHERE p.id = @project_id AND p.webhook_credential_id IS NOT NULL
ON CONFLICT DO NOTHING;

-- NotificationsClaim keeps other replicas off those that are due, until the lease ends.
-- name: NotificationsClaim :many
UPDATE notifications SET next_attempt_at = sqlc.arg(lease_ends)::timestamptz, attempts = attempts + 1
WHERE id IN (
    SELECT id FROM notifications WHERE next_attempt_at <= now() ORDER BY next_attempt_at LIMIT sqlc.arg(most)::int FOR UPDATE SKIP LOCKED
)
RETURNING *;

-- name: NotificationFailed :exec
UPDATE notifications SET next_attempt_at = @next_attempt_at, last_error = @last_error WHERE id = @id;

-- name: NotificationDelivered :exec
UPDATE notifications SET next_attempt_at = NULL, last_error = '', delivered_at = now() WHERE id = $1;

-- name: NotificationWebhook :one
SELECT c.* FROM projects p JOIN credentials c ON c.id = p.webhook_credential_id WHERE p.id = $1 AND c.deleted_at IS NULL;
