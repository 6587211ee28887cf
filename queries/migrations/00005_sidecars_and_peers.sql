-- +goose Up

ALTER TABLE projects ADD mcp_servers jsonb;
ALTER TABLE agents ADD wake_on_inbox boolean NOT NULL DEFAULT false;

ALTER TABLE sessions
    ADD mcp_servers           jsonb,
    ADD started_by_session_id text REFERENCES sessions,
    ADD reports_back          boolean NOT NULL DEFAULT false, -- that session is still to hear of its end
    ADD awaited_peers         integer NOT NULL DEFAULT 0,
    ADD hops                  integer NOT NULL DEFAULT 0, -- agents between a person and its newest message
    ADD input_tokens          bigint NOT NULL DEFAULT 0,
    ADD output_tokens         bigint NOT NULL DEFAULT 0,
    ADD cache_read_tokens     bigint NOT NULL DEFAULT 0,
    ADD cache_write_tokens    bigint NOT NULL DEFAULT 0;

ALTER TABLE inbox_messages
    ADD from_session_id text REFERENCES sessions,
    ADD hops            integer NOT NULL DEFAULT 0,
    ADD held            text NOT NULL DEFAULT '', -- why it waits for a person
    ADD drained_seq     bigint NOT NULL DEFAULT 1; -- the message of drained_by that holds it

CREATE TABLE model_calls (
    session_id              text NOT NULL REFERENCES sessions,
    key                     text NOT NULL,
    model                   text NOT NULL,
    input_tokens            bigint NOT NULL,
    output_tokens           bigint NOT NULL,
    cache_read_tokens       bigint NOT NULL,
    cache_write_tokens      bigint NOT NULL,
    long_cache_write_tokens bigint NOT NULL, -- those of them that are kept for an hour
    web_searches            bigint NOT NULL,
    created_at              timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (session_id, key)
);

-- If set, sealed_token holds an OAuth grant as JSON, and the server renews its access token.
ALTER TABLE credentials ADD oauth boolean NOT NULL DEFAULT false;

CREATE TABLE oauth_flows (
    state_hash bytea PRIMARY KEY,
    user_id    text NOT NULL,
    session_id text NOT NULL REFERENCES sessions,
    provider   text NOT NULL,
    verifier   text NOT NULL,
    expires_at timestamptz NOT NULL
);
