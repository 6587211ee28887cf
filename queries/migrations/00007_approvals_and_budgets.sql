-- +goose Up

ALTER TABLE projects
    ADD payer                   text NOT NULL DEFAULT gen_random_uuid(), -- stands for it in spend, since a name can be used again
    ADD budget_usd              double precision,
    ADD budget_period           text NOT NULL DEFAULT '',
    ADD max_concurrent_sessions integer NOT NULL DEFAULT 0,
    ADD approval_policy         text NOT NULL DEFAULT '',
    ADD approval_timeout        integer NOT NULL DEFAULT 0,
    ADD webhook_credential_id   text REFERENCES credentials;

ALTER TABLE agents
    ADD budget_usd      double precision,
    ADD budget_period   text NOT NULL DEFAULT '',
    ADD approval_policy text NOT NULL DEFAULT '';

ALTER TABLE scheduled_sessions
    ADD budget_usd    double precision,
    ADD budget_period text NOT NULL DEFAULT '';

ALTER TABLE sessions
    ADD budget_usd  double precision,
    ADD cost_usd    double precision NOT NULL DEFAULT 0,
    -- Whose budgets and policies it is under: its own, its project's, agent's and schedule's, and all of its starter's.
    ADD payers      text[] NOT NULL DEFAULT '{}',
    ADD waiting_for text NOT NULL DEFAULT '';
UPDATE sessions s SET payers = array_remove(ARRAY[s.id, p.payer, s.agent_id, s.scheduled_session_id], NULL)
FROM projects p WHERE p.id = s.project_id;
CREATE INDEX sessions_waiting ON sessions (project_id, phase_changed_at) WHERE waiting_for <> '' AND deleted_at IS NULL;

ALTER TABLE model_calls ADD cost_usd double precision; -- NULL if its model had no price
CREATE INDEX model_calls_time ON model_calls (created_at);

CREATE TABLE spend (
    payer    text NOT NULL,
    day      date NOT NULL, -- in UTC
    cost_usd double precision NOT NULL,
    PRIMARY KEY (payer, day)
);

-- Every budget, with what has been spent of it in its present period. A deleted owner's still binds the peers that it started.
CREATE VIEW caps AS
SELECT payer, kind, name, (deleted_at IS NOT NULL)::boolean AS deleted, budget_usd::double precision AS budget_usd, period, since::date AS since,
    -- Rounded, or ten calls of ten cents would fall short of a dollar.
    (SELECT round(coalesce(sum(cost_usd), 0)::numeric, 9) FROM spend WHERE spend.payer = owners.payer AND day >= since)::double precision AS spent_usd
FROM (
    SELECT payer, 'project'::text AS kind, id AS name, budget_usd, coalesce(nullif(budget_period, ''), 'month')::text AS period, deleted_at FROM projects
    UNION ALL SELECT id, 'agent', name, budget_usd, coalesce(nullif(budget_period, ''), 'month'), deleted_at FROM agents
    UNION ALL SELECT id, 'scheduled-session', name, budget_usd, coalesce(nullif(budget_period, ''), 'month'), deleted_at FROM scheduled_sessions
    UNION ALL SELECT id, 'session', id, budget_usd, '', deleted_at FROM sessions
) owners, LATERAL (
    SELECT CASE WHEN period = '' THEN '2000-01-01' ELSE date_trunc(period, now() AT TIME ZONE 'UTC') END AS since
) start
WHERE budget_usd IS NOT NULL;
CREATE UNIQUE INDEX projects_payer ON projects (payer);

CREATE TABLE approvals (
    id         text PRIMARY KEY,
    project_id text NOT NULL REFERENCES projects ON UPDATE CASCADE,
    agent_id   text REFERENCES agents,
    session_id text NOT NULL REFERENCES sessions,
    tool_name  text NOT NULL,
    tool_input text NOT NULL, -- JSON, which unlike jsonb may spell a NUL
    call_hash  bytea NOT NULL, -- tells the same call when it is made again
    call_key   text NOT NULL, -- of the request that waits for it, or that used it
    runner_id  text NOT NULL, -- under which it was first asked
    reply_to   bigint NOT NULL,
    reason     text NOT NULL,
    status     text NOT NULL DEFAULT 'pending',
    message    text NOT NULL DEFAULT '',
    answers    jsonb NOT NULL DEFAULT '{}',
    decided_by text NOT NULL DEFAULT '',
    decided_at timestamptz,
    closed     boolean NOT NULL DEFAULT false, -- it has had its effect, or can have none any more
    expires_at timestamptz NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    deleted_at timestamptz
);
CREATE INDEX approvals_session ON approvals (session_id, call_hash);
CREATE INDEX approvals_project ON approvals (project_id, created_at DESC);
CREATE INDEX approvals_pending ON approvals (expires_at) WHERE status = 'pending';

CREATE TABLE notifications (
    id              text PRIMARY KEY,
    project_id      text NOT NULL REFERENCES projects ON UPDATE CASCADE,
    event           text NOT NULL,
    text            text NOT NULL,
    object_id       text NOT NULL,
    once            text UNIQUE, -- keeps a threshold from being announced twice
    attempts        integer NOT NULL DEFAULT 0,
    last_error      text NOT NULL DEFAULT '',
    next_attempt_at timestamptz DEFAULT now(), -- NULL once it is delivered or given up
    delivered_at    timestamptz,
    created_at      timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX notifications_project ON notifications (project_id, created_at DESC);
CREATE INDEX notifications_due ON notifications (next_attempt_at) WHERE next_attempt_at IS NOT NULL;
