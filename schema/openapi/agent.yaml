paths:
  /projects/{project_id}/agents:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
    get:
      operationId: listAgents
      summary: List a project's agents
      x-permission: {needs: "agent:list", on: each}
      x-cli: {commands: [get agents, agent list]}
      responses:
        "200":
          description: The agents that the caller may see.
          content: {application/json: {schema: {$ref: "#/components/schemas/AgentList"}}}
    post:
      operationId: createAgent
      summary: Create an agent
      x-permission: {needs: "agent:create", on: project}
      x-cli:
        commands: [create agent, agent create]
        args: [name]
        example: acpctl create agent fixer --prompt "You fix failing tests." --repo-url https://example.com/shop.git
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AgentCreate"}}}
      responses:
        "201":
          description: The new agent.
          content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}

  /projects/{project_id}/agents/{agent_id}:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/AgentID"
    get:
      operationId: getAgent
      summary: Show an agent
      x-permission: {needs: "agent:read", on: agent}
      x-cli: {commands: [get agent, agent get, describe agent], args: [agent_id]}
      responses:
        "200":
          description: The agent.
          content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}
    patch:
      operationId: updateAgent
      summary: Change an agent
      description: Sessions that have started keep the settings that they started with.
      x-permission: {needs: "agent:update", on: agent}
      x-cli: {commands: [update agent, agent update], args: [agent_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AgentPatch"}}}
      responses:
        "200":
          description: The changed agent.
          content: {application/json: {schema: {$ref: "#/components/schemas/Agent"}}}
    delete:
      operationId: deleteAgent
      summary: Delete an agent with its inbox and sessions
      x-permission: {needs: "agent:delete", on: agent}
      x-cli: {commands: [delete agent, agent delete], args: [agent_id]}
      responses:
        "204": {description: Deleted.}

  /projects/{project_id}/agents/{agent_id}/start:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/AgentID"
    post:
      operationId: startAgent
      summary: Start an agent
      description: >-
        Creates a session whose first message is the start context, and drains the inbox into it.
        Fields of the request override the agent's. If the agent has an active session, that one is
        returned and nothing changes.
      x-permission: {needs: "agent:start", on: agent}
      x-cli:
        commands: [start, agent start]
        args: [agent_id]
        example: acpctl start fixer --prompt "Make the tests pass."
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/AgentStart"}}}
      responses:
        "201":
          description: The new session.
          content: {application/json: {schema: {$ref: "#/components/schemas/StartResult"}}}
        "200":
          description: The session that was active already, with no start context.
          x-cli: {remark: "The agent has an active session, so nothing changed. Give it a task with: acpctl run AGENT TASK"}
          content: {application/json: {schema: {$ref: "#/components/schemas/StartResult"}}}
    get:
      operationId: previewAgentStart
      summary: Show the context that an agent would start with
      x-permission: {needs: "agent:start", on: agent}
      x-cli: {commands: [agent start-preview], args: [agent_id]}
      parameters:
        - {name: prompt, in: query, description: The task to preview., schema: {type: string}}
      responses:
        "200":
          description: The start context. No session is created and the inbox stays unread.
          content: {application/json: {schema: {$ref: "#/components/schemas/StartPreview"}}}

  /projects/{project_id}/agents/{agent_id}/sessions:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/AgentID"
    get:
      operationId: listAgentSessions
      summary: List an agent's sessions
      x-permission: {needs: "session:list", on: each}
      x-cli: {commands: [agent sessions], args: [agent_id]}
      responses:
        "200":
          description: The sessions that the caller may see, newest first.
          content: {application/json: {x-ogen-raw-response: true, schema: {$ref: "#/components/schemas/SessionList"}}}

components:
  parameters:
    AgentID:
      name: agent_id
      in: path
      required: true
      description: The agent's name or id.
      x-cli: {aliases: [agent, pa-id]}
      schema: {type: string}

  schemas:
    RunSettings:
      description: What an agent hands down to each of its sessions.
      type: object
      properties:
        repo_url: {type: string, nullable: true, maxLength: 2048, x-cli: {aliases: [repo]}, description: A git repository to clone into the workspace.}
        workflow_id: {type: string, nullable: true, description: "A workflow's git URL, or JSON with its git_url, branch and path. Other text is stored only."}
        llm_model: {type: string, nullable: true, maxLength: 256, x-cli: {aliases: [model]}, x-default: claude-sonnet-4-6, description: The model. The default is claude-sonnet-4-6.}
        llm_temperature:
          type: number
          format: double
          nullable: true
          minimum: 0
          maximum: 1
          x-default: 0.7
          description: From 0 to 1. Reads as 0.7 until it is set, and is sent to the model only once it is.
        llm_max_tokens:
          type: integer
          format: int32
          nullable: true
          minimum: 0
          x-default: 4000
          description: The most tokens in one response of the model. The default is 4000.
        inactivity_timeout:
          type: integer
          format: int32
          nullable: true
          minimum: 0
          description: The seconds with nothing to do after which a session is stopped, until a message wakes it. Zero means never.
        stop_on_run_finished: {type: boolean, nullable: true, description: Completes a session once it has answered its messages and has no background task.}
        trust_repository: {type: boolean, nullable: true, description: "Turns on the repository's own Claude Code settings, hooks and .mcp.json."}
        bot_account_name: {type: string, nullable: true, maxLength: 256, description: The author of the agent's commits.}
        resource_overrides: {$ref: "common.yaml#/components/schemas/Document"}
        environment_variables: {$ref: "common.yaml#/components/schemas/StringMap", x-cli: {aliases: [env]}}

    AgentFields:
      allOf:
        - type: object
          properties:
            display_name: {type: string, nullable: true, maxLength: 256, description: A name for people to read.}
            description: {type: string, nullable: true, description: What the agent is for. Its peers see the first line.}
            prompt: {type: string, nullable: true, description: Who the agent is.}
            parent_agent_id: {type: string, nullable: true, description: The agent of the same project that this one works for. Stored only.}
            wake_on_inbox: {type: boolean, nullable: true, description: Lets an inbox message start the agent.}
            approval_policy: {$ref: "approval.yaml#/components/schemas/ApprovalPolicy"}
        - $ref: "usage.yaml#/components/schemas/Budgeted"
        - $ref: "#/components/schemas/RunSettings"
        - $ref: "common.yaml#/components/schemas/Labeled"

    Agent:
      x-cli: {columns: [name, llm_model, current_session_id, created_at], wide: [id, repo_url, labels]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name, project_id, owner_user_id]
          properties:
            name: {type: string}
            project_id: {type: string}
            owner_user_id: {type: string, description: The user who created the agent.}
            current_session_id: {type: string, description: "The active session, if there is one."}
            llm_temperature_set: {type: boolean, description: Whether someone chose llm_temperature.}
        - $ref: "#/components/schemas/AgentFields"

    AgentName:
      type: string
      pattern: "^[A-Za-z0-9]([A-Za-z0-9 ._-]*[A-Za-z0-9])?$"
      maxLength: 63
      description: Letters and digits, with spaces, dots, hyphens or underscores between them, such as code-reviewer.

    AgentCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name]
          properties:
            name: {$ref: "#/components/schemas/AgentName"}
        - $ref: "#/components/schemas/AgentFields"

    AgentPatch:
      allOf:
        - $ref: "common.yaml#/components/schemas/LabelChanges"
        - type: object
          properties:
            name: {$ref: "#/components/schemas/AgentName"}
        - $ref: "#/components/schemas/AgentFields"

    AgentStart:
      allOf:
        - $ref: "session.yaml#/components/schemas/SessionFields"
        - $ref: "session.yaml#/components/schemas/StartChoice"

    StartPreview:
      type: object
      x-cli: {print: start_context}
      required: [start_context, starting_prompt]
      properties:
        start_context: {type: string}
        starting_prompt: {type: string, description: The same text as start_context.}

    StartResult:
      x-cli: {print: session}
      allOf:
        - type: object
          required: [session, created]
          properties:
            created: {type: boolean, description: False if the session was active already.}
            session: {$ref: "session.yaml#/components/schemas/Session"}
        - $ref: "#/components/schemas/StartPreview"
