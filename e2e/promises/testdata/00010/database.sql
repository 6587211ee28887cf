


SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;


CREATE FUNCTION public.restamp_rights() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE rights_stamp SET stamp = txid_current() WHERE stamp <> txid_current();
    RETURN NULL;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;


CREATE TABLE public.access_version (
    version bigint NOT NULL
);



CREATE TABLE public.agents (
    id text NOT NULL,
    project_id text NOT NULL,
    name text NOT NULL,
    display_name text NOT NULL,
    description text NOT NULL,
    prompt text NOT NULL,
    parent_agent_id text,
    owner_user_id text NOT NULL,
    repo_url text NOT NULL,
    workflow_id text NOT NULL,
    llm_model text NOT NULL,
    llm_temperature double precision,
    llm_max_tokens integer NOT NULL,
    bot_account_name text NOT NULL,
    resource_overrides jsonb,
    environment_variables jsonb NOT NULL,
    current_session_id text,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    inactivity_timeout integer DEFAULT 0 NOT NULL,
    stop_on_run_finished boolean DEFAULT false NOT NULL,
    trust_repository boolean DEFAULT false NOT NULL,
    wake_on_inbox boolean DEFAULT false NOT NULL,
    budget_usd double precision,
    budget_period text DEFAULT ''::text NOT NULL,
    approval_policy text DEFAULT ''::text NOT NULL
);



CREATE TABLE public.api_tokens (
    id text NOT NULL,
    name text NOT NULL,
    user_id text NOT NULL,
    hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.application_credentials (
    application_id text NOT NULL,
    credential_id text NOT NULL
);



CREATE TABLE public.application_objects (
    server text NOT NULL,
    project text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    application_id text NOT NULL,
    record jsonb NOT NULL
);



CREATE TABLE public.application_syncs (
    id text NOT NULL,
    application_id text NOT NULL,
    trigger text NOT NULL,
    actor text NOT NULL,
    generation integer NOT NULL,
    pinned text NOT NULL,
    revision text NOT NULL,
    prune boolean NOT NULL,
    prune_project boolean NOT NULL,
    attempts integer NOT NULL,
    phase text NOT NULL,
    message text NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    finished_at timestamp with time zone
);



CREATE TABLE public.applications (
    id text NOT NULL,
    name text NOT NULL,
    source_repo_url text NOT NULL,
    source_target_revision text NOT NULL,
    source_path text NOT NULL,
    source_credential_id text,
    source_known_hosts text NOT NULL,
    destination_ambient_url text NOT NULL,
    destination_project text NOT NULL,
    credential_id text,
    at_project_id text,
    auto_sync boolean NOT NULL,
    auto_prune boolean NOT NULL,
    self_heal boolean NOT NULL,
    sync_options text NOT NULL,
    retry_limit integer NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    last_editor text NOT NULL,
    generation integer DEFAULT 1 NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    lease text DEFAULT ''::text NOT NULL,
    leased_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    followed_revision text DEFAULT ''::text NOT NULL,
    followed_generation integer DEFAULT 0 NOT NULL,
    sync_status text NOT NULL,
    health_status text NOT NULL,
    sync_revision text NOT NULL,
    operation_phase text NOT NULL,
    operation_message text NOT NULL,
    resource_status jsonb,
    conditions jsonb NOT NULL,
    last_synced_at timestamp with time zone,
    refreshed_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.approvals (
    id text NOT NULL,
    project_id text NOT NULL,
    agent_id text,
    session_id text NOT NULL,
    tool_name text NOT NULL,
    tool_input text NOT NULL,
    call_hash bytea NOT NULL,
    call_key text NOT NULL,
    runner_id text NOT NULL,
    reply_to bigint NOT NULL,
    reason text NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    message text DEFAULT ''::text NOT NULL,
    answers jsonb DEFAULT '{}'::jsonb NOT NULL,
    decided_by text DEFAULT ''::text NOT NULL,
    decided_at timestamp with time zone,
    closed boolean DEFAULT false NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.audit_events (
    id text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    actor_type text NOT NULL,
    operation text NOT NULL,
    outcome text NOT NULL,
    project_id text NOT NULL,
    at_project_id text,
    object_kind text NOT NULL,
    object_id text NOT NULL,
    detail text NOT NULL,
    operation_id text NOT NULL
);



CREATE TABLE public.projects (
    id text NOT NULL,
    display_name text NOT NULL,
    description text NOT NULL,
    prompt text NOT NULL,
    status text NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    mcp_servers jsonb,
    payer text DEFAULT gen_random_uuid() NOT NULL,
    budget_usd double precision,
    budget_period text DEFAULT ''::text NOT NULL,
    max_concurrent_sessions integer DEFAULT 0 NOT NULL,
    approval_policy text DEFAULT ''::text NOT NULL,
    approval_timeout integer DEFAULT 0 NOT NULL,
    webhook_credential_id text
);



CREATE TABLE public.scheduled_sessions (
    id text NOT NULL,
    project_id text NOT NULL,
    agent_id text,
    name text NOT NULL,
    description text NOT NULL,
    schedule text NOT NULL,
    timezone text NOT NULL,
    enabled boolean NOT NULL,
    session_prompt text NOT NULL,
    timeout integer NOT NULL,
    inactivity_timeout integer NOT NULL,
    stop_on_run_finished boolean NOT NULL,
    runner_type text NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    last_editor text NOT NULL,
    last_run_at timestamp with time zone,
    next_run_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    budget_usd double precision,
    budget_period text DEFAULT ''::text NOT NULL
);



CREATE TABLE public.sessions (
    id text NOT NULL,
    project_id text NOT NULL,
    agent_id text,
    name text NOT NULL,
    prompt text NOT NULL,
    created_by_user_id text NOT NULL,
    assigned_user_id text NOT NULL,
    parent_session_id text,
    repo_url text NOT NULL,
    repos jsonb,
    workflow_id text NOT NULL,
    llm_model text NOT NULL,
    llm_temperature double precision,
    llm_max_tokens integer NOT NULL,
    timeout integer NOT NULL,
    bot_account_name text NOT NULL,
    resource_overrides jsonb,
    environment_variables jsonb NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    phase text NOT NULL,
    phase_changed_at timestamp with time zone DEFAULT now() NOT NULL,
    conditions jsonb NOT NULL,
    start_time timestamp with time zone,
    completion_time timestamp with time zone,
    sdk_session_id text DEFAULT ''::text NOT NULL,
    sdk_restart_count integer DEFAULT 0 NOT NULL,
    reconciled_repos jsonb,
    reconciled_workflow jsonb,
    kube_cr_uid text DEFAULT ''::text NOT NULL,
    kube_namespace text DEFAULT ''::text NOT NULL,
    runner_id text DEFAULT ''::text NOT NULL,
    runner_url text DEFAULT ''::text NOT NULL,
    last_seq bigint DEFAULT 0 NOT NULL,
    delivered_seq bigint DEFAULT 0 NOT NULL,
    settled_seq bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    inactivity_timeout integer DEFAULT 0 NOT NULL,
    stop_on_run_finished boolean DEFAULT false NOT NULL,
    trust_repository boolean DEFAULT false NOT NULL,
    active_since timestamp with time zone,
    idle_since timestamp with time zone,
    last_run_at timestamp with time zone,
    last_user_seq bigint DEFAULT 0 NOT NULL,
    asleep boolean DEFAULT false NOT NULL,
    crash_count integer DEFAULT 0 NOT NULL,
    mcp_servers jsonb,
    started_by_session_id text,
    reports_back boolean DEFAULT false NOT NULL,
    awaited_peers integer DEFAULT 0 NOT NULL,
    hops integer DEFAULT 0 NOT NULL,
    input_tokens bigint DEFAULT 0 NOT NULL,
    output_tokens bigint DEFAULT 0 NOT NULL,
    cache_read_tokens bigint DEFAULT 0 NOT NULL,
    cache_write_tokens bigint DEFAULT 0 NOT NULL,
    scheduled_session_id text,
    budget_usd double precision,
    cost_usd double precision DEFAULT 0 NOT NULL,
    payers text[] DEFAULT '{}'::text[] NOT NULL,
    waiting_for text DEFAULT ''::text NOT NULL
)
WITH (fillfactor='80');



CREATE TABLE public.spend (
    payer text NOT NULL,
    day date NOT NULL,
    cost_usd double precision NOT NULL
);



CREATE VIEW public.caps AS
 SELECT owners.payer,
    owners.kind,
    owners.name,
    (owners.deleted_at IS NOT NULL) AS deleted,
    owners.budget_usd,
    owners.period,
    (start.since)::date AS since,
    (( SELECT round((COALESCE(sum(spend.cost_usd), (0)::double precision))::numeric, 9) AS round
           FROM public.spend
          WHERE ((spend.payer = owners.payer) AND (spend.day >= start.since))))::double precision AS spent_usd
   FROM ( SELECT projects.payer,
            'project'::text AS kind,
            projects.id AS name,
            projects.budget_usd,
            COALESCE(NULLIF(projects.budget_period, ''::text), 'month'::text) AS period,
            projects.deleted_at
           FROM public.projects
        UNION ALL
         SELECT agents.id,
            'agent'::text,
            agents.name,
            agents.budget_usd,
            COALESCE(NULLIF(agents.budget_period, ''::text), 'month'::text) AS "coalesce",
            agents.deleted_at
           FROM public.agents
        UNION ALL
         SELECT scheduled_sessions.id,
            'scheduled-session'::text,
            scheduled_sessions.name,
            scheduled_sessions.budget_usd,
            COALESCE(NULLIF(scheduled_sessions.budget_period, ''::text), 'month'::text) AS "coalesce",
            scheduled_sessions.deleted_at
           FROM public.scheduled_sessions
        UNION ALL
         SELECT sessions.id,
            'session'::text,
            sessions.id,
            sessions.budget_usd,
            ''::text,
            sessions.deleted_at
           FROM public.sessions) owners,
    LATERAL ( SELECT
                CASE
                    WHEN (owners.period = ''::text) THEN '2000-01-01 00:00:00'::timestamp without time zone
                    ELSE date_trunc(owners.period, (now() AT TIME ZONE 'UTC'::text))
                END AS since) start
  WHERE (owners.budget_usd IS NOT NULL);



CREATE TABLE public.credentials (
    id text NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    provider text NOT NULL,
    sealed_token text NOT NULL,
    url text NOT NULL,
    email text NOT NULL,
    labels jsonb NOT NULL,
    annotations jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    oauth boolean DEFAULT false NOT NULL
);



CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);



ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.group_bindings (
    group_name text NOT NULL,
    project_id text NOT NULL,
    role_id text NOT NULL
);



CREATE TABLE public.inbox_messages (
    id text NOT NULL,
    agent_id text NOT NULL,
    from_agent_id text,
    from_name text NOT NULL,
    body text NOT NULL,
    read boolean DEFAULT false NOT NULL,
    drained_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone,
    from_session_id text,
    hops integer DEFAULT 0 NOT NULL,
    held text DEFAULT ''::text NOT NULL,
    drained_seq bigint DEFAULT 1 NOT NULL
);



CREATE TABLE public.model_calls (
    session_id text NOT NULL,
    key text NOT NULL,
    model text NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cache_read_tokens bigint NOT NULL,
    cache_write_tokens bigint NOT NULL,
    long_cache_write_tokens bigint NOT NULL,
    web_searches bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    cost_usd double precision
);



CREATE TABLE public.notifications (
    id text NOT NULL,
    project_id text NOT NULL,
    event text NOT NULL,
    text text NOT NULL,
    object_id text NOT NULL,
    once text,
    attempts integer DEFAULT 0 NOT NULL,
    last_error text DEFAULT ''::text NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT now(),
    delivered_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);



CREATE TABLE public.oauth_flows (
    state_hash bytea NOT NULL,
    user_id text NOT NULL,
    session_id text NOT NULL,
    provider text NOT NULL,
    verifier text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);



CREATE TABLE public.project_settings (
    id text NOT NULL,
    project_id text NOT NULL,
    group_access jsonb,
    repositories jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.rights_stamp (
    stamp bigint NOT NULL
);



CREATE TABLE public.role_bindings (
    id text NOT NULL,
    role_id text NOT NULL,
    role_name text NOT NULL,
    scope text NOT NULL,
    user_id text,
    project_id text,
    agent_id text,
    session_id text,
    credential_id text,
    at_project_id text,
    at_agent_id text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.roles (
    id text NOT NULL,
    name text NOT NULL,
    display_name text NOT NULL,
    description text NOT NULL,
    permissions text[] NOT NULL,
    built_in boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.runner_events (
    session_id text NOT NULL,
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    type text NOT NULL,
    phase text NOT NULL,
    reason text NOT NULL,
    message text NOT NULL,
    log text NOT NULL,
    key text
);



ALTER TABLE public.runner_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runner_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);



CREATE TABLE public.schedule_runs (
    id text NOT NULL,
    scheduled_session_id text NOT NULL,
    due_at timestamp with time zone NOT NULL,
    manual boolean NOT NULL,
    outcome text NOT NULL,
    reason text NOT NULL,
    session_id text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);



CREATE TABLE public.session_messages (
    session_id text NOT NULL,
    seq bigint NOT NULL,
    id text NOT NULL,
    event_type text NOT NULL,
    payload text NOT NULL,
    reply_to bigint NOT NULL,
    idempotency_key text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);



CREATE TABLE public.sign_in_links (
    hash bytea NOT NULL,
    user_id text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);



CREATE TABLE public.staged_files (
    id text NOT NULL,
    session_id text NOT NULL,
    path text NOT NULL,
    size bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



CREATE TABLE public.users (
    id text NOT NULL,
    username text NOT NULL,
    name text NOT NULL,
    email text DEFAULT ''::text NOT NULL,
    labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    annotations jsonb DEFAULT '{}'::jsonb NOT NULL,
    subject text DEFAULT ''::text NOT NULL,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    groups_expire_at timestamp with time zone DEFAULT now() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    deleted_at timestamp with time zone
);



INSERT INTO public.access_version VALUES (3);



INSERT INTO public.agents VALUES ('3O8WSUT5tuu20cb1IkPA8sRNVs2', 'shop', 'fixer', '', '', '', NULL, 'admin', '', '', 'claude-sonnet-4-6', NULL, 4000, '', NULL, '{}', NULL, '{"team": "web"}', '{}', '2026-12-29 06:27:54.418345+00', '2026-12-29 06:27:54.418345+00', NULL, 0, true, false, false, 50, '', 'true');



INSERT INTO public.api_tokens VALUES ('3O8WSw2NnjblzMHGBpmiPs4zTfq', 'nightly', 'admin', '\xd81940be92dacde7174da85823dc1a800ca545635269e53fb4600757873ec9bb', '2027-03-29 06:27:57.809163+00', '2026-12-29 06:27:57.809236+00', '2026-12-29 06:27:57.809236+00', NULL);












INSERT INTO public.applications VALUES ('3O8WT5nPidBzn53WiPxDp07zZcN', 'fleet', 'file:///nowhere/fleet.git', 'main', 'prod', NULL, '', '', 'shop', NULL, 'shop', false, false, false, '', 3, '{}', '{}', 'admin', 1, '2026-12-29 06:30:58.091082+00', '3O8WT71Z0fvgrQPUmqEjotL1lYm', '2026-12-29 06:27:58.103338+00', '', 0, 'Unknown', 'Unknown', '', '', '', '[]', '[{"type": "ComparisonError", "status": "True", "message": "cannot fetch file:///nowhere/fleet.git: it is not the top of a git repository", "lastTransitionTime": "2026-12-29T06:27:58.102102995Z"}]', NULL, '2026-12-29 06:27:58.091082+00', '2026-12-29 06:27:58.088206+00', '2026-12-29 06:27:58.088206+00', NULL);



INSERT INTO public.approvals VALUES ('3O8WSpYpxlcFzZZeGefDvBPERY2', 'shop', '3O8WSUT5tuu20cb1IkPA8sRNVs2', '3O8WSXr69cp4txKa027xigdDF5u', 'Bash', '{"command":"echo 42"}', '\x9316566075f9ab716174412c8c0bcd5dd43f5915d536dbcbee63298e14ed7fc6', 'runner OHKKL6E3YYSJOQS6QSJPUMSBSZ', '3O8WSY9HwAtiKb1VbZ6kelmuSyU', 1, 'The agent''s approval_policy asks for it.', 'approved', '', '{}', 'admin', '2026-12-29 06:27:56.571338+00', true, '2026-12-30 06:27:56.38126+00', '2026-12-29 06:27:56.38199+00', '2026-12-29 06:27:56.571338+00', NULL);



INSERT INTO public.audit_events VALUES ('3O8WSWLgRtyvNntuzK7kJjONQv4', '2026-12-29 06:27:54.018473+00', 'ambient', 'operator', 'seed-admin', 'allowed', '', NULL, 'role_binding', '3O8WSaixekcoPB5eTiX54AM6KBb', 'platform:admin for admin', '3O8WSUZibg7cr1uiwlXel7xUcf2');
INSERT INTO public.audit_events VALUES ('3O8WSWEEXkfKr6GW496nPibrPQe', '2026-12-29 06:27:54.068624+00', 'admin', 'user', 'createSignInLink', 'allowed', '', NULL, '', '', '', '3O8WSUXSIwpqrvfIMdzcEMDTkQS');
INSERT INTO public.audit_events VALUES ('3O8WSVQ8sSrnat6xYm5lgN7QJPb', '2026-12-29 06:27:54.188968+00', 'admin', 'user', 'createProject', 'allowed', 'shop', 'shop', 'project', 'shop', 'approval_policy, name', '3O8WSXfjm6zga3BCtmIxAfUPKbx');
INSERT INTO public.audit_events VALUES ('3O8WSZNBkHnqhMwV4H4w2MAtVtd', '2026-12-29 06:27:54.42065+00', 'admin', 'user', 'createAgent', 'allowed', 'shop', 'shop', 'agent', '3O8WSUT5tuu20cb1IkPA8sRNVs2', 'approval_policy, budget_usd, labels, name, stop_on_run_finished', '3O8WSYXlbPmiDvPxYA5JiBCxBhp');
INSERT INTO public.audit_events VALUES ('3O8WSYkCBhR4HurHMWsF3oiQJkh', '2026-12-29 06:27:54.551154+00', 'admin', 'user', 'startAgent', 'allowed', 'shop', 'shop', 'session', '3O8WSXr69cp4txKa027xigdDF5u', 'prompt', '3O8WSWQJfoJM5LPix6UIskqJbAQ');
INSERT INTO public.audit_events VALUES ('3O8WSm0gwWtAtRiKhBCSj6IkuiV', '2026-12-29 06:27:56.390006+00', '3O8WSXr69cp4txKa027xigdDF5u', 'runner', 'reviewToolCall', 'allowed', 'shop', 'shop', 'approval', '3O8WSpYpxlcFzZZeGefDvBPERY2', 'asked about Bash', '3O8WSlFefqUw6m0ChNvRzHDnKov');
INSERT INTO public.audit_events VALUES ('3O8WSmqiPnoYqvqjK8C6sUmL5tt', '2026-12-29 06:27:56.574315+00', 'admin', 'user', 'approve', 'allowed', 'shop', 'shop', 'approval', '3O8WSpYpxlcFzZZeGefDvBPERY2', 'approved Bash', '3O8WSk4Se2s0uajWHUbVRGzulMC');
INSERT INTO public.audit_events VALUES ('3O8WSr17HijhmknPj5s9K7wi2dg', '2026-12-29 06:27:56.995359+00', 'admin', 'user', 'createCredential', 'allowed', '', NULL, 'credential', '3O8WSjvzI9VzCdGDnQm36ovJpR4', 'name, provider, token', '3O8WSlgN1HHUhj9ObqQPjPBLUAq');
INSERT INTO public.audit_events VALUES ('3O8WSvVuAhk7EIHB3GhwxcXZQ4I', '2026-12-29 06:27:57.108225+00', 'admin', 'user', 'createRoleBinding', 'allowed', 'shop', 'shop', 'role_binding', '3O8WSsSkQHsgmisnQeErbhWcnlq', 'the use of credential 3O8WSjvzI9VzCdGDnQm36ovJpR4 on project shop', '3O8WSypB3EyQ8FzXnreNfy0Rg4g');
INSERT INTO public.audit_events VALUES ('3O8WSvMhjOHIeWR6lP41QWnBmsj', '2026-12-29 06:27:57.239288+00', 'admin', 'user', 'sendInboxMessage', 'allowed', 'shop', 'shop', 'inbox_message', '3O8WSyvDG8MYVvpRiZNDoockMbR', 'body', '3O8WSyX2FqJ09potLwLArFUyuit');
INSERT INTO public.audit_events VALUES ('3O8WSs5CtccviB5zxHcldbRXIcm', '2026-12-29 06:27:57.352095+00', 'admin', 'user', 'createRole', 'allowed', '', NULL, 'role', '3O8WSuAvt8GBz4p6kuDzI9Qq4rq', 'starter allows agent:start', '3O8WSuVUDVAgoB8NyDevTJVhAqc');
INSERT INTO public.audit_events VALUES ('3O8WSsIUfUSRICmxZk5INbmD2ML', '2026-12-29 06:27:57.513908+00', 'admin', 'user', 'createUser', 'allowed', '', NULL, 'user', '3O8WSvPe9XR3lBEWzD1lxNUs4Zy', 'name, username', '3O8WStywUPDUruSrQlgo2FzZbtO');
INSERT INTO public.audit_events VALUES ('3O8WSyEEHzQJXFoGp4C7DVkWJ8g', '2026-12-29 06:27:57.673676+00', 'admin', 'user', 'createRoleBinding', 'allowed', 'shop', 'shop', 'role_binding', '3O8WSw0fflknUac6z4TwUvn1Spz', 'starter for bob on project shop', '3O8WSwwdRHYiObQb3dKgjYxCkyN');
INSERT INTO public.audit_events VALUES ('3O8WSvwX58KkUM8juhiUzP2g2Uj', '2026-12-29 06:27:57.811163+00', 'admin', 'user', 'createAPIToken', 'allowed', '', NULL, 'api_token', '3O8WSw2NnjblzMHGBpmiPs4zTfq', 'name', '3O8WSu8RzN7pivCuQOZXOJrNp61');
INSERT INTO public.audit_events VALUES ('3O8WSronGlXdb4jBgQgS5Zn9veE', '2026-12-29 06:27:57.91748+00', 'admin', 'user', 'createProjectSettings', 'allowed', 'shop', 'shop', 'project_settings', '3O8WSwzJX2hZCJC5dENvL0c7OXM', 'project:editor for group web', '3O8WSvm7erli8x0kwh1XkoE234D');
INSERT INTO public.audit_events VALUES ('3O8WSxw4hVhjQXzxtq2O3tAbCu2', '2026-12-29 06:27:57.998092+00', 'admin', 'user', 'createScheduledSession', 'allowed', 'shop', 'shop', 'scheduled_session', '3O8WSx8aoaQIB2iM6jMJLzBXamM', 'agent_id, enabled, name, schedule, session_prompt, timezone', '3O8WSsQfKgPf9KLSNegDMztZIQp');
INSERT INTO public.audit_events VALUES ('3O8WT6LPJgfDX0hu5fEs8ypr4qo', '2026-12-29 06:27:58.090761+00', 'admin', 'user', 'createApplication', 'allowed', 'shop', 'shop', 'application', '3O8WT5nPidBzn53WiPxDp07zZcN', 'destination_project, name, source_path, source_repo_url', '3O8WT5X5RfrzEKrNUWFUv0vncrk');



INSERT INTO public.credentials VALUES ('3O8WSjvzI9VzCdGDnQm36ovJpR4', 'forge', '', 'github', 'enc:v1:3tLTONoo8pkvLrrCBeA3x/wzScyZlNBDE+Vj+XYv/kCN85CLk6TOSsMVRHo=', '', '', '{}', '{}', '2026-12-29 06:27:56.992736+00', '2026-12-29 06:27:56.992736+00', NULL, false);



INSERT INTO public.goose_db_version VALUES (1, 0, true, '2026-12-29 06:27:53.79357');
INSERT INTO public.goose_db_version VALUES (2, 1, true, '2026-12-29 06:27:53.803154');
INSERT INTO public.goose_db_version VALUES (3, 2, true, '2026-12-29 06:27:53.85008');
INSERT INTO public.goose_db_version VALUES (4, 3, true, '2026-12-29 06:27:53.896126');
INSERT INTO public.goose_db_version VALUES (5, 4, true, '2026-12-29 06:27:53.915337');
INSERT INTO public.goose_db_version VALUES (6, 5, true, '2026-12-29 06:27:53.918014');
INSERT INTO public.goose_db_version VALUES (7, 6, true, '2026-12-29 06:27:53.93515');
INSERT INTO public.goose_db_version VALUES (8, 7, true, '2026-12-29 06:27:53.962658');
INSERT INTO public.goose_db_version VALUES (9, 8, true, '2026-12-29 06:27:53.995702');
INSERT INTO public.goose_db_version VALUES (10, 9, true, '2026-12-29 06:27:53.999759');
INSERT INTO public.goose_db_version VALUES (11, 10, true, '2026-12-29 06:27:54.006925');



INSERT INTO public.group_bindings VALUES ('web', 'shop', '3O8WSW3sWgAEKZUGWRFJE7uAiU3');



INSERT INTO public.inbox_messages VALUES ('3O8WSyvDG8MYVvpRiZNDoockMbR', '3O8WSUT5tuu20cb1IkPA8sRNVs2', NULL, 'admin', 'Hello.', false, NULL, '2026-12-29 06:27:57.237159+00', '2026-12-29 06:27:57.237159+00', NULL, NULL, 0, '', 1);



INSERT INTO public.model_calls VALUES ('3O8WSXr69cp4txKa027xigdDF5u', '2WVX32GCQOP75XFCNXQWMOZZG7', 'claude-sonnet-4-6', 3650, 11, 0, 31684, 0, 0, '2026-12-29 06:27:56.2523+00', 0.12993);
INSERT INTO public.model_calls VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 'BNVYH7PXCDBELRAIQUEDKD5WGK', 'claude-sonnet-4-6', 3753, 2, 31684, 0, 0, 0, '2026-12-29 06:27:56.793414+00', 0.0207942);









INSERT INTO public.project_settings VALUES ('3O8WSwzJX2hZCJC5dENvL0c7OXM', 'shop', '[{"role": "project:editor", "group": "web"}]', NULL, '2026-12-29 06:27:57.913815+00', '2026-12-29 06:27:57.913815+00', NULL);



INSERT INTO public.projects VALUES ('shop', '', '', '', '', '{}', '{}', '2026-12-29 06:27:54.18158+00', '2026-12-29 06:27:54.18158+00', NULL, '{}', 'e06c169f-e5a7-4997-a3b3-fb1a1c74058f', NULL, '', 0, 'false', 0, NULL);



INSERT INTO public.rights_stamp VALUES (803);



INSERT INTO public.role_bindings VALUES ('3O8WSaixekcoPB5eTiX54AM6KBb', '3O8WSVsnye04RrLHoclgDShf1EI', 'platform:admin', 'global', 'admin', NULL, NULL, NULL, NULL, NULL, NULL, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.role_bindings VALUES ('3O8WSb53ON3hGczNcyEhGD9Hiye', '3O8WSbaYTBxIcjglHpivirQfeVE', 'project:owner', 'project', 'admin', 'shop', NULL, NULL, NULL, 'shop', NULL, '2026-12-29 06:27:54.18158+00', '2026-12-29 06:27:54.18158+00', NULL);
INSERT INTO public.role_bindings VALUES ('3O8WSrToPiVKZ81PYUzS32iZF46', '3O8WSbAY1hmnFuqEftjX9yHtoUB', 'credential:owner', 'credential', 'admin', NULL, NULL, NULL, '3O8WSjvzI9VzCdGDnQm36ovJpR4', NULL, NULL, '2026-12-29 06:27:56.99268+00', '2026-12-29 06:27:56.99268+00', NULL);
INSERT INTO public.role_bindings VALUES ('3O8WSsSkQHsgmisnQeErbhWcnlq', '3O8WSXUnXy5IIgQUxz0sL0gMB3o', 'credential:viewer', 'credential', NULL, 'shop', NULL, NULL, '3O8WSjvzI9VzCdGDnQm36ovJpR4', 'shop', NULL, '2026-12-29 06:27:57.102191+00', '2026-12-29 06:27:57.102191+00', NULL);
INSERT INTO public.role_bindings VALUES ('3O8WSw0fflknUac6z4TwUvn1Spz', '3O8WSuAvt8GBz4p6kuDzI9Qq4rq', 'starter', 'project', 'bob', 'shop', NULL, NULL, NULL, 'shop', NULL, '2026-12-29 06:27:57.669171+00', '2026-12-29 06:27:57.669171+00', NULL);



INSERT INTO public.roles VALUES ('3O8WSWKPgEEGUFIVEOVqBpbZdYE', 'agent:editor', 'Agent editor', 'Changes an agent''s definition.', '{agent:update}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSbLX2xRxsmwloSpWZcqwtI3', 'agent:observer', 'Agent observer', 'Reads an agent and its sessions.', '{agent:read,session:read,session_message:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSaCt0npLQgWB4kwIGRnPbRR', 'agent:operator', 'Agent operator', 'Changes and starts an agent, and talks to it.', '{agent:update,agent:start,session:start,session:stop,session_message:list,session_message:create,inbox:create,inbox:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSWKX9EN3CxIiqWQdItZIacP', 'agent:runner', 'Agent runner', 'What a session''s runner needs. Only the platform grants it.', '{agent:read,session:read,session_message:list,session_message:record,session:ask,agent:annotate,inbox:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSbAY1hmnFuqEftjX9yHtoUB', 'credential:owner', 'Credential owner', 'Changes, shares and deletes a credential, and binds it to projects of their own.', '{credential:update,credential:delete,role_binding:*}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSYYQmxw5bwrckHDYgPVSNr6', 'credential:token-reader', 'Credential token reader', 'Reads a credential''s token. Only the platform grants it.', '{credential:fetch_token}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSXUnXy5IIgQUxz0sL0gMB3o', 'credential:viewer', 'Credential viewer', 'Reads a credential without its token. On a project, it reads those that are bound there.', '{credential:read}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSXIEiTyYQODb3XdJF19rCGj', 'gitops:admin', 'GitOps admin', 'Controls applications.', '{application:*}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSXKXG7StGcty2Li0TPbePQR', 'gitops:viewer', 'GitOps viewer', 'Reads applications.', '{application:read}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSVsnye04RrLHoclgDShf1EI', 'platform:admin', 'Platform admin', 'Does anything, anywhere.', '{*:*}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSWJWiiQC3FZFQ4qQVb1Bhnn', 'platform:viewer', 'Platform viewer', 'Reads everything but inboxes, settings, API tokens and the audit log.', '{project:read,agent:read,session:read,session_message:list,credential:read,application:read,user:read,role_binding:read}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSW3sWgAEKZUGWRFJE7uAiU3', 'project:editor', 'Project editor', 'Creates, changes and starts a project''s agents, and talks to them.', '{project:read,agent:create,agent:update,agent:start,session:create,session:start,session:stop,session_message:list,session_message:create,inbox:create,inbox:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSbaYTBxIcjglHpivirQfeVE', 'project:owner', 'Project owner', 'Controls a project and all that is in it, and says who else may use it.', '{project:read,project:update,project:delete,project_settings:*,agent:*,session:*,session_message:*,inbox:*,role_binding:*,application:*,audit_event:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSVpc7gDN0xaEV6Drh2PhF3R', 'project:viewer', 'Project viewer', 'Reads a project, its agents and their sessions.', '{project:read,agent:read,session:read,session_message:list}', true, '2026-12-29 06:27:54.011894+00', '2026-12-29 06:27:54.011894+00', NULL);
INSERT INTO public.roles VALUES ('3O8WSuAvt8GBz4p6kuDzI9Qq4rq', 'starter', '', '', '{agent:start}', false, '2026-12-29 06:27:57.350687+00', '2026-12-29 06:27:57.350687+00', NULL);



INSERT INTO public.runner_events OVERRIDING SYSTEM VALUE VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 1, '2026-12-29 06:27:54.541931+00', 'Normal', 'Pending', 'WaitingForRunner', 'It is waiting for a control plane to start its runner.', '', NULL);
INSERT INTO public.runner_events OVERRIDING SYSTEM VALUE VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 2, '2026-12-29 06:27:54.571361+00', 'Normal', 'Creating', 'RunnerStarting', 'Its runner is preparing the workspace.', '', NULL);
INSERT INTO public.runner_events OVERRIDING SYSTEM VALUE VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 3, '2026-12-29 06:27:54.6903+00', 'Normal', 'Running', 'RunnerReady', 'Its agent is running.', '', NULL);
INSERT INTO public.runner_events OVERRIDING SYSTEM VALUE VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 4, '2026-12-29 06:27:56.834189+00', 'Normal', 'Stopping', 'RunFinished', 'Its run finished, and it has stop_on_run_finished.', '', NULL);
INSERT INTO public.runner_events OVERRIDING SYSTEM VALUE VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 5, '2026-12-29 06:27:56.888272+00', 'Normal', 'Completed', 'RunFinished', 'Its run finished, and it has stop_on_run_finished.', 'time=2026-12-29T06:27:54.639Z level=INFO msg="started Claude Code" session=3O8WSXr69cp4txKa027xigdDF5u pid=9 resumed=false
time=2026-12-29T06:27:55.946Z level=INFO msg="run started" session=3O8WSXr69cp4txKa027xigdDF5u run=3O8WSbkZOLHLvTWt2D8BdXsLoO1 seq=1
time=2026-12-29T06:27:56.816Z level=INFO msg="run finished" session=3O8WSXr69cp4txKa027xigdDF5u run=3O8WSbkZOLHLvTWt2D8BdXsLoO1
time=2026-12-29T06:27:56.878Z level=INFO msg=stopped session=3O8WSXr69cp4txKa027xigdDF5u
', NULL);






INSERT INTO public.scheduled_sessions VALUES ('3O8WSx8aoaQIB2iM6jMJLzBXamM', 'shop', '3O8WSUT5tuu20cb1IkPA8sRNVs2', 'nightly', '', '@daily', 'Europe/Paris', false, 'Look.', 0, 0, true, '', '{}', '{}', 'admin', NULL, NULL, '2026-12-29 06:27:57.99653+00', '2026-12-29 06:27:57.99653+00', NULL, NULL, '');



INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 1, '3O8WSbkZOLHLvTWt2D8BdXsLoO1', 'user', '# Agent: fixer

You are the agent fixer.

# Task

Look around.', 0, NULL, '2026-12-29 06:27:54.54774+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 2, '3O8WSkhdmGa8isGfGwjm6vwxV2n', 'assistant', 'I will look, café ☕.', 1, 'runner MFEEHVRGUHHBOJYCYHCV5NM4Y3', '2026-12-29 06:27:56.275661+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 3, '3O8WSnlc4XBv6VQIVg0Y9qqYVfE', 'tool_use', '{"id":"toolu_4GPQT6BUSMWBUAHSMPTJ5VHVQB","name":"Bash","input":{"command":"echo 42"}}', 1, 'runner EZP2HDXJETFNUMRUUFXFWOPPLL', '2026-12-29 06:27:56.301067+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 4, '3O8WSloOP9ZzrtWaOBv8QIsZAkl', 'system', '{"code":"approval_waiting","message":"The agent wants to use Bash: echo 42\nDecide with: acpctl approve 3O8WSpYpxlcFzZZeGefDvBPERY2, or acpctl deny 3O8WSpYpxlcFzZZeGefDvBPERY2","approval":"3O8WSpYpxlcFzZZeGefDvBPERY2"}', 1, NULL, '2026-12-29 06:27:56.386339+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 5, '3O8WSmC9L83yjLlhMnsNnlzLlU5', 'system', '{"code":"approval_decided","message":"admin approved Bash.","approval":"3O8WSpYpxlcFzZZeGefDvBPERY2"}', 1, NULL, '2026-12-29 06:27:56.57364+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 6, '3O8WSrVHwLBdbDhZIViXracwlFn', 'tool_result', '{"tool_use_id":"toolu_4GPQT6BUSMWBUAHSMPTJ5VHVQB","content":"42"}', 1, 'runner G7OYM7PN62J2MUSVWSXDR3HZHK', '2026-12-29 06:27:56.735727+00');
INSERT INTO public.session_messages VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 7, '3O8WSrD6e2cx3Db5RuPTMTboZkc', 'assistant', 'Done.', 1, 'runner S6MI4OQLVASDJXD75VEIXX5VFA', '2026-12-29 06:27:56.805989+00');



INSERT INTO public.sessions VALUES ('3O8WSXr69cp4txKa027xigdDF5u', 'shop', '3O8WSUT5tuu20cb1IkPA8sRNVs2', 'fixer-1798525674', 'Look around.', 'admin', '', NULL, '', NULL, '', 'claude-sonnet-4-6', NULL, 4000, 0, '', NULL, '{}', '{}', '{}', 'Completed', '2026-12-29 06:27:56.88556+00', '[{"type": "Ready", "reason": "RunFinished", "status": "False", "message": "Its run finished, and it has stop_on_run_finished.", "lastTransitionTime": "2026-12-29T06:27:56.830916944Z"}]', '2026-12-29 06:27:54.68729+00', '2026-12-29 06:27:56.88556+00', '9d9aee7f-1aa8-5b91-bac4-1f42f0c362dc', 0, NULL, NULL, '', '', '', '', 7, 1, 1, '2026-12-29 06:27:54.530755+00', '2026-12-29 06:27:56.884345+00', NULL, 0, true, false, '2026-12-29 06:27:54.571118+00', NULL, '2026-12-29 06:27:56.817322+00', 1, false, 0, '{}', NULL, false, 0, 0, 7403, 13, 31684, 31684, NULL, NULL, 0.15072419999999997, '{3O8WSXr69cp4txKa027xigdDF5u,e06c169f-e5a7-4997-a3b3-fb1a1c74058f,3O8WSUT5tuu20cb1IkPA8sRNVs2}', '');



INSERT INTO public.sign_in_links VALUES ('\x2ee7cba4ed284712e67bacca8dbec9f55cc8e91067bfad392335a6742d427aa4', 'admin', '2026-12-29 07:27:54.067066+00');



INSERT INTO public.spend VALUES ('3O8WSUT5tuu20cb1IkPA8sRNVs2', '2026-12-29', 0.15072419999999997);
INSERT INTO public.spend VALUES ('3O8WSXr69cp4txKa027xigdDF5u', '2026-12-29', 0.15072419999999997);
INSERT INTO public.spend VALUES ('e06c169f-e5a7-4997-a3b3-fb1a1c74058f', '2026-12-29', 0.15072419999999997);






INSERT INTO public.users VALUES ('3O8WSVynD7Uze5ayGFXU0ypQOXj', 'admin', 'admin', '', '{}', '{}', 'local', '{}', '2026-12-29 06:27:54.010342+00', '2026-12-29 06:27:54.010342+00', '2026-12-29 06:27:54.010342+00', NULL);
INSERT INTO public.users VALUES ('3O8WSvPe9XR3lBEWzD1lxNUs4Zy', 'bob', 'Bob', '', '{}', '{}', '', '{}', '2026-12-29 06:27:57.509679+00', '2026-12-29 06:27:57.509679+00', '2026-12-29 06:27:57.509679+00', NULL);



SELECT pg_catalog.setval('public.goose_db_version_id_seq', 11, true);



SELECT pg_catalog.setval('public.runner_events_id_seq', 5, true);



ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_hash_key UNIQUE (hash);



ALTER TABLE ONLY public.api_tokens
    ADD CONSTRAINT api_tokens_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.application_credentials
    ADD CONSTRAINT application_credentials_pkey PRIMARY KEY (application_id, credential_id);



ALTER TABLE ONLY public.application_objects
    ADD CONSTRAINT application_objects_pkey PRIMARY KEY (server, project, kind, name);



ALTER TABLE ONLY public.application_syncs
    ADD CONSTRAINT application_syncs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.audit_events
    ADD CONSTRAINT audit_events_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.group_bindings
    ADD CONSTRAINT group_bindings_pkey PRIMARY KEY (group_name, project_id, role_id);



ALTER TABLE ONLY public.inbox_messages
    ADD CONSTRAINT inbox_messages_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.model_calls
    ADD CONSTRAINT model_calls_pkey PRIMARY KEY (session_id, key);



ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_once_key UNIQUE (once);



ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.oauth_flows
    ADD CONSTRAINT oauth_flows_pkey PRIMARY KEY (state_hash);



ALTER TABLE ONLY public.project_settings
    ADD CONSTRAINT project_settings_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.roles
    ADD CONSTRAINT roles_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.runner_events
    ADD CONSTRAINT runner_events_pkey PRIMARY KEY (session_id, id);



ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT schedule_runs_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.scheduled_sessions
    ADD CONSTRAINT scheduled_sessions_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.session_messages
    ADD CONSTRAINT session_messages_pkey PRIMARY KEY (session_id, seq);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.sign_in_links
    ADD CONSTRAINT sign_in_links_pkey PRIMARY KEY (hash);



ALTER TABLE ONLY public.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (payer, day);



ALTER TABLE ONLY public.staged_files
    ADD CONSTRAINT staged_files_pkey PRIMARY KEY (id);



ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);



CREATE INDEX agents_labels ON public.agents USING gin (labels);



CREATE UNIQUE INDEX agents_name ON public.agents USING btree (project_id, name) WHERE (deleted_at IS NULL);



CREATE INDEX agents_project ON public.agents USING btree (project_id);



CREATE UNIQUE INDEX api_tokens_name ON public.api_tokens USING btree (user_id, name) WHERE (deleted_at IS NULL);



CREATE INDEX application_objects_application ON public.application_objects USING btree (application_id);



CREATE INDEX application_syncs_application ON public.application_syncs USING btree (application_id, created_at DESC);



CREATE INDEX application_syncs_open ON public.application_syncs USING btree (application_id) WHERE (finished_at IS NULL);



CREATE INDEX applications_labels ON public.applications USING gin (labels);



CREATE UNIQUE INDEX applications_name ON public.applications USING btree (name) WHERE (deleted_at IS NULL);



CREATE INDEX applications_project ON public.applications USING btree (at_project_id);



CREATE INDEX approvals_pending ON public.approvals USING btree (expires_at) WHERE (status = 'pending'::text);



CREATE INDEX approvals_project ON public.approvals USING btree (project_id, created_at DESC);



CREATE INDEX approvals_session ON public.approvals USING btree (session_id, call_hash);



CREATE INDEX audit_events_project ON public.audit_events USING btree (at_project_id, created_at DESC, id);



CREATE INDEX audit_events_time ON public.audit_events USING btree (created_at DESC, id);



CREATE INDEX credentials_labels ON public.credentials USING gin (labels);



CREATE UNIQUE INDEX credentials_name ON public.credentials USING btree (name) WHERE (deleted_at IS NULL);



CREATE INDEX inbox_messages_agent ON public.inbox_messages USING btree (agent_id, read, created_at, id);



CREATE INDEX inbox_messages_drained_by ON public.inbox_messages USING btree (drained_by);



CREATE INDEX model_calls_time ON public.model_calls USING btree (created_at);



CREATE INDEX notifications_due ON public.notifications USING btree (next_attempt_at) WHERE (next_attempt_at IS NOT NULL);



CREATE INDEX notifications_project ON public.notifications USING btree (project_id, created_at DESC);



CREATE UNIQUE INDEX project_settings_project ON public.project_settings USING btree (project_id) WHERE (deleted_at IS NULL);



CREATE INDEX projects_labels ON public.projects USING gin (labels);



CREATE UNIQUE INDEX projects_payer ON public.projects USING btree (payer);



CREATE INDEX role_bindings_agent ON public.role_bindings USING btree (agent_id);



CREATE INDEX role_bindings_at_project ON public.role_bindings USING btree (at_project_id);



CREATE INDEX role_bindings_credential ON public.role_bindings USING btree (credential_id);



CREATE INDEX role_bindings_project ON public.role_bindings USING btree (project_id);



CREATE INDEX role_bindings_session ON public.role_bindings USING btree (session_id);



CREATE UNIQUE INDEX role_bindings_unique ON public.role_bindings USING btree (user_id, role_id, scope, project_id, agent_id, session_id, credential_id) NULLS NOT DISTINCT WHERE (deleted_at IS NULL);



CREATE UNIQUE INDEX roles_name ON public.roles USING btree (name) WHERE (deleted_at IS NULL);



CREATE UNIQUE INDEX runner_events_key ON public.runner_events USING btree (session_id, key) WHERE (key IS NOT NULL);



CREATE UNIQUE INDEX schedule_runs_once ON public.schedule_runs USING btree (scheduled_session_id, due_at, manual);



CREATE INDEX scheduled_sessions_agent ON public.scheduled_sessions USING btree (agent_id);



CREATE INDEX scheduled_sessions_due ON public.scheduled_sessions USING btree (next_run_at) WHERE (deleted_at IS NULL);



CREATE INDEX scheduled_sessions_labels ON public.scheduled_sessions USING gin (labels);



CREATE UNIQUE INDEX scheduled_sessions_name ON public.scheduled_sessions USING btree (project_id, name) WHERE (deleted_at IS NULL);



CREATE INDEX scheduled_sessions_project ON public.scheduled_sessions USING btree (project_id);



CREATE UNIQUE INDEX session_messages_idempotency ON public.session_messages USING btree (session_id, idempotency_key) WHERE (idempotency_key IS NOT NULL);



CREATE INDEX sessions_agent ON public.sessions USING btree (agent_id, created_at DESC, id);



CREATE INDEX sessions_assigned ON public.sessions USING btree (assigned_user_id) WHERE ((assigned_user_id <> ''::text) AND (deleted_at IS NULL));



CREATE INDEX sessions_labels ON public.sessions USING gin (labels);



CREATE INDEX sessions_listed ON public.sessions USING btree (project_id, created_at DESC, id) WHERE (deleted_at IS NULL);



CREATE UNIQUE INDEX sessions_one_active ON public.sessions USING btree (agent_id) WHERE ((phase = ANY (ARRAY['Pending'::text, 'Creating'::text, 'Running'::text])) AND (deleted_at IS NULL));



CREATE INDEX sessions_phase ON public.sessions USING btree (phase) WHERE (deleted_at IS NULL);



CREATE INDEX sessions_project ON public.sessions USING btree (project_id, created_at DESC, id);



CREATE INDEX sessions_schedule ON public.sessions USING btree (scheduled_session_id, created_at DESC) WHERE (scheduled_session_id IS NOT NULL);



CREATE INDEX sessions_waiting ON public.sessions USING btree (project_id, phase_changed_at) WHERE ((waiting_for <> ''::text) AND (deleted_at IS NULL));



CREATE INDEX staged_files_deleted ON public.staged_files USING btree (deleted_at) WHERE (deleted_at IS NOT NULL);



CREATE UNIQUE INDEX staged_files_path ON public.staged_files USING btree (session_id, path) WHERE (deleted_at IS NULL);



CREATE INDEX users_labels ON public.users USING gin (labels);



CREATE UNIQUE INDEX users_username ON public.users USING btree (username) WHERE (deleted_at IS NULL);



CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF name, deleted_at ON public.agents DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (((old.name IS DISTINCT FROM new.name) OR (old.deleted_at IS DISTINCT FROM new.deleted_at))) EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER DELETE OR UPDATE ON public.api_tokens DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR DELETE OR UPDATE ON public.group_bindings DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF id, deleted_at ON public.projects DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (((old.id IS DISTINCT FROM new.id) OR (old.deleted_at IS DISTINCT FROM new.deleted_at))) EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR DELETE OR UPDATE ON public.role_bindings DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER DELETE OR UPDATE ON public.roles DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER UPDATE OF assigned_user_id, deleted_at ON public.sessions DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (((old.assigned_user_id IS DISTINCT FROM new.assigned_user_id) OR (old.deleted_at IS DISTINCT FROM new.deleted_at))) EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp AFTER INSERT OR DELETE OR UPDATE ON public.users DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.restamp_rights();



CREATE CONSTRAINT TRIGGER restamp_new AFTER INSERT ON public.sessions DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN ((new.assigned_user_id <> ''::text)) EXECUTE FUNCTION public.restamp_rights();



ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_current_session_id_fkey FOREIGN KEY (current_session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_parent_agent_id_fkey FOREIGN KEY (parent_agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.application_credentials
    ADD CONSTRAINT application_credentials_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);



ALTER TABLE ONLY public.application_credentials
    ADD CONSTRAINT application_credentials_credential_id_fkey FOREIGN KEY (credential_id) REFERENCES public.credentials(id);



ALTER TABLE ONLY public.application_objects
    ADD CONSTRAINT application_objects_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);



ALTER TABLE ONLY public.application_syncs
    ADD CONSTRAINT application_syncs_application_id_fkey FOREIGN KEY (application_id) REFERENCES public.applications(id);



ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_at_project_id_fkey FOREIGN KEY (at_project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_credential_id_fkey FOREIGN KEY (credential_id) REFERENCES public.credentials(id);



ALTER TABLE ONLY public.applications
    ADD CONSTRAINT applications_source_credential_id_fkey FOREIGN KEY (source_credential_id) REFERENCES public.credentials(id);



ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.audit_events
    ADD CONSTRAINT audit_events_at_project_id_fkey FOREIGN KEY (at_project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.group_bindings
    ADD CONSTRAINT group_bindings_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.group_bindings
    ADD CONSTRAINT group_bindings_role_id_fkey FOREIGN KEY (role_id) REFERENCES public.roles(id);



ALTER TABLE ONLY public.inbox_messages
    ADD CONSTRAINT inbox_messages_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.inbox_messages
    ADD CONSTRAINT inbox_messages_drained_by_fkey FOREIGN KEY (drained_by) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.inbox_messages
    ADD CONSTRAINT inbox_messages_from_agent_id_fkey FOREIGN KEY (from_agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.inbox_messages
    ADD CONSTRAINT inbox_messages_from_session_id_fkey FOREIGN KEY (from_session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.model_calls
    ADD CONSTRAINT model_calls_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.oauth_flows
    ADD CONSTRAINT oauth_flows_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.project_settings
    ADD CONSTRAINT project_settings_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_webhook_credential_id_fkey FOREIGN KEY (webhook_credential_id) REFERENCES public.credentials(id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_at_agent_id_fkey FOREIGN KEY (at_agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_at_project_id_fkey FOREIGN KEY (at_project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_credential_id_fkey FOREIGN KEY (credential_id) REFERENCES public.credentials(id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_role_id_fkey FOREIGN KEY (role_id) REFERENCES public.roles(id);



ALTER TABLE ONLY public.role_bindings
    ADD CONSTRAINT role_bindings_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.runner_events
    ADD CONSTRAINT runner_events_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT schedule_runs_scheduled_session_id_fkey FOREIGN KEY (scheduled_session_id) REFERENCES public.scheduled_sessions(id);



ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT schedule_runs_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.scheduled_sessions
    ADD CONSTRAINT scheduled_sessions_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.scheduled_sessions
    ADD CONSTRAINT scheduled_sessions_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.session_messages
    ADD CONSTRAINT session_messages_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES public.agents(id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_parent_session_id_fkey FOREIGN KEY (parent_session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_project_id_fkey FOREIGN KEY (project_id) REFERENCES public.projects(id) ON UPDATE CASCADE;



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_scheduled_session_id_fkey FOREIGN KEY (scheduled_session_id) REFERENCES public.scheduled_sessions(id);



ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_started_by_session_id_fkey FOREIGN KEY (started_by_session_id) REFERENCES public.sessions(id);



ALTER TABLE ONLY public.staged_files
    ADD CONSTRAINT staged_files_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id);




