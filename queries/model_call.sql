-- ModelCallCreate adds a call to its session's totals, and returns the session's payers. It returns no row for a call that was reported before.
-- name: ModelCallCreate :one
WITH new AS (
    INSERT INTO model_calls (
        session_id, key, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, long_cache_write_tokens, web_searches, cost_usd
    ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    ON CONFLICT DO NOTHING
    RETURNING *
)
UPDATE sessions s SET
    input_tokens = s.input_tokens + new.input_tokens, output_tokens = s.output_tokens + new.output_tokens,
    cache_read_tokens = s.cache_read_tokens + new.cache_read_tokens, cache_write_tokens = s.cache_write_tokens + new.cache_write_tokens,
    cost_usd = s.cost_usd + coalesce(new.cost_usd, 0)
FROM new WHERE s.id = new.session_id
RETURNING s.payers;
