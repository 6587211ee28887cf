# What can be asked of a session's agent. Each path also answers with agui/ after the session's id.
paths:
  /sessions/{session_id}/run:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: runSession
      summary: Send a message and watch its run, as an AG-UI client does
      description: >-
        The session keeps its own conversation, so only the last of the messages is read, and it must be
        the user's. Sending it again under the same id streams the same run.
      x-permission: {needs: "session_message:create", on: session}
      x-cli:
        commands: [session run]
        args: [session_id]
        custom: true
        example: |
          acpctl session run "$SESSION" --messages '[{"id": "m1", "role": "user", "content": "Hello."}]'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunInput"}}}
      responses:
        "200":
          description: An AG-UI event in each frame.
          content:
            text/event-stream:
              x-ogen-raw-response: true
              schema: {type: string, format: binary}

  /sessions/{session_id}/interrupt:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: interruptSession
      summary: End the agent's turn
      description: The session goes on with its next message.
      x-runner: only
      x-permission: {needs: "session_message:create", on: session}
      x-cli: {commands: [session interrupt], args: [session_id]}
      responses:
        "200":
          description: Whether a turn was running.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}

  /sessions/{session_id}/capabilities:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    get:
      operationId: getCapabilities
      summary: Show what a session's runner can do
      x-runner: only
      x-permission: {needs: "session:read", on: session}
      x-cli: {commands: [session capabilities], args: [session_id]}
      responses:
        "200":
          description: The capabilities.
          content: {application/json: {schema: {$ref: "#/components/schemas/Capabilities"}}}

  /sessions/{session_id}/mcp/status:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    get:
      operationId: getMCPStatus
      summary: Show the agent's MCP servers
      x-runner: only
      x-permission: {needs: "session:read", on: session}
      x-cli: {commands: [session mcp status], args: [session_id]}
      responses:
        "200":
          description: The servers, without their configuration.
          content: {application/json: {schema: {$ref: "#/components/schemas/MCPStatus"}}}

  /sessions/{session_id}/tasks:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    get:
      operationId: listTasks
      summary: List the agent's background tasks
      x-runner: only
      x-permission: {needs: "session_message:list", on: session}
      x-cli: {commands: [session tasks, session tasks list], args: [session_id]}
      responses:
        "200":
          description: Those of the agent's present process, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tasks"}}}

  /sessions/{session_id}/tasks/{task_id}/output:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
      - {name: task_id, in: path, required: true, description: The task's id., schema: {type: string}}
    get:
      operationId: getTaskOutput
      summary: Show a background task's output
      x-runner: only
      x-permission: {needs: "session_message:list", on: session}
      x-cli: {commands: [session tasks output], args: [session_id, task_id]}
      responses:
        "200":
          description: Its lines. Over 10 MB it gets 413.
          content: {application/json: {x-ogen-raw-response: true, schema: {$ref: "#/components/schemas/TaskOutput"}}}

  /sessions/{session_id}/tasks/{task_id}/stop:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
      - {name: task_id, in: path, required: true, description: The task's id., schema: {type: string}}
    post:
      operationId: stopTask
      summary: Stop a background task
      x-runner: only
      x-permission: {needs: "session_message:create", on: session}
      x-cli: {commands: [session tasks stop], args: [session_id, task_id]}
      responses:
        "200":
          description: It was stopped.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}

  /sessions/{session_id}/reload:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: reloadSession
      summary: Make a running session use its stored settings
      description: >-
        It brings in repos and staged files. If the model's settings, the environment or the workflow have
        changed, it restarts the agent on the same conversation, and gets 409 while that is at work.
      x-runner: only
      x-permission: {needs: "session_message:create", on: session}
      x-cli: {commands: [session reload], args: [session_id]}
      parameters:
        - {name: files_only, in: query, description: "Brings in staged files, and nothing else.", schema: {type: boolean}}
      responses:
        "200":
          description: It uses them now.
          content: {application/json: {schema: {$ref: "#/components/schemas/Done"}}}

  /sessions/{session_id}/model:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: setSessionModel
      summary: Change a session's model
      description: It gets 409 while the agent is at work.
      x-permission: {needs: "session_message:create", on: session}
      x-cli: {commands: [session model], args: [session_id, model]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ModelChoice"}}}
      responses:
        "200":
          description: The changed session.
          x-cli: {remark: "The session uses that model from its next turn on."}
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/workflow:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: setSessionWorkflow
      summary: Load a repository of instructions and commands into a session
      description: An empty git_url takes the workflow away. It gets 409 while the agent is at work.
      x-permission: {needs: "session_message:create", on: session}
      x-cli: {commands: [session workflow set], args: [session_id, git_url]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Workflow"}}}
      responses:
        "200":
          description: The changed session.
          x-cli: {remark: "The change holds from the next turn on."}
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}

  /sessions/{session_id}/workflow/metadata:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    get:
      operationId: getWorkflowMetadata
      summary: Show a session's workflow
      x-runner: also
      x-permission: {needs: "session:read", on: session}
      x-cli: {commands: [session workflow metadata], args: [session_id]}
      responses:
        "200":
          description: The workflow and, while the session runs, what it holds.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkflowMetadata"}}}

components:
  schemas:
    RunInput:
      type: object
      required: [messages]
      properties:
        threadId: {type: string, maxLength: 256, description: Repeated in the run's events.}
        runId: {type: string, maxLength: 256, description: Repeated in the run's events.}
        messages: {type: array, items: {$ref: "#/components/schemas/RunMessage"}, description: "AG-UI messages, each with id, role and content."}
        resume: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/Resumption"}, description: "The answers to the last run's interrupts. With these, no message is sent."}

    Resumption:
      type: object
      required: [interruptId, status]
      properties:
        interruptId: {type: string, maxLength: 64, description: The approval's id.}
        status: {type: string, enum: [resolved, cancelled]}
        payload: {description: "A message, or an object with any of approved, message and answers."}

    RunMessage:
      type: object
      required: [role]
      properties:
        id: {type: string, maxLength: 200}
        role: {type: string}
        content: {description: "Text, or a list of parts of type text."}

    Capabilities:
      type: object
      required: [framework, agent_features, platform_features, file_system, mcp, session_persistence, model, session_id]
      properties:
        framework: {type: string}
        agent_features: {type: array, items: {type: string}}
        platform_features: {type: array, items: {type: string}}
        file_system: {type: boolean}
        mcp: {type: boolean}
        session_persistence: {type: boolean}
        model: {type: string}
        session_id: {type: string}

    MCPStatus:
      type: object
      x-cli: {print: servers}
      required: [servers, totalCount]
      properties:
        servers: {type: array, items: {$ref: "#/components/schemas/MCPServer"}}
        totalCount: {type: integer}

    MCPServer:
      type: object
      x-cli: {columns: [name, status, version], wide: [tools]}
      required: [name, displayName, status, version, tools]
      properties:
        name: {type: string}
        displayName: {type: string}
        status: {type: string}
        version: {type: string}
        tools: {type: array, items: {$ref: "#/components/schemas/MCPTool"}}

    MCPTool:
      type: object
      required: [name, annotations]
      properties:
        name: {type: string}
        annotations: {type: object, additionalProperties: {type: boolean}}

    Tasks:
      type: object
      x-cli: {print: tasks}
      required: [tasks, total]
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        total: {type: integer}

    Task:
      type: object
      x-cli: {columns: [task_id, task_type, status, description]}
      required: [task_id, description, task_type, session_id, status]
      properties:
        task_id: {type: string}
        description: {type: string}
        task_type: {type: string}
        session_id: {type: string}
        status: {type: string, description: "running, completed, failed or stopped."}

    TaskOutput:
      type: object
      x-cli: {print: output}
      required: [task_id, output]
      properties:
        task_id: {type: string}
        output: {type: array, items: {type: string}}

    ModelChoice:
      type: object
      required: [model]
      properties:
        model: {type: string, minLength: 1, maxLength: 256, description: The model's name.}

    Workflow:
      type: object
      required: [git_url]
      properties:
        git_url: {type: string, maxLength: 2048, description: The repository's URL.}
        branch: {type: string, maxLength: 256, description: The branch or tag to check out.}
        path: {type: string, maxLength: 1024, description: The workflow's directory in the repository.}

    WorkflowMetadata:
      type: object
      required: [workflow]
      properties:
        workflow: {$ref: "#/components/schemas/ActiveWorkflow"}
        commands: {type: array, items: {$ref: "#/components/schemas/WorkflowPart"}}
        agents: {type: array, items: {$ref: "#/components/schemas/WorkflowPart"}}
        config: {$ref: "#/components/schemas/WorkflowPart"}

    ActiveWorkflow:
      type: object
      nullable: true
      required: [git_url, branch, path]
      properties:
        git_url: {type: string}
        branch: {type: string}
        path: {type: string}

    WorkflowPart:
      type: object
      required: [name, description]
      properties:
        name: {type: string}
        description: {type: string}
