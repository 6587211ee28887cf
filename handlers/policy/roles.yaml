# The built-in roles. The server writes them to the database each time it starts.
# permits.cel says what else a permission implies.
- name: platform:admin
  display_name: Platform admin
  description: Does anything, anywhere.
  global_only: true
  permissions: ["*:*"]

- name: platform:viewer
  display_name: Platform viewer
  description: Reads everything but inboxes, settings, API tokens and the audit log.
  global_only: true
  permissions: [project:read, agent:read, session:read, session_message:list, credential:read, application:read,
    user:read, role_binding:read]

- name: project:owner
  display_name: Project owner
  description: Controls a project and all that is in it, and says who else may use it.
  permissions: [project:read, project:update, project:delete, "project_settings:*", "agent:*", "session:*",
    "session_message:*", "inbox:*", "role_binding:*", "application:*", audit_event:list]

- name: project:editor
  display_name: Project editor
  description: Creates, changes and starts a project's agents, and talks to them.
  permissions: [project:read, agent:create, agent:update, agent:start, session:create, session:start, session:stop,
    session_message:list, session_message:create, inbox:create, inbox:list]

- name: project:viewer
  display_name: Project viewer
  description: Reads a project, its agents and their sessions.
  permissions: [project:read, agent:read, session:read, session_message:list]

- name: agent:operator
  display_name: Agent operator
  description: Changes and starts an agent, and talks to it.
  permissions: [agent:update, agent:start, session:start, session:stop, session_message:list, session_message:create,
    inbox:create, inbox:list]

- name: agent:editor
  display_name: Agent editor
  description: Changes an agent's definition.
  permissions: [agent:update]

- name: agent:observer
  display_name: Agent observer
  description: Reads an agent and its sessions.
  permissions: [agent:read, session:read, session_message:list]

- name: agent:runner
  display_name: Agent runner
  description: What a session's runner needs. Only the platform grants it.
  internal: true
  permissions: [agent:read, session:read, session_message:list, session_message:record, session:ask, agent:annotate, inbox:list]

- name: credential:owner
  display_name: Credential owner
  description: Changes, shares and deletes a credential, and binds it to projects of their own.
  permissions: [credential:update, credential:delete, "role_binding:*"]

- name: credential:viewer
  display_name: Credential viewer
  description: Reads a credential without its token. On a project, it reads those that are bound there.
  permissions: [credential:read]

- name: credential:token-reader
  display_name: Credential token reader
  description: Reads a credential's token. Only the platform grants it.
  internal: true
  permissions: [credential:fetch_token]

- name: gitops:admin
  display_name: GitOps admin
  description: Controls applications.
  global_only: true
  permissions: ["application:*"]

- name: gitops:viewer
  display_name: GitOps viewer
  description: Reads applications.
  global_only: true
  permissions: [application:read]

# These are not stored, so no binding can name them.
- name: platform:control-plane
  implicit: true
  permissions: [project:read, project_settings:read, session:read, session:set_status, session:list_credentials,
    runner:manage, credential:fetch_token]

# What a session may do in its project, for its creator.
- name: session:peer
  implicit: true
  permissions: [project:read, project:annotate, agent:find, agent:delegate, inbox:create]

- name: session:sidecar
  implicit: true
  permissions: [session:ask]

- name: session:gateway
  implicit: true
  permissions: [session:meter]

- name: session:assignee
  implicit: true
  permissions: [session:start, session:stop, session_message:list, session_message:create]

- name: user:self
  implicit: true
  permissions: [user:update, api_token:delete, role_binding:read]
