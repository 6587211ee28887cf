-- name: ApprovalGet :one
SELECT * FROM approvals WHERE id = $1 AND deleted_at IS NULL;

-- name: ApprovalCreate :one
INSERT INTO approvals (id, project_id, agent_id, session_id, tool_name, tool_input, call_hash, call_key, runner_id, reply_to, reason, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)
RETURNING *;

-- ApprovalForCall finds the request's own approval or else, for a call that is made again, one that is still open.
-- name: ApprovalForCall :one
SELECT * FROM approvals
WHERE session_id = @session_id AND call_hash = @call_hash
    AND (call_key = @call_key OR NOT closed AND (status <> 'pending' OR runner_id <> @runner_id))
ORDER BY call_key = @call_key DESC, created_at LIMIT 1;

-- name: ApprovalTake :exec
UPDATE approvals SET call_key = @call_key, closed = status <> 'pending' WHERE id = @id;

-- name: ApprovalDecide :one
UPDATE approvals SET status = @status, message = @message, answers = @answers, decided_by = @decided_by, decided_at = now(), updated_at = now()
WHERE id = @id
RETURNING *;

-- name: ApprovalsPending :many
SELECT * FROM approvals WHERE session_id = $1 AND status = 'pending' ORDER BY created_at;

-- name: ApprovalsAreOpen :one
SELECT EXISTS (SELECT FROM approvals WHERE session_id = $1 AND NOT closed);

-- ApprovalsClose withdraws a session's open questions, and ends what its unused approvals allow.
-- name: ApprovalsClose :exec
UPDATE approvals SET closed = true, updated_at = now(), status = CASE WHEN status = 'pending' THEN 'withdrawn' ELSE status END
WHERE session_id = $1 AND NOT closed;

-- name: ApprovalsDeleteOf :exec
UPDATE approvals SET deleted_at = now(), closed = true, status = CASE WHEN status = 'pending' THEN 'withdrawn' ELSE status END
WHERE session_id = ANY(sqlc.arg(session_ids)::text[]);

-- ApprovalsOverdue finds the sessions with an approval that has expired, or for which a runner has waited long enough.
-- name: ApprovalsOverdue :many
SELECT DISTINCT s.id, s.project_id, s.agent_id FROM approvals a JOIN sessions s ON s.id = a.session_id
WHERE a.status = 'pending' AND (a.expires_at <= now() OR s.phase = 'Running' AND a.created_at <= sqlc.arg(asked_before)::timestamptz);

-- ApprovalPolicies returns a session and then its starters, each with its policies and what they may know of it.
-- name: ApprovalPolicies :many
SELECT s.id, s.name, s.labels, s.created_by_user_id, s.llm_model, s.scheduled_session_id, s.started_by_session_id, s.cost_usd,
    coalesce(a.name, '')::text AS agent_name, coalesce(a.labels, '{}')::jsonb AS agent_labels,
    coalesce(a.approval_policy, '')::text AS agent_policy, p.approval_policy AS project_policy, p.approval_timeout
FROM sessions own JOIN sessions s ON s.id = ANY(own.payers) JOIN projects p ON p.id = s.project_id LEFT JOIN agents a ON a.id = s.agent_id
WHERE own.id = $1
ORDER BY s.id <> own.id, s.created_at DESC;
