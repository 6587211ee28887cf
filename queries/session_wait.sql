-- QueueLock makes the starts in a project take turns.
-- name: QueueLock :exec
SELECT pg_advisory_xact_lock(hashtextextended('queue ' || sqlc.arg(project_id)::text, 0));

-- QueueAhead counts the other sessions that have a place, or have waited longer for one.
-- One that only waits for its peers leaves its place to them.
-- name: QueueAhead :one
SELECT count(*)::int FROM sessions
WHERE project_id = @project_id AND id <> @id AND deleted_at IS NULL AND phase IN ('Pending', 'Creating', 'Running', 'Stopping') AND (
    waiting_for = '' AND NOT (awaited_peers > 0 AND idle_since IS NOT NULL)
    OR waiting_for = 'queue' AND (phase_changed_at, id) < (sqlc.arg(since)::timestamptz, sqlc.arg(id)::text)
);

-- SessionsMayGoOn finds waiting sessions whose wait may be over. Of each queue it takes only the head.
-- name: SessionsMayGoOn :many
SELECT id, project_id, agent_id FROM (
    SELECT s.id, s.project_id, s.agent_id, s.phase_changed_at FROM sessions s
    WHERE s.waiting_for <> '' AND s.deleted_at IS NULL AND (
        s.waiting_for = 'approval' AND NOT EXISTS (SELECT FROM approvals a WHERE a.session_id = s.id AND a.status = 'pending')
        OR s.waiting_for = 'budget' AND (
            sqlc.arg(all_budgets)::boolean OR NOT EXISTS (SELECT FROM caps c WHERE c.payer = ANY(s.payers) AND c.spent_usd >= c.budget_usd)
        )
    )
    UNION ALL (
        SELECT DISTINCT ON (q.project_id) q.id, q.project_id, q.agent_id, q.phase_changed_at FROM sessions q
        WHERE q.waiting_for = 'queue' AND q.deleted_at IS NULL ORDER BY q.project_id, q.phase_changed_at, q.id
    )
) waiting ORDER BY phase_changed_at, id;
