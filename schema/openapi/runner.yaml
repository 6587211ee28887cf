# What the control plane and a session's runner tell the server.
paths:
  /sessions/{session_id}/runner:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    put:
      operationId: registerRunner
      summary: Announce a new runner for an active session
      description: From then on the tokens of any earlier runner are refused.
      x-permission: {needs: "runner:manage", on: session}
      x-cli: {commands: [runner register], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunnerCreate"}}}
      responses:
        "200":
          description: The runner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Runner"}}}

  /sessions/{session_id}/runner/token:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: issueRunnerToken
      summary: Issue a short-lived token for a session's runner, or for one of its sidecars
      x-permission: {needs: "runner:manage", on: session}
      x-cli: {commands: [runner token], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Runner"}}}
      responses:
        "200":
          description: The token.
          content: {application/json: {schema: {$ref: "#/components/schemas/RunnerToken"}}}

  /sessions/{session_id}/runner/exit:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: reportRunnerExit
      summary: Report that a session's runner has ended
      description: >-
        Its tokens stop working. After a crash the session waits for a new runner, unless that was the third
        in a row. A report on a runner that is no longer the session's changes nothing.
      x-permission: {needs: "runner:manage", on: session}
      x-cli: {commands: [runner exit], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunnerExit"}}}
      responses:
        "200":
          description: The session.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/runner/events:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: recordPodEvents
      summary: Add a cluster's events to a session's own
      description: One whose key the session has already is left out.
      x-permission: {needs: "runner:manage", on: session}
      x-cli: {commands: [runner events], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PodEvents"}}}
      responses:
        "204": {description: Stored.}

  /sessions/{session_id}/record:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: recordSessionMessage
      summary: Add what the agent said or did to the record
      x-permission: {needs: "session_message:record", on: session}
      x-cli: {commands: [runner record], args: [session_id]}
      parameters:
        - $ref: "session_message.yaml#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RecordCreate"}}}
      responses:
        "201":
          description: The stored message.
          content: {application/json: {schema: {$ref: "session_message.yaml#/components/schemas/SessionMessage"}}}

  /sessions/{session_id}/progress:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    patch:
      operationId: reportSessionProgress
      summary: Report how far the agent has got with its messages
      description: Neither seq ever moves back, and a settled message counts as delivered.
      x-permission: {needs: "session_message:record", on: session}
      x-cli: {commands: [runner progress], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Progress"}}}
      responses:
        "204": {description: Stored.}

  /sessions/{session_id}/model_calls:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: recordModelCall
      summary: Report what a call of the model used
      description: Only the session's model gateway may. A call whose key the session has already is left out.
      x-permission: {needs: "session:meter", on: session}
      x-cli: {commands: [runner model-call], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ModelUsage"}}}
      responses:
        "204": {description: Stored.}

  /deleted_sessions/{id}:
    get:
      operationId: getDeletedSession
      summary: Confirm that a session was deleted
      description: The control plane removes a workspace only on this word, since a plain 404 could also mean the wrong database.
      x-permission: {needs: "runner:manage", on: platform}
      x-cli: {commands: [runner deleted], args: [id]}
      parameters:
        - {name: id, in: path, required: true, description: The session's id., schema: {type: string}}
      responses:
        "200":
          description: The session existed and was deleted.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeletedSession"}}}

  /deleted_projects/{name}:
    get:
      operationId: getDeletedProject
      summary: Confirm that a project was deleted
      description: The control plane removes a namespace only on this word.
      x-permission: {needs: "runner:manage", on: platform}
      x-cli: {commands: [runner deleted-project], args: [name]}
      parameters:
        - {name: name, in: path, required: true, description: The project's name., schema: {type: string}}
        - {name: created_at, in: query, required: true, description: "When it was created, since a name can be used again.", schema: {type: string, maxLength: 64}}
      responses:
        "200":
          description: The project existed and was deleted.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeletedProject"}}}

components:
  schemas:
    RunnerCreate:
      type: object
      required: [url]
      properties:
        url: {type: string, pattern: "^(https?|unix)://", maxLength: 2048, description: "Where the server reaches the runner: an http, https or unix URL."}
        runner_id: {type: string, description: "The session's present runner, if this only gives it another url."}

    Runner:
      type: object
      required: [runner_id]
      properties:
        runner_id: {type: string, description: The id that registering the runner returned.}
        credential_id: {type: string, description: "Asks for a sidecar's token, which reads this one of the session's credentials and nothing else."}
        gateway: {type: boolean, description: "Asks for the model gateway's token, which also reports model calls."}

    RunnerExit:
      type: object
      required: [runner_id, reason, message]
      properties:
        runner_id: {type: string, description: The id that registering the runner returned.}
        reason: {type: string, maxLength: 64, description: One CamelCase word.}
        message: {type: string, maxLength: 16384, description: The cause and the remedy.}
        crashed: {type: boolean, description: Another runner may well do better.}
        log: {type: string, maxLength: 65536, description: The end of its log.}

    RunnerToken:
      type: object
      required: [token, expires_at]
      properties:
        token: {type: string, description: "Works for this session alone, and only on the internal listener."}
        expires_at: {$ref: "common.yaml#/components/schemas/Time"}
        inbound_token: {type: string, description: What the server presents when it calls the runner. A sidecar gets none.}

    RecordCreate:
      type: object
      required: [event_type, payload]
      properties:
        event_type: {type: string, pattern: "^[A-Za-z_]+$", maxLength: 64, description: "Letters and underscores, such as assistant or tool_use. Never user."}
        payload: {type: string, description: "Plain text for assistant, JSON for the others."}
        reply_to: {type: integer, format: int64, minimum: 0, description: The seq of the user message being answered.}

    Progress:
      type: object
      properties:
        delivered_seq: {type: integer, format: int64, minimum: 0, description: The newest user message that reached the agent.}
        settled_seq: {type: integer, format: int64, minimum: 0, description: The newest user message whose turn has ended.}
        activity: {type: string, enum: [working, idle], description: "Idle means that no turn, tool or background task runs."}
        background: {type: boolean, description: "With settled_seq, says that background tasks go on."}
        sdk_session_id: {type: string, maxLength: 256, description: The id of the conversation in Claude Code.}

    ModelUsage:
      type: object
      required: [key, model]
      properties:
        key: {type: string, minLength: 1, maxLength: 64, description: Tells the call from the session's others.}
        model: {type: string, maxLength: 256, description: The model that was asked for.}
        input_tokens: {$ref: "#/components/schemas/Count"}
        output_tokens: {$ref: "#/components/schemas/Count"}
        cache_read_tokens: {$ref: "#/components/schemas/Count"}
        cache_write_tokens: {$ref: "#/components/schemas/Count"}
        long_cache_write_tokens: {$ref: "#/components/schemas/Count"}
        web_searches: {$ref: "#/components/schemas/Count"}

    Count: {type: integer, format: int64, minimum: 0, maximum: 1000000000, description: As the model's API counts them.}

    DeletedSession:
      type: object
      required: [id, deleted_at]
      properties:
        id: {type: string}
        deleted_at: {$ref: "common.yaml#/components/schemas/Time"}

    DeletedProject:
      type: object
      required: [name, deleted_at]
      properties:
        name: {type: string}
        deleted_at: {$ref: "common.yaml#/components/schemas/Time"}

    PodEvents:
      type: object
      required: [events]
      properties:
        events: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/PodEvent"}, description: The events.}

    PodEvent:
      type: object
      required: [key, created_at, type, reason, message]
      properties:
        key: {type: string, minLength: 1, maxLength: 128}
        created_at: {$ref: "common.yaml#/components/schemas/Time"}
        type: {type: string}
        reason: {type: string}
        message: {type: string}
