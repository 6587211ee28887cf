-- name: ApplicationFind :one
SELECT * FROM applications WHERE (id = @key OR name = @key) AND deleted_at IS NULL ORDER BY id = @key DESC LIMIT 1;

-- name: ApplicationLock :one
SELECT * FROM applications WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- ApplicationSave stores an edit, and makes a refresh due.
-- name: ApplicationSave :one
INSERT INTO applications (
    id, name, source_repo_url, source_target_revision, source_path, source_credential_id, source_known_hosts,
    destination_ambient_url, destination_project, credential_id, at_project_id, auto_sync, auto_prune, self_heal,
    sync_options, retry_limit, labels, annotations, last_editor, followed_revision,
    sync_status, health_status, sync_revision, operation_phase, operation_message, conditions
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
    'Unknown', 'Unknown', '', '', '', '[]'
)
ON CONFLICT (id) DO UPDATE SET
    name = excluded.name, source_repo_url = excluded.source_repo_url, source_target_revision = excluded.source_target_revision,
    source_path = excluded.source_path, source_credential_id = excluded.source_credential_id,
    source_known_hosts = excluded.source_known_hosts, destination_ambient_url = excluded.destination_ambient_url,
    destination_project = excluded.destination_project, credential_id = excluded.credential_id,
    at_project_id = excluded.at_project_id, auto_sync = excluded.auto_sync, auto_prune = excluded.auto_prune,
    self_heal = excluded.self_heal, sync_options = excluded.sync_options, retry_limit = excluded.retry_limit,
    labels = excluded.labels, annotations = excluded.annotations, last_editor = excluded.last_editor,
    followed_revision = excluded.followed_revision,
    generation = applications.generation + 1, due_at = clock_timestamp(), updated_at = now()
RETURNING *;

-- ApplicationReport stores a status, which is not an edit.
-- name: ApplicationReport :exec
UPDATE applications SET
    sync_status = $2, health_status = $3, sync_revision = $4, operation_phase = $5, operation_message = $6,
    resource_status = $7, conditions = $8, last_synced_at = $9, refreshed_at = $10,
    followed_revision = $11, followed_generation = $12, due_at = $13
WHERE id = $1;

-- name: ApplicationHasten :one
UPDATE applications SET due_at = clock_timestamp() WHERE id = $1 RETURNING due_at;

-- name: ApplicationPlace :exec
UPDATE applications SET at_project_id = destination_project WHERE id = @id AND destination_project = @project AND destination_ambient_url = '';

-- name: ApplicationDelete :exec
UPDATE applications SET deleted_at = now() WHERE id = $1;

-- ApplicationLease takes an application that has work due and no worker. Syncs go before refreshes.
-- name: ApplicationLease :one
UPDATE applications SET lease = @lease, leased_until = now() + make_interval(secs => @seconds)
WHERE id = (
    SELECT a.id FROM applications a
    LEFT JOIN application_syncs s ON s.application_id = a.id AND s.finished_at IS NULL AND s.due_at <= now()
    WHERE a.deleted_at IS NULL AND a.leased_until < now() AND (a.due_at <= now() OR s.id IS NOT NULL)
    ORDER BY s.due_at, a.due_at LIMIT 1 FOR NO KEY UPDATE OF a SKIP LOCKED
)
RETURNING sqlc.embed(applications), now()::timestamptz AS began;

-- ApplicationRenew gives a lease up if it is for no time.
-- name: ApplicationRenew :execrows
UPDATE applications SET leased_until = now() + make_interval(secs => @seconds) WHERE id = @id AND lease = @lease AND deleted_at IS NULL;

-- ApplicationOwnCredentials finds no row once the lease has passed on.
-- name: ApplicationOwnCredentials :one
SELECT ARRAY(SELECT c.credential_id FROM application_credentials c WHERE c.application_id = a.id)::text[] AS ids
FROM applications a WHERE a.id = @id AND a.lease = @lease AND a.deleted_at IS NULL;

-- name: ApplicationCredentialAdd :exec
INSERT INTO application_credentials (application_id, credential_id) VALUES ($1, $2);
