-- name: RoleBindingGet :one
SELECT * FROM role_bindings WHERE id = $1 AND deleted_at IS NULL;

-- name: RoleBindingSave :one
INSERT INTO role_bindings (
    id, role_id, role_name, scope, user_id, project_id, agent_id, session_id, credential_id, at_project_id,
    at_agent_id, created_at, updated_at, deleted_at
) VALUES (
    $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14
)
ON CONFLICT (id) DO UPDATE SET
    role_id = excluded.role_id, role_name = excluded.role_name, scope = excluded.scope,
    user_id = excluded.user_id, project_id = excluded.project_id, agent_id = excluded.agent_id,
    session_id = excluded.session_id, credential_id = excluded.credential_id,
    at_project_id = excluded.at_project_id, at_agent_id = excluded.at_agent_id, updated_at = now()
RETURNING *;

-- RoleBindingGrant gives a built-in role, unless the user has it there.
-- name: RoleBindingGrant :execrows
INSERT INTO role_bindings (id, role_id, role_name, scope, user_id, project_id, at_project_id, credential_id)
SELECT @id, roles.id, roles.name, @scope, @user_id, sqlc.narg(project_id), sqlc.narg(project_id), sqlc.narg(credential_id)
FROM roles WHERE name = @role AND roles.deleted_at IS NULL
ON CONFLICT DO NOTHING;

-- name: RoleBindingRenameRole :exec
UPDATE role_bindings SET role_name = $2 WHERE role_id = $1 AND role_name <> $2;

-- RoleBindingsOf returns all that gives a user a role: bindings, groups and assigned sessions.
-- With no groups given it takes those of the last sign-in, until they expire.
-- name: RoleBindingsOf :many
SELECT b.id, ''::text AS group_name, b.role_name, r.permissions, b.scope,
    coalesce(b.at_project_id, '')::text AS project_id, coalesce(b.at_agent_id, '')::text AS agent_id,
    coalesce(b.session_id, '')::text AS session_id, coalesce(b.credential_id, '')::text AS credential_id
FROM role_bindings b JOIN roles r ON r.id = b.role_id
WHERE b.user_id = sqlc.arg(username)::text AND b.deleted_at IS NULL
UNION ALL
SELECT '', g.group_name, r.name, r.permissions, 'project', g.project_id, '', '', ''
FROM group_bindings g JOIN roles r ON r.id = g.role_id
WHERE g.group_name = ANY(coalesce(sqlc.narg(groups)::text[], (
    SELECT u.groups FROM users u WHERE u.username = @username AND u.deleted_at IS NULL AND u.groups_expire_at > now()
)))
UNION ALL
SELECT '', '', '', '{}', 'session', s.project_id, coalesce(s.agent_id, ''), s.id, ''
FROM sessions s WHERE s.assigned_user_id = @username AND s.assigned_user_id <> '' AND s.deleted_at IS NULL
    -- Or a creator could keep its session, and that one's credentials, after losing its role.
    AND s.assigned_user_id <> s.created_by_user_id;

-- RoleBindingDelete deletes one binding, or all of a user's.
-- name: RoleBindingDelete :many
UPDATE role_bindings SET deleted_at = now() WHERE (id = @id OR user_id = sqlc.arg(username)::text) AND deleted_at IS NULL
RETURNING *;

-- RoleBindingDeleteOn deletes the bindings on objects that were deleted.
-- name: RoleBindingDeleteOn :exec
UPDATE role_bindings SET deleted_at = now()
WHERE deleted_at IS NULL AND (
    project_id = sqlc.arg(project_id)::text OR credential_id = sqlc.arg(credential_id)::text
    OR agent_id = ANY(sqlc.arg(agent_ids)::text[]) OR session_id = ANY(sqlc.arg(session_ids)::text[])
);

-- name: RoleBindingAnyHolder :one
SELECT EXISTS (
    SELECT 1 FROM role_bindings
    WHERE role_id = @role_id AND scope = @scope AND user_id IS NOT NULL AND deleted_at IS NULL
        AND (scope = 'global' OR project_id = sqlc.narg(project_id) OR credential_id = sqlc.narg(credential_id))
);

-- name: AccessChange :exec
UPDATE access_version SET version = version + 1;

-- name: AccessVersion :one
SELECT version FROM access_version;

-- name: RightsStamp :one
SELECT stamp FROM rights_stamp;
