-- +goose Up

-- A project's rows add up to the number of its sessions, so that a list's total need not count them.
-- Writers add rows and change none, so none waits for another.
CREATE TABLE session_tally (project_id text NOT NULL, total bigint NOT NULL);
CREATE INDEX session_tally_project ON session_tally (project_id);

-- +goose StatementBegin
CREATE FUNCTION tally_created() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- The new row takes the place of the project's others, which keeps them few.
    WITH folded AS (
        DELETE FROM session_tally WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM session_tally WHERE project_id = ANY(ARRAY(SELECT project_id FROM created)) FOR UPDATE SKIP LOCKED
        )) RETURNING project_id, total
    )
    INSERT INTO session_tally SELECT project_id, sum(total)
    FROM (TABLE folded UNION ALL SELECT project_id, 1 FROM created WHERE deleted_at IS NULL) parts GROUP BY project_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION tally_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO session_tally SELECT OLD.project_id, -1 WHERE OLD.deleted_at IS NULL
    UNION ALL SELECT NEW.project_id, 1 WHERE NEW.deleted_at IS NULL;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER tally_created AFTER INSERT ON sessions
    REFERENCING NEW TABLE AS created FOR EACH STATEMENT EXECUTE FUNCTION tally_created();
CREATE TRIGGER tally_changed AFTER UPDATE OF project_id, deleted_at ON sessions
    FOR EACH ROW WHEN ((OLD.project_id, OLD.deleted_at) IS DISTINCT FROM (NEW.project_id, NEW.deleted_at))
    EXECUTE FUNCTION tally_changed();
INSERT INTO session_tally SELECT project_id, count(*) FROM sessions WHERE deleted_at IS NULL GROUP BY project_id;

CREATE INDEX sessions_newest ON sessions (created_at DESC, id);
