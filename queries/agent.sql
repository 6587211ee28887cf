-- name: AgentGet :one
SELECT * FROM agents WHERE id = $1 AND deleted_at IS NULL;

-- name: AgentActiveSession :one
SELECT s.* FROM agents a JOIN sessions s ON s.id = a.current_session_id WHERE a.id = $1;

-- AgentFind prefers an id to a name that looks like one. Only a name needs the project.
-- name: AgentFind :one
SELECT id, name, project_id FROM agents
WHERE (id = @id_or_name AND sqlc.arg(project_id)::text IN ('', project_id) OR name = @id_or_name AND project_id = @project_id)
    AND deleted_at IS NULL
ORDER BY id = @id_or_name DESC LIMIT 1;

-- name: AgentLock :one
SELECT * FROM agents WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- name: AgentSave :one
INSERT INTO agents (
    id, project_id, name, display_name, description, prompt, parent_agent_id, owner_user_id, repo_url,
    workflow_id, llm_model, llm_temperature, llm_max_tokens, bot_account_name, resource_overrides,
    environment_variables, current_session_id, labels, annotations, created_at, updated_at, deleted_at,
    inactivity_timeout, stop_on_run_finished, trust_repository, wake_on_inbox, budget_usd, budget_period,
    approval_policy
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23,
    $24, $25, $26, $27, $28, $29
)
ON CONFLICT (id) DO UPDATE SET
    budget_usd = excluded.budget_usd, budget_period = excluded.budget_period,
    approval_policy = excluded.approval_policy,
    wake_on_inbox = excluded.wake_on_inbox,
    inactivity_timeout = excluded.inactivity_timeout, stop_on_run_finished = excluded.stop_on_run_finished,
    trust_repository = excluded.trust_repository,
    name = excluded.name, display_name = excluded.display_name, description = excluded.description,
    prompt = excluded.prompt, parent_agent_id = excluded.parent_agent_id, repo_url = excluded.repo_url,
    workflow_id = excluded.workflow_id, llm_model = excluded.llm_model,
    llm_temperature = excluded.llm_temperature, llm_max_tokens = excluded.llm_max_tokens,
    bot_account_name = excluded.bot_account_name, resource_overrides = excluded.resource_overrides,
    environment_variables = excluded.environment_variables, labels = excluded.labels,
    annotations = excluded.annotations, updated_at = now()
RETURNING *;

-- name: AgentSetCurrentSession :exec
UPDATE agents SET current_session_id = @session_id WHERE id = @id;

-- name: AgentClearCurrentSession :exec
UPDATE agents SET current_session_id = NULL WHERE id = @id AND current_session_id = @session_id;

-- AgentRoster lists an agent's peers, each with the phase of its newest session.
-- name: AgentRoster :many
SELECT a.name, left(a.description, 200)::text AS description, coalesce((
    SELECT s.phase FROM sessions s WHERE s.agent_id = a.id AND s.deleted_at IS NULL
    ORDER BY s.id = a.current_session_id DESC NULLS LAST, s.created_at DESC LIMIT 1
), '')::text AS phase
FROM agents a
WHERE a.project_id = @project_id AND a.id <> @id AND a.deleted_at IS NULL
ORDER BY a.name LIMIT @max_peers;

-- AgentDelete deletes one agent, or all of a project's.
-- name: AgentDelete :many
UPDATE agents SET deleted_at = now(), current_session_id = NULL
WHERE (id = @id OR project_id = @project_id) AND deleted_at IS NULL
RETURNING id;

-- name: AgentOrphanChildren :exec
UPDATE agents SET parent_agent_id = NULL WHERE project_id = @project_id AND parent_agent_id = @parent_id;

-- name: AgentHome :many
SELECT a.id, a.name, left(split_part(a.description, E'\n', 1), 200)::text AS summary,
    coalesce(s.id, '')::text AS session_id, coalesce(s.phase, '')::text AS phase,
    coalesce(s.waiting_for, '')::text AS waiting_for, coalesce(s.phase = 'Running' AND s.idle_since IS NULL, false)::boolean AS working,
    s.phase_changed_at, m.created_at AS last_message_at,
    (SELECT count(*) FROM inbox_messages i WHERE i.agent_id = a.id AND NOT i.read AND i.deleted_at IS NULL)::int AS unread,
    (SELECT coalesce(sum(cost_usd), 0) FROM spend WHERE payer = a.id AND day = (now() AT TIME ZONE 'UTC')::date)::double precision AS cost_today_usd
FROM agents a
LEFT JOIN sessions s ON s.id = coalesce(a.current_session_id, (
    SELECT n.id FROM sessions n WHERE n.agent_id = a.id AND n.deleted_at IS NULL ORDER BY n.created_at DESC LIMIT 1
))
LEFT JOIN session_messages m ON m.session_id = s.id AND m.seq = s.last_seq
WHERE a.project_id = $1 AND a.deleted_at IS NULL
ORDER BY a.name;

-- AgentName knows deleted agents too.
-- name: AgentName :one
SELECT name FROM agents WHERE id = $1;
