-- name: ProjectGet :one
SELECT * FROM projects WHERE id = $1 AND deleted_at IS NULL;

-- name: ProjectExists :one
SELECT EXISTS (SELECT 1 FROM projects WHERE id = $1 AND deleted_at IS NULL);

-- name: ProjectLock :one
SELECT * FROM projects WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- ProjectEnter begins a write in a project. Row locks would not do, since a new shared one passes a deletion that waits.
-- name: ProjectEnter :exec
SELECT pg_advisory_xact_lock_shared(hashtextextended('project ' || sqlc.arg(id)::text, 0));

-- ProjectVacate waits for the writes that have entered, and keeps later ones out.
-- name: ProjectVacate :exec
SELECT pg_advisory_xact_lock(hashtextextended('project ' || sqlc.arg(id)::text, 0));

-- ProjectHold keeps the project from being deleted while something is added to it.
-- name: ProjectHold :one
SELECT * FROM projects WHERE id = $1 AND deleted_at IS NULL FOR KEY SHARE;

-- ProjectClaim takes a name for a new project, and fails if it is taken.
-- name: ProjectClaim :exec
INSERT INTO projects (id, display_name, description, prompt, status, labels, annotations, created_at)
VALUES ($1, '', '', '', '', '{}', '{}', now());

-- name: ProjectSave :one
INSERT INTO projects (
    id, display_name, description, prompt, status, labels, annotations, created_at, updated_at, deleted_at,
    mcp_servers, payer, budget_usd, budget_period, max_concurrent_sessions, approval_policy, approval_timeout,
    webhook_credential_id
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18
)
ON CONFLICT (id) DO UPDATE SET
    budget_usd = excluded.budget_usd, budget_period = excluded.budget_period,
    max_concurrent_sessions = excluded.max_concurrent_sessions, approval_policy = excluded.approval_policy,
    approval_timeout = excluded.approval_timeout, webhook_credential_id = excluded.webhook_credential_id,
    mcp_servers = excluded.mcp_servers,
    display_name = excluded.display_name, description = excluded.description, prompt = excluded.prompt,
    status = excluded.status, labels = excluded.labels, annotations = excluded.annotations,
    updated_at = now()
RETURNING *;

-- name: ProjectDelete :one
UPDATE projects SET id = id || '~' || sqlc.arg(suffix)::text, deleted_at = now()
WHERE id = @id AND deleted_at IS NULL
RETURNING id;

-- name: ProjectDeletedAt :one
SELECT deleted_at FROM projects WHERE starts_with(id, sqlc.arg(name)::text || '~') AND created_at = @created_at;
