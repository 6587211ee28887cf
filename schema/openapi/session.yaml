paths:
  /sessions:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectHeader"
    get:
      operationId: listSessions
      summary: List sessions
      x-permission: {needs: "session:list", on: each}
      x-cli: {commands: [get sessions, session list]}
      parameters:
        - {name: project_id, in: query, description: Only this project's sessions., schema: {type: string}}
        - name: phase
          in: query
          description: Only sessions in these phases.
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/Phase"}}
      responses:
        "200":
          description: The sessions that the caller may see, newest first.
          content: {application/json: {x-ogen-raw-response: true, schema: {$ref: "#/components/schemas/SessionList"}}}
    post:
      operationId: createSession
      summary: Start a session that belongs to no agent
      x-permission: {needs: "session:create", on: project}
      x-cli:
        commands: [create session, session create]
        args: [name]
        example: acpctl create session scratch --prompt "Explain this repository." --repo-url https://example.com/shop.git
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionCreate"}}}
      responses:
        "201":
          description: The new session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    get:
      operationId: getSession
      summary: Show a session
      x-permission: {needs: "session:read", on: session}
      x-cli: {commands: [get session, session get, describe session], args: [session_id]}
      responses:
        "200":
          description: The session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
    patch:
      operationId: updateSession
      summary: Change a session
      description: A running session uses new limits at once, and other settings once it is reloaded or started again.
      x-permission: {needs: "session:update", on: session}
      x-cli: {commands: [update session, session update], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionPatch"}}}
      responses:
        "200":
          description: The changed session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
    delete:
      operationId: deleteSession
      summary: Delete a session with its workspace
      x-permission: {needs: "session:delete", on: session}
      x-cli: {commands: [delete session, session delete], args: [session_id]}
      responses:
        "204": {description: Deleted.}

  /sessions/{session_id}/start:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    post:
      operationId: startSession
      summary: Start a session that has ended
      description: It keeps its workspace and conversation. An active session is returned as it is.
      x-permission: {needs: "session:start", on: session}
      x-cli: {commands: [session start], args: [session_id]}
      responses:
        "200":
          description: The session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/stop:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    post:
      operationId: stopSession
      summary: Stop a session
      x-permission: {needs: "session:stop", on: session}
      x-cli: {commands: [stop, session stop], args: [session_id]}
      responses:
        "200":
          description: The session, in phase Stopping.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/clone:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    post:
      operationId: cloneSession
      summary: Create a session with the same settings and task
      description: It is Stopped, with an empty workspace and none of the conversation.
      x-permission: {needs: "session:create", on: session}
      x-cli: {commands: [session clone], args: [session_id]}
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionClone"}}}
      responses:
        "201":
          description: The new session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/displayname:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    patch:
      operationId: renameSession
      summary: Rename a session
      x-permission: {needs: "session:update", on: session}
      x-cli: {commands: [session rename], args: [session_id, name]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionRename"}}}
      responses:
        "200":
          description: The changed session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/status:
    parameters:
      - $ref: "#/components/parameters/SessionID"
    patch:
      operationId: updateSessionStatus
      summary: Set a session's phase and status
      description: This is how the control plane reports what really runs.
      x-permission: {needs: "session:set_status", on: session}
      x-cli: {commands: [session set-status], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SessionStatusPatch"}}}
      responses:
        "200":
          description: The changed session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

components:
  parameters:
    SessionID:
      name: session_id
      in: path
      required: true
      description: The session's id.
      x-cli: {aliases: [session]}
      schema: {type: string}

  schemas:
    Phase:
      type: string
      description: Pending, Creating and Running count as active. Stopped, Completed and Failed have ended.
      enum: [Pending, Creating, Running, Stopping, Stopped, Completed, Failed]

    SessionFields:
      allOf:
        - type: object
          properties:
            prompt: {type: string, nullable: true, description: The task of this session.}
            assigned_user_id: {type: string, nullable: true, maxLength: 256, description: "A user who may read, message, start and stop the session, with no role."}
            parent_session_id: {type: string, nullable: true, description: The session of the same project that this one derives from. Stored only.}
            repos: {$ref: "common.yaml#/components/schemas/Document"}
            timeout: {type: integer, format: int32, nullable: true, minimum: 0, description: The seconds after a start at which the session is stopped. Zero means never.}
            budget_usd: {$ref: "usage.yaml#/components/schemas/BudgetUSD", x-cli: {aliases: [budget]}}
        - $ref: "agent.yaml#/components/schemas/RunSettings"
        - $ref: "common.yaml#/components/schemas/Labeled"

    SessionStatus:
      type: object
      properties:
        start_time: {$ref: "common.yaml#/components/schemas/Time"}
        completion_time: {$ref: "common.yaml#/components/schemas/Time"}
        conditions: {$ref: "common.yaml#/components/schemas/Conditions"}
        sdk_session_id: {type: string, nullable: true, description: The id of the conversation in Claude Code.}
        sdk_restart_count: {type: integer, format: int32, minimum: 0, description: How often the runner was replaced.}
        reconciled_repos: {$ref: "common.yaml#/components/schemas/StoredDocument"}
        reconciled_workflow: {$ref: "common.yaml#/components/schemas/StoredDocument"}
        kube_cr_uid: {type: string, nullable: true, description: The UID of the session's pod.}
        kube_namespace: {type: string, nullable: true, description: The namespace of the session's pod.}

    Session:
      x-cli: {columns: [id, name, phase, conditions, created_at], wide: [project_id, agent_id, cost_usd, llm_model, labels]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name, project_id, created_by_user_id, kube_cr_name, phase, phase_changed_at, last_seq, delivered_seq, settled_seq]
          properties:
            name: {type: string}
            project_id: {type: string}
            agent_id: {type: string}
            created_by_user_id: {type: string}
            kube_cr_name: {type: string, description: The same as id.}
            phase: {$ref: "#/components/schemas/Phase"}
            phase_changed_at: {$ref: "common.yaml#/components/schemas/Time"}
            last_seq: {type: integer, format: int64, description: The seq of the newest message.}
            delivered_seq: {type: integer, format: int64, description: User messages up to this seq have reached the agent. Later ones are queued.}
            settled_seq: {type: integer, format: int64, description: The turns of user messages up to this seq have ended.}
            active_since: {$ref: "common.yaml#/components/schemas/Time"}
            idle_since: {$ref: "common.yaml#/components/schemas/Time"}
            last_run_at: {$ref: "common.yaml#/components/schemas/Time"}
            asleep: {type: boolean, description: "It was stopped for idleness, and a message wakes it."}
            crash_count: {type: integer, format: int32, description: How many of its runners in a row have crashed.}
            started_by_session_id: {type: string, description: "The session of the agent that started or woke this one, if one did."}
            scheduled_session_id: {type: string, description: "The schedule that started it, if one did."}
            awaited_peers: {type: integer, format: int32, description: How many of the peers that it started are still at work.}
            hops: {type: integer, format: int32, description: How many messages between agents led to its newest message.}
            mcp_servers: {$ref: "project.yaml#/components/schemas/MCPServers"}
            waiting_for: {type: string, description: "approval, budget or queue, while it is Pending for that reason."}
            cost_usd: {type: number, format: double, description: What its own calls of the model have cost.}
            input_tokens: {type: integer, format: int64, description: "What its model has read, besides what was cached."}
            output_tokens: {type: integer, format: int64}
            cache_read_tokens: {type: integer, format: int64}
            cache_write_tokens: {type: integer, format: int64}
            llm_temperature_set: {type: boolean, description: Whether someone chose llm_temperature.}
        - $ref: "#/components/schemas/SessionFields"
        - $ref: "#/components/schemas/SessionStatus"

    SessionName:
      type: string
      minLength: 1
      maxLength: 256
      pattern: "^[^\\x00-\\x1f\\x7f]*$"
      description: One line of text. It need not be unique.

    StartChoice:
      type: object
      properties:
        start: {type: boolean, nullable: true, description: False creates the session Stopped.}

    SessionCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name]
          properties:
            name: {$ref: "#/components/schemas/SessionName"}
            project_id: {type: string, nullable: true, description: The project's name.}
            agent_id: {type: string, nullable: true, description: "Makes this a start of that agent, refused while it has an active session."}
        - $ref: "#/components/schemas/SessionFields"
        - $ref: "#/components/schemas/StartChoice"

    SessionPatch:
      allOf:
        - $ref: "common.yaml#/components/schemas/LabelChanges"
        - type: object
          properties:
            project_id: {type: string, nullable: true, x-cli: {hidden: true}, description: A session cannot move to another project.}
            name: {$ref: "#/components/schemas/SessionName"}
        - $ref: "#/components/schemas/SessionFields"

    SessionClone:
      type: object
      properties:
        name: {$ref: "#/components/schemas/SessionName"}

    SessionRename:
      type: object
      required: [name]
      properties:
        name: {$ref: "#/components/schemas/SessionName"}

    SessionStatusPatch:
      allOf:
        - type: object
          properties:
            phase: {$ref: "#/components/schemas/Phase"}
            if_phase:
              type: string
              description: The change is refused with 409 unless the session is still in this phase.
            if_idle:
              type: boolean
              description: The change is refused with 409 unless the agent still has nothing to do.
        - $ref: "#/components/schemas/SessionStatus"
