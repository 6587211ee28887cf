-- name: SignInLinkCreate :exec
WITH expired AS (DELETE FROM sign_in_links WHERE expires_at < now())
INSERT INTO sign_in_links (hash, user_id, expires_at) VALUES ($1, $2, $3);

-- SignInLinkTake returns a link's user only once.
-- name: SignInLinkTake :one
DELETE FROM sign_in_links WHERE hash = $1 AND expires_at > now() RETURNING user_id;

-- name: SignInLinksDelete :exec
DELETE FROM sign_in_links WHERE user_id = $1;

-- SignInsSweep keeps the tokens of past sign-ins out of a user's list.
-- name: SignInsSweep :exec
UPDATE api_tokens SET deleted_at = now()
WHERE user_id = @user_id AND starts_with(name, sqlc.arg(prefix)::text) AND expires_at < now() AND deleted_at IS NULL;
