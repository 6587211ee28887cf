-- name: SessionGet :one
SELECT * FROM sessions WHERE id = $1 AND deleted_at IS NULL;

-- SessionsByID includes deleted ones. The array is in a subquery, or PostgreSQL would plan anew for every length.
-- name: SessionsByID :many
SELECT * FROM sessions WHERE id = ANY((SELECT @ids::text[])::text[]);

-- SessionHead is what authorizing and streaming need, without the columns that may be large.
-- name: SessionHead :one
SELECT id, project_id, agent_id, created_by_user_id, phase, runner_id, runner_url, last_seq, settled_seq, hops, waiting_for
FROM sessions WHERE id = $1 AND deleted_at IS NULL;

-- name: SessionLock :one
SELECT * FROM sessions WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- name: SessionSave :one
INSERT INTO sessions (
    id, project_id, agent_id, name, prompt, created_by_user_id, assigned_user_id, parent_session_id, repo_url,
    repos, workflow_id, llm_model, llm_temperature, llm_max_tokens, timeout, bot_account_name,
    resource_overrides, environment_variables, labels, annotations, phase, phase_changed_at, conditions,
    start_time, completion_time, sdk_session_id, sdk_restart_count, reconciled_repos, reconciled_workflow,
    kube_cr_uid, kube_namespace, runner_id, runner_url, last_seq, delivered_seq, settled_seq, created_at,
    updated_at, deleted_at, inactivity_timeout, stop_on_run_finished, trust_repository, active_since,
    idle_since, last_run_at, last_user_seq, asleep, crash_count, mcp_servers, started_by_session_id,
    reports_back, awaited_peers, hops, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    scheduled_session_id, budget_usd, cost_usd, payers, waiting_for
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23,
    $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34, $35, $36, $37, $38, $39, $40, $41, $42, $43, $44,
    $45, $46, $47, $48, $49, $50, $51, $52, $53, $54, $55, $56, $57, $58, $59, $60, $61, $62
)
ON CONFLICT (id) DO UPDATE SET
    budget_usd = excluded.budget_usd, waiting_for = excluded.waiting_for,
    reports_back = excluded.reports_back, awaited_peers = excluded.awaited_peers,
    inactivity_timeout = excluded.inactivity_timeout, stop_on_run_finished = excluded.stop_on_run_finished,
    trust_repository = excluded.trust_repository, active_since = excluded.active_since,
    idle_since = excluded.idle_since, asleep = excluded.asleep, crash_count = excluded.crash_count,
    name = excluded.name, prompt = excluded.prompt, assigned_user_id = excluded.assigned_user_id,
    parent_session_id = excluded.parent_session_id, repo_url = excluded.repo_url, repos = excluded.repos,
    workflow_id = excluded.workflow_id, llm_model = excluded.llm_model,
    llm_temperature = excluded.llm_temperature, llm_max_tokens = excluded.llm_max_tokens,
    timeout = excluded.timeout, bot_account_name = excluded.bot_account_name,
    resource_overrides = excluded.resource_overrides,
    environment_variables = excluded.environment_variables, labels = excluded.labels,
    annotations = excluded.annotations, phase = excluded.phase,
    phase_changed_at = excluded.phase_changed_at, conditions = excluded.conditions,
    start_time = excluded.start_time, completion_time = excluded.completion_time,
    sdk_session_id = excluded.sdk_session_id, sdk_restart_count = excluded.sdk_restart_count,
    reconciled_repos = excluded.reconciled_repos, reconciled_workflow = excluded.reconciled_workflow,
    kube_cr_uid = excluded.kube_cr_uid, kube_namespace = excluded.kube_namespace,
    runner_id = excluded.runner_id, runner_url = excluded.runner_url, settled_seq = excluded.settled_seq,
    updated_at = now()
RETURNING *;

-- SessionAdvance believes that the agent is idle only if it has answered every message that is stored.
-- name: SessionAdvance :exec
UPDATE sessions SET
    delivered_seq = least(last_seq, greatest(delivered_seq, sqlc.arg(delivered_seq)::bigint, sqlc.arg(settled_seq)::bigint)),
    settled_seq = least(last_seq, greatest(settled_seq, sqlc.arg(settled_seq)::bigint)),
    last_run_at = CASE WHEN sqlc.arg(settled_seq)::bigint > settled_seq THEN now() ELSE last_run_at END,
    crash_count = CASE WHEN sqlc.arg(settled_seq)::bigint > settled_seq THEN 0 ELSE crash_count END,
    idle_since = CASE
        WHEN sqlc.arg(activity)::text = '' THEN idle_since
        WHEN @activity = 'idle' AND greatest(settled_seq, sqlc.arg(settled_seq)::bigint) >= last_user_seq THEN coalesce(idle_since, now())
    END,
    sdk_session_id = coalesce(nullif(sqlc.arg(sdk_session_id)::text, ''), sdk_session_id)
WHERE id = @id;

-- SessionDelete deletes one session, or all of an agent's, or all of a project's.
-- name: SessionDelete :many
UPDATE sessions SET deleted_at = now()
WHERE (id = @id OR agent_id = sqlc.arg(agent_id)::text OR project_id = @project_id) AND deleted_at IS NULL
RETURNING id, agent_id, started_by_session_id, reports_back, created_by_user_id, hops;

-- name: SessionDeletedAt :one
SELECT deleted_at FROM sessions WHERE id = $1 AND deleted_at IS NOT NULL;

-- SessionNewestOfAgent returns an agent's newest session, or the newest that the starter, a session or an agent, began.
-- name: SessionNewestOfAgent :one
SELECT s.* FROM sessions s LEFT JOIN sessions starter ON starter.id = s.started_by_session_id
WHERE s.agent_id = sqlc.arg(agent_id)::text AND s.deleted_at IS NULL AND sqlc.arg(starter)::text IN ('', starter.id, starter.agent_id)
ORDER BY s.created_at DESC LIMIT 1;

-- name: SessionAwaitPeer :exec
UPDATE sessions SET awaited_peers = awaited_peers + 1 WHERE id = $1;
