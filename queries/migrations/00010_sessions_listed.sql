-- +goose Up

-- It gives a project's page in order, also while the table has no statistics.
CREATE INDEX sessions_listed ON sessions (project_id, created_at DESC, id) WHERE deleted_at IS NULL;
