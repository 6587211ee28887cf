-- name: CredentialFind :one
SELECT * FROM credentials WHERE (id = @key OR name = @key) AND deleted_at IS NULL ORDER BY id = @key DESC LIMIT 1;

-- name: CredentialLock :one
SELECT * FROM credentials WHERE id = $1 AND deleted_at IS NULL FOR NO KEY UPDATE;

-- name: CredentialSave :one
INSERT INTO credentials (
    id, name, description, provider, sealed_token, url, email, labels, annotations, created_at, updated_at,
    deleted_at, oauth
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13
)
ON CONFLICT (id) DO UPDATE SET
    oauth = excluded.oauth,
    name = excluded.name, description = excluded.description, sealed_token = excluded.sealed_token,
    url = excluded.url, email = excluded.email, labels = excluded.labels, annotations = excluded.annotations,
    updated_at = now()
RETURNING *;

-- name: CredentialDelete :exec
UPDATE credentials SET deleted_at = now(), sealed_token = '' WHERE id = $1;

-- CredentialsResolve returns, for each provider, the credential that is bound nearest to a session.
-- name: CredentialsResolve :many
SELECT DISTINCT ON (c.provider) c.id, c.name, c.provider, c.oauth,
    CASE WHEN b.session_id IS NOT NULL THEN 'session' WHEN b.agent_id IS NOT NULL THEN 'agent'
        WHEN b.project_id IS NOT NULL THEN 'project' ELSE 'global' END::text AS bound_to
FROM role_bindings b JOIN credentials c ON c.id = b.credential_id
WHERE b.user_id IS NULL AND b.deleted_at IS NULL
    AND (b.project_id IS NULL OR b.project_id = sqlc.arg(project_id)::text)
    AND (b.agent_id IS NULL OR b.agent_id = sqlc.arg(agent_id)::text)
    AND (b.session_id IS NULL OR b.session_id = sqlc.arg(session_id)::text)
ORDER BY c.provider, b.session_id IS NULL, b.agent_id IS NULL, b.project_id IS NULL, b.created_at;

-- CredentialRival finds a binding that puts another credential of the same provider in the same place.
-- name: CredentialRival :one
SELECT rival.id FROM role_bindings b
JOIN credentials c ON c.id = b.credential_id
JOIN role_bindings rival ON rival.id <> b.id AND rival.user_id IS NULL AND rival.deleted_at IS NULL
    AND (rival.project_id, rival.agent_id, rival.session_id) IS NOT DISTINCT FROM (b.project_id, b.agent_id, b.session_id)
JOIN credentials other ON other.id = rival.credential_id AND other.provider = c.provider
WHERE b.id = $1 LIMIT 1;

-- name: CredentialsBoundIn :many
SELECT DISTINCT credential_id::text FROM role_bindings
WHERE project_id = sqlc.arg(project_id)::text AND user_id IS NULL AND deleted_at IS NULL;

-- CredentialSamples returns a credential for each key that is in use.
-- name: CredentialSamples :many
SELECT DISTINCT ON (substring(sealed_token FROM '^enc:v[0-9]+:')) id, name, sealed_token
FROM credentials WHERE sealed_token <> '';

-- name: CredentialIDs :many
SELECT id FROM credentials WHERE sealed_token <> '' ORDER BY id;

-- name: CredentialReseal :exec
UPDATE credentials SET sealed_token = $2 WHERE id = $1;
