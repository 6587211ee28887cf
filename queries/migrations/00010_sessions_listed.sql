-- +goose Up

-- A list's total is counted from this alone, without reading a row.
CREATE INDEX sessions_listed ON sessions (project_id, created_at DESC, id) WHERE deleted_at IS NULL;
