-- +goose Up

CREATE TABLE scheduled_sessions (
    id                   text PRIMARY KEY,
    project_id           text NOT NULL REFERENCES projects ON UPDATE CASCADE,
    agent_id             text REFERENCES agents,
    name                 text NOT NULL,
    description          text NOT NULL,
    schedule             text NOT NULL,
    timezone             text NOT NULL,
    enabled              boolean NOT NULL,
    session_prompt       text NOT NULL,
    timeout              integer NOT NULL,
    inactivity_timeout   integer NOT NULL,
    stop_on_run_finished boolean NOT NULL,
    runner_type          text NOT NULL,
    labels               jsonb NOT NULL,
    annotations          jsonb NOT NULL,
    last_editor          text NOT NULL,
    last_run_at          timestamptz,
    next_run_at          timestamptz, -- NULL while it is suspended
    created_at           timestamptz NOT NULL DEFAULT now(),
    updated_at           timestamptz NOT NULL DEFAULT now(),
    deleted_at           timestamptz
);
CREATE UNIQUE INDEX scheduled_sessions_name ON scheduled_sessions (project_id, name) WHERE deleted_at IS NULL;
CREATE INDEX scheduled_sessions_project ON scheduled_sessions (project_id);
CREATE INDEX scheduled_sessions_agent ON scheduled_sessions (agent_id);
CREATE INDEX scheduled_sessions_labels ON scheduled_sessions USING gin (labels);
CREATE INDEX scheduled_sessions_due ON scheduled_sessions (next_run_at) WHERE deleted_at IS NULL;

CREATE TABLE schedule_runs (
    id                   text PRIMARY KEY,
    scheduled_session_id text NOT NULL REFERENCES scheduled_sessions,
    due_at               timestamptz NOT NULL,
    manual               boolean NOT NULL,
    outcome              text NOT NULL,
    reason               text NOT NULL,
    session_id           text REFERENCES sessions,
    created_at           timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE UNIQUE INDEX schedule_runs_once ON schedule_runs (scheduled_session_id, due_at, manual);

ALTER TABLE sessions ADD scheduled_session_id text REFERENCES scheduled_sessions;
CREATE INDEX sessions_schedule ON sessions (scheduled_session_id, created_at DESC) WHERE scheduled_session_id IS NOT NULL;

CREATE TABLE applications (
    id                      text PRIMARY KEY,
    name                    text NOT NULL,
    source_repo_url         text NOT NULL,
    source_target_revision  text NOT NULL,
    source_path             text NOT NULL,
    source_credential_id    text REFERENCES credentials,
    source_known_hosts      text NOT NULL,
    destination_ambient_url text NOT NULL,
    destination_project     text NOT NULL,
    credential_id           text REFERENCES credentials,
    -- The local project whose owners may see it. It follows a deleted project's new id.
    at_project_id           text REFERENCES projects ON UPDATE CASCADE,
    auto_sync               boolean NOT NULL,
    auto_prune              boolean NOT NULL,
    self_heal               boolean NOT NULL,
    sync_options            text NOT NULL,
    retry_limit             integer NOT NULL,
    labels                  jsonb NOT NULL,
    annotations             jsonb NOT NULL,
    last_editor             text NOT NULL,
    generation              integer NOT NULL DEFAULT 1, -- counts the edits

    due_at                  timestamptz NOT NULL DEFAULT now(), -- of the next refresh
    lease                   text NOT NULL DEFAULT '',           -- names the one worker that may act for it
    leased_until            timestamptz NOT NULL DEFAULT 'epoch',
    followed_revision       text NOT NULL DEFAULT '', -- the commit of its own revision that a sync last applied
    followed_generation     integer NOT NULL DEFAULT 0,

    sync_status             text NOT NULL,
    health_status           text NOT NULL,
    sync_revision           text NOT NULL,
    operation_phase         text NOT NULL,
    operation_message       text NOT NULL,
    resource_status         jsonb,
    conditions              jsonb NOT NULL,
    last_synced_at          timestamptz,
    refreshed_at            timestamptz,

    created_at              timestamptz NOT NULL DEFAULT now(),
    updated_at              timestamptz NOT NULL DEFAULT now(),
    deleted_at              timestamptz
);
CREATE UNIQUE INDEX applications_name ON applications (name) WHERE deleted_at IS NULL;
CREATE INDEX applications_project ON applications (at_project_id);
CREATE INDEX applications_labels ON applications USING gin (labels);

CREATE TABLE application_syncs (
    id             text PRIMARY KEY,
    application_id text NOT NULL REFERENCES applications,
    trigger        text NOT NULL,
    actor          text NOT NULL, -- whose rights it has
    generation     integer NOT NULL, -- of the application that it was asked of
    pinned         text NOT NULL, -- the revision asked for, unless that is the application's
    revision       text NOT NULL, -- the commit that was fetched
    prune          boolean NOT NULL,
    prune_project  boolean NOT NULL,
    attempts       integer NOT NULL,
    phase          text NOT NULL,
    message        text NOT NULL,
    due_at         timestamptz NOT NULL DEFAULT now(), -- of its next attempt
    created_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at    timestamptz
);
CREATE INDEX application_syncs_application ON application_syncs (application_id, created_at DESC);
CREATE INDEX application_syncs_open ON application_syncs (application_id) WHERE finished_at IS NULL;

-- What each application manages. The key lets an object have one manager.
CREATE TABLE application_objects (
    server         text NOT NULL, -- empty for this one
    project        text NOT NULL,
    kind           text NOT NULL,
    name           text NOT NULL,
    application_id text NOT NULL REFERENCES applications,
    record         jsonb NOT NULL,
    PRIMARY KEY (server, project, kind, name)
);
CREATE INDEX application_objects_application ON application_objects (application_id);

-- The credentials that a sync created here, which are the only ones that a later sync owns.
CREATE TABLE application_credentials (
    application_id text NOT NULL REFERENCES applications,
    credential_id  text NOT NULL REFERENCES credentials,
    PRIMARY KEY (application_id, credential_id)
);
