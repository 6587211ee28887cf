-- +goose Up

-- One row, which names the last transaction that changed a user's rights or where a name leads.
-- A replica may remember those for as long as it stays the same.
CREATE TABLE rights_stamp (stamp bigint NOT NULL);
INSERT INTO rights_stamp VALUES (0);

-- +goose StatementBegin
CREATE FUNCTION restamp_rights() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE rights_stamp SET stamp = txid_current() WHERE stamp <> txid_current();
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- Deferred, the row's lock is the last that a transaction takes, and so causes no deadlock.
CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR UPDATE OR DELETE ON role_bindings
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR UPDATE OR DELETE ON group_bindings
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OR DELETE ON roles
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR UPDATE OR DELETE ON users
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OR DELETE ON api_tokens
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF id, deleted_at ON projects
    INITIALLY DEFERRED FOR EACH ROW WHEN ((OLD.id, OLD.deleted_at) IS DISTINCT FROM (NEW.id, NEW.deleted_at))
    EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF name, deleted_at ON agents
    INITIALLY DEFERRED FOR EACH ROW WHEN ((OLD.name, OLD.deleted_at) IS DISTINCT FROM (NEW.name, NEW.deleted_at))
    EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF assigned_user_id, deleted_at ON sessions
    INITIALLY DEFERRED FOR EACH ROW WHEN ((OLD.assigned_user_id, OLD.deleted_at) IS DISTINCT FROM (NEW.assigned_user_id, NEW.deleted_at))
    EXECUTE FUNCTION restamp_rights();
CREATE CONSTRAINT TRIGGER restamp_new AFTER INSERT ON sessions
    INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.assigned_user_id <> '') EXECUTE FUNCTION restamp_rights();
