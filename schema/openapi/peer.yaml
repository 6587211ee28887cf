# What agents may do in their project. Each is narrower than the operation that people would use.
paths:
  /projects/{project_id}/annotations:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
    post:
      operationId: annotateProject
      summary: Change a project's annotations, and nothing else
      x-permission: {needs: "project:annotate", on: project}
      x-cli: {commands: [peer annotate-project], args: [project_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Annotate"}}}
      responses:
        "200":
          description: The changed project.
          content: {application/json: {schema: {$ref: "project.yaml#/components/schemas/Project"}}}

  /projects/{project_id}/agents/{agent_id}/annotations:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "agent.yaml#/components/parameters/AgentID"
    post:
      operationId: annotateAgent
      summary: Change an agent's annotations, and nothing else
      x-permission: {needs: "agent:annotate", on: agent}
      x-cli: {commands: [peer annotate], args: [agent_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Annotate"}}}
      responses:
        "200":
          description: The changed agent.
          content: {application/json: {schema: {$ref: "agent.yaml#/components/schemas/Agent"}}}

  /projects/{project_id}/agents/{agent_id}/delegate:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "agent.yaml#/components/parameters/AgentID"
    post:
      operationId: delegateToAgent
      summary: Give an agent one task
      description: >-
        Starts a session that completes when the task is done. If the caller is an agent, it then gets a message.
        An agent that has an active session refuses with 409.
      x-permission: {needs: "agent:delegate", on: agent}
      x-cli: {commands: [peer start], args: [agent_id, prompt]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Delegation"}}}
      responses:
        "201":
          description: The new session.
          content: {application/json: {schema: {$ref: "#/components/schemas/AgentResult"}}}

  /projects/{project_id}/agents/{agent_id}/result:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "agent.yaml#/components/parameters/AgentID"
    get:
      operationId: getAgentResult
      summary: Show how an agent's newest session went
      description: An agent sees only a session that it started itself.
      x-permission: {needs: "agent:find", on: agent}
      x-cli: {commands: [peer result], args: [agent_id]}
      responses:
        "200":
          description: The session's phase, and its last words.
          content: {application/json: {schema: {$ref: "#/components/schemas/AgentResult"}}}

components:
  schemas:
    Annotate:
      type: object
      required: [changes]
      properties:
        changes: {$ref: "common.yaml#/components/schemas/Changes"}

    Delegation:
      type: object
      required: [prompt]
      properties:
        prompt: {type: string, minLength: 1, description: The task.}

    AgentResult:
      type: object
      x-cli: {columns: [session_id, phase, reason, result]}
      required: [session_id, phase, reason]
      properties:
        session_id: {type: string}
        phase: {$ref: "session.yaml#/components/schemas/Phase"}
        reason: {type: string, description: Why it is in that phase.}
        result: {type: string, description: "What the agent said last, or the error that ended its turn."}
