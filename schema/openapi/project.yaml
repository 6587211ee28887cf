paths:
  /projects:
    get:
      operationId: listProjects
      summary: List projects
      x-permission: {needs: "project:list", on: each}
      x-cli: {commands: [get projects, project list]}
      responses:
        "200":
          description: The projects that the caller may see.
          content: {application/json: {schema: {$ref: "#/components/schemas/ProjectList"}}}
    post:
      operationId: createProject
      summary: Create a project
      description: The caller becomes its owner.
      x-permission: {on: signed-in}
      x-cli:
        commands: [create project, project create]
        args: [name]
        example: acpctl create project shop --prompt "We build the web shop, in Go."
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ProjectCreate"}}}
      responses:
        "201":
          description: The new project.
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}

  /projects/{project_id}:
    parameters:
      - $ref: "#/components/parameters/ProjectID"
    get:
      operationId: getProject
      summary: Show a project
      x-permission: {needs: "project:read", on: project}
      x-cli: {commands: [get project, project get, describe project], args: [project_id]}
      responses:
        "200":
          description: The project.
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
    patch:
      operationId: updateProject
      summary: Change a project
      x-permission: {needs: "project:update", on: project}
      x-cli: {commands: [update project, project update], args: [project_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ProjectPatch"}}}
      responses:
        "200":
          description: The changed project.
          content: {application/json: {schema: {$ref: "#/components/schemas/Project"}}}
    delete:
      operationId: deleteProject
      summary: Delete a project with its agents and sessions
      description: The name can be used again, and the new project inherits nothing.
      x-permission: {needs: "project:delete", on: project}
      x-cli: {commands: [delete project, project delete], args: [project_id], defaults: {project_id: null}}
      responses:
        "204": {description: Deleted.}

  /projects/{project_id}/home:
    parameters:
      - $ref: "#/components/parameters/ProjectID"
    get:
      operationId: getProjectHome
      summary: Show what each of a project's agents is doing
      x-permission: {needs: "project:read", on: project}
      x-cli: {commands: [project home], args: [project_id]}
      responses:
        "200":
          description: The agents that the caller may see, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/ProjectHome"}}}

components:
  parameters:
    ProjectID:
      name: project_id
      in: path
      required: true
      description: The project's name.
      schema: {type: string}
    ProjectHeader:
      name: X-Ambient-Project
      in: header
      description: Stands in for a missing project_id.
      x-cli: {hidden: true}
      schema: {type: string}

  schemas:
    ProjectFields:
      allOf:
        - type: object
          properties:
            display_name: {type: string, nullable: true, maxLength: 256, description: A name for people to read.}
            description: {type: string, nullable: true, description: What the project is for.}
            prompt: {type: string, nullable: true, description: Context that every agent of the project starts with.}
            status: {type: string, nullable: true, maxLength: 256, description: Free text. Stored only.}
            mcp_servers: {$ref: "#/components/schemas/MCPServers"}
            approval_policy: {$ref: "approval.yaml#/components/schemas/ApprovalPolicy"}
            approval_timeout: {type: integer, format: int32, nullable: true, minimum: 0, description: The seconds after which an approval expires. Zero means a day.}
            max_concurrent_sessions: {type: integer, format: int32, nullable: true, minimum: 0, description: How many sessions may run at once. Further starts wait in order. Zero means any number.}
            webhook_credential_id: {type: string, nullable: true, x-cli: {aliases: [webhook]}, description: "A webhook credential of yours, to which notifications go."}
        - $ref: "usage.yaml#/components/schemas/Budgeted"
        - $ref: "common.yaml#/components/schemas/Labeled"

    MCPServers:
      description: 'More MCP servers for the agents, like {"docs": {"url": "https://example.com/mcp"}}. Agents can read this, so it is no place for secrets.'
      x-wire: MCPServers
      type: object
      nullable: true
      additionalProperties: {type: object}

    Project:
      x-cli: {columns: [name, description, created_at], wide: [status, labels]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name]
          properties:
            name: {type: string}
        - $ref: "#/components/schemas/ProjectFields"

    ProjectCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name]
          properties:
            name:
              type: string
              pattern: "^[a-z][a-z0-9-]*[a-z0-9]$"
              maxLength: 63
              description: Two or more lower-case letters, digits and hyphens, from a letter to a letter or digit, such as web-shop.
        - $ref: "#/components/schemas/ProjectFields"

    ProjectPatch:
      allOf:
        - type: object
          properties:
            name: {type: string, nullable: true, description: "The name is the project's id, so it cannot change."}
        - $ref: "common.yaml#/components/schemas/LabelChanges"
        - $ref: "#/components/schemas/ProjectFields"

    ProjectHome:
      type: object
      x-cli: {print: agents}
      required: [kind, project_id, agents]
      properties:
        kind: {type: string}
        project_id: {type: string}
        agents: {type: array, items: {$ref: "#/components/schemas/HomeAgent"}}

    HomeAgent:
      type: object
      x-cli: {columns: [agent_name, session_phase, inbox_unread_count, summary], wide: [agent_id, session_id, waiting_for, cost_today_usd, last_active_at]}
      required: [agent_id, agent_name, inbox_unread_count]
      properties:
        agent_id: {type: string}
        agent_name: {type: string}
        session_id: {type: string, description: "Its active session, or else its newest."}
        session_phase: {type: string}
        inbox_unread_count: {type: integer, format: int32}
        summary: {type: string, description: The first line of its description.}
        waiting_for: {type: string, description: "What that session waits for, if anything."}
        working: {type: boolean, description: Whether that session is in the middle of a turn.}
        last_active_at: {$ref: "common.yaml#/components/schemas/Time"}
        cost_today_usd: {type: number, format: double, description: "What it has spent since midnight UTC, if you may read its sessions."}
