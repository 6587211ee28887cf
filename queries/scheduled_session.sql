-- name: ScheduledSessionFind :one
SELECT * FROM scheduled_sessions WHERE project_id = @project_id AND (id = @key OR name = @key) AND deleted_at IS NULL
ORDER BY id = @key DESC LIMIT 1;

-- name: ScheduledSessionLock :one
SELECT * FROM scheduled_sessions WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- name: ScheduledSessionSave :one
INSERT INTO scheduled_sessions (
    id, project_id, agent_id, name, description, schedule, timezone, enabled, session_prompt, timeout,
    inactivity_timeout, stop_on_run_finished, runner_type, labels, annotations, last_editor, last_run_at,
    next_run_at, created_at, updated_at, deleted_at, budget_usd, budget_period
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23
)
ON CONFLICT (id) DO UPDATE SET
    budget_usd = excluded.budget_usd, budget_period = excluded.budget_period,
    agent_id = excluded.agent_id, name = excluded.name, description = excluded.description, schedule = excluded.schedule,
    timezone = excluded.timezone, enabled = excluded.enabled, session_prompt = excluded.session_prompt,
    timeout = excluded.timeout, inactivity_timeout = excluded.inactivity_timeout,
    stop_on_run_finished = excluded.stop_on_run_finished, runner_type = excluded.runner_type, labels = excluded.labels,
    annotations = excluded.annotations, last_editor = excluded.last_editor, next_run_at = excluded.next_run_at,
    updated_at = now()
RETURNING *;

-- ScheduledSessionDelete deletes one schedule, or all of an agent's, or all of a project's.
-- name: ScheduledSessionDelete :exec
UPDATE scheduled_sessions SET deleted_at = now()
WHERE (id = @id OR agent_id = sqlc.arg(agent_id)::text OR project_id = @project_id) AND deleted_at IS NULL;

-- name: ScheduledSessionsNext :many
SELECT id, project_id, agent_id, next_run_at FROM scheduled_sessions
WHERE next_run_at IS NOT NULL AND deleted_at IS NULL ORDER BY next_run_at LIMIT $1;

-- ScheduledSessionAdvance is no edit, so it leaves updated_at alone.
-- name: ScheduledSessionAdvance :exec
UPDATE scheduled_sessions SET next_run_at = @next_run_at WHERE id = @id;

-- name: ScheduledSessionRan :exec
UPDATE scheduled_sessions SET last_run_at = now() WHERE id = $1;

-- name: ScheduleRunCreate :execrows
INSERT INTO schedule_runs (id, scheduled_session_id, due_at, manual, outcome, reason, session_id) VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT DO NOTHING;
