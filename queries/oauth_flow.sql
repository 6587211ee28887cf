-- name: OAuthFlowCreate :exec
WITH expired AS (DELETE FROM oauth_flows WHERE expires_at < now())
INSERT INTO oauth_flows (state_hash, user_id, session_id, provider, verifier, expires_at) VALUES ($1, $2, $3, $4, $5, $6);

-- OAuthFlowTake returns a flow only once.
-- name: OAuthFlowTake :one
DELETE FROM oauth_flows WHERE state_hash = $1 AND expires_at > now() RETURNING *;
