-- name: ApplicationSyncCreate :exec
INSERT INTO application_syncs (
    id, application_id, trigger, actor, generation, pinned, prune, prune_project, revision, attempts, phase, message
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', 0, 'Running', '');

-- name: ApplicationSyncGet :one
SELECT * FROM application_syncs WHERE id = $1;

-- name: ApplicationSyncsOpen :many
SELECT * FROM application_syncs WHERE application_id = $1 AND finished_at IS NULL ORDER BY created_at;

-- ApplicationSyncLastTried finds the commit of its own revision that an application last tried since it was edited.
-- name: ApplicationSyncLastTried :one
SELECT revision FROM application_syncs
WHERE application_id = $1 AND generation = $2 AND pinned = '' AND revision <> '' AND finished_at IS NOT NULL
ORDER BY created_at DESC LIMIT 1;

-- name: ApplicationSyncSave :exec
UPDATE application_syncs SET
    revision = @revision, attempts = @attempts, phase = @phase, message = @message,
    due_at = now() + make_interval(secs => @retry_seconds), finished_at = CASE WHEN @phase <> 'Running' THEN now() END
WHERE id = @id;

-- name: ApplicationSyncsTrim :exec
DELETE FROM application_syncs WHERE id IN (
    SELECT s.id FROM application_syncs s WHERE s.application_id = @application_id AND s.finished_at IS NOT NULL
    ORDER BY s.created_at DESC OFFSET @keep
);
