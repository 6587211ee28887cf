-- name: CapsOf :many
SELECT * FROM caps WHERE payer = ANY(sqlc.arg(payers)::text[]) ORDER BY kind, name;

-- name: SessionPayers :one
SELECT payers FROM sessions WHERE id = $1;

-- SpendAdd takes its rows in one order, so that concurrent calls cannot deadlock.
-- name: SpendAdd :exec
INSERT INTO spend (payer, day, cost_usd)
SELECT payer, (now() AT TIME ZONE 'UTC')::date, sqlc.arg(cost_usd)::double precision FROM unnest(sqlc.arg(payers)::text[]) AS payer ORDER BY payer
ON CONFLICT (payer, day) DO UPDATE SET cost_usd = spend.cost_usd + excluded.cost_usd;
