-- +goose Up

CREATE TABLE sign_in_links (
    hash       bytea PRIMARY KEY,
    user_id    text NOT NULL,
    expires_at timestamptz NOT NULL
);
