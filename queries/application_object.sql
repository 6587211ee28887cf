-- name: ApplicationObjects :one
SELECT coalesce(jsonb_agg(record), '[]')::jsonb AS records FROM application_objects WHERE application_id = $1;

-- ApplicationObjectsClaim passes over what another application manages. The order keeps two of them from a deadlock.
-- name: ApplicationObjectsClaim :exec
INSERT INTO application_objects (server, project, kind, name, application_id, record)
SELECT @server, coalesce(r ->> 'project', ''), r ->> 'kind', r ->> 'name', @application_id, r
FROM jsonb_array_elements(sqlc.arg(records)::jsonb) AS r ORDER BY 2, 3, 4
ON CONFLICT (server, project, kind, name) DO UPDATE SET record = excluded.record
WHERE application_objects.application_id = excluded.application_id AND application_objects.record <> excluded.record;

-- ApplicationObjectsKeep releases all that is not among the records.
-- name: ApplicationObjectsKeep :exec
DELETE FROM application_objects WHERE application_id = @application_id AND (project, kind, name) NOT IN (
    SELECT coalesce(r ->> 'project', ''), r ->> 'kind', r ->> 'name' FROM jsonb_array_elements(sqlc.arg(records)::jsonb) AS r
);

-- name: ApplicationObjectsRelease :exec
WITH disowned AS (DELETE FROM application_credentials c WHERE c.application_id = $1)
DELETE FROM application_objects o WHERE o.application_id = $1;

-- name: ApplicationObjectsReleaseProject :exec
DELETE FROM application_objects WHERE server = '' AND (project = @project OR project = '' AND kind = 'Project' AND name = @project);

-- name: ApplicationObjectsOfRivals :many
SELECT o.project, o.kind, o.name, a.name AS application FROM application_objects o JOIN applications a ON a.id = o.application_id
WHERE o.server = @server AND o.application_id <> @application_id
    AND (o.project = @project OR o.project = '' AND (o.kind <> 'Project' OR o.name = @project));
