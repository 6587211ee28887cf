# An approval lies at its session. Whoever may read that session's record sees it, and whoever may message the session decides it.
paths:
  /approvals:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectHeader"
    get:
      operationId: listApprovals
      summary: List the tool calls and questions that wait for a person, or did
      x-permission: {needs: "session_message:list", on: each}
      x-cli: {commands: [get approvals, approval list]}
      parameters:
        - {name: project_id, in: query, description: Only this project's., schema: {type: string}}
        - {name: session_id, in: query, description: Only this session's., x-cli: {aliases: [session]}, schema: {type: string}}
        - {name: status, in: query, description: Only those with this status., schema: {$ref: "#/components/schemas/ApprovalStatus"}}
      responses:
        "200":
          description: The approvals that the caller may see. Pending ones come first, then the newest.
          content: {application/json: {schema: {$ref: "#/components/schemas/ApprovalList"}}}

  /approvals/{approval_id}:
    parameters:
      - $ref: "#/components/parameters/ApprovalID"
    get:
      operationId: getApproval
      summary: Show an approval
      x-permission: {needs: "session_message:list", on: object}
      x-cli: {commands: [get approval, approval get, describe approval], args: [approval_id]}
      responses:
        "200":
          description: The approval.
          content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}

  /approvals/{approval_id}/approve:
    parameters:
      - $ref: "#/components/parameters/ApprovalID"
    post:
      operationId: approve
      summary: Let a tool call run once, or answer a question
      description: Repeating a decision changes nothing. One that was decided otherwise gets 409.
      x-permission: {needs: "session_message:create", on: object}
      x-cli: {commands: [approve], args: [approval_id, message]}
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200":
          description: The approval.
          content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}

  /approvals/{approval_id}/deny:
    parameters:
      - $ref: "#/components/parameters/ApprovalID"
    post:
      operationId: deny
      summary: Refuse a tool call or a question
      x-permission: {needs: "session_message:create", on: object}
      x-cli: {commands: [deny], args: [approval_id, message]}
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}
      responses:
        "200":
          description: The approval.
          content: {application/json: {schema: {$ref: "#/components/schemas/Approval"}}}

  /sessions/{session_id}/tool_calls:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: reviewToolCall
      summary: Ask whether a tool call may run
      description: Runners and sidecars do. If it needs a person, the answer takes up to 20 seconds to say wait, and the caller asks again.
      x-permission: {needs: "session:ask", on: session}
      x-cli: {commands: [runner tool-call], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ToolCall"}}}
      responses:
        "200":
          description: The verdict.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}

components:
  parameters:
    ApprovalID: {name: approval_id, in: path, required: true, description: The approval's id., schema: {type: string}}

  schemas:
    ApprovalPolicy:
      type: string
      nullable: true
      maxLength: 16384
      description: 'A CEL expression that is true of the tool calls that need a person, such as tool.name == "Bash".'

    ApprovalStatus:
      type: string
      description: One is withdrawn when its turn or its session ends first.
      enum: [pending, approved, denied, expired, withdrawn]

    Answers:
      type: object
      description: The answer to each of the agent's questions, by the question's text.
      x-go-type-skip-optional-pointer: true
      additionalProperties: {type: string}

    Approval:
      x-cli: {columns: [id, status, tool_name, summary, created_at], wide: [session_id, reason, decided_by, expires_at]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [project_id, session_id, tool_name, tool_input, summary, reason, status, closed, expires_at]
          properties:
            project_id: {type: string}
            agent_id: {type: string}
            session_id: {type: string}
            tool_name: {type: string, description: AskUserQuestion if the agent asks a question.}
            tool_input: {type: string, description: "The whole input, as JSON."}
            summary: {type: string, description: "The start of its command, path or question."}
            reason: {type: string, description: Why it needs a person.}
            status: {$ref: "#/components/schemas/ApprovalStatus"}
            message: {type: string, description: What the agent is told with the decision.}
            answers: {$ref: "#/components/schemas/Answers"}
            decided_by: {type: string}
            decided_at: {$ref: "common.yaml#/components/schemas/Time"}
            closed: {type: boolean, description: "It has had its effect, or can have none any more."}
            expires_at: {$ref: "common.yaml#/components/schemas/Time"}

    Decision:
      type: object
      properties:
        message: {type: string, maxLength: 16384, description: "Why you deny it, or the answer to a question."}
        answers: {$ref: "#/components/schemas/Answers", x-cli: {aliases: [answer]}}

    ToolCall:
      type: object
      required: [key, name, input]
      properties:
        key: {type: string, minLength: 1, maxLength: 128, description: The same whenever the caller asks about this one call.}
        name: {type: string, minLength: 1, maxLength: 256, description: The tool's name.}
        input: {type: string, description: "Its input, as a JSON object."}
        outside_workspace: {type: boolean, description: The file that it names lies outside the workspace.}
        unconfined: {type: boolean, description: The agent has no sandbox.}
        waiting: {type: boolean, description: The last verdict was wait.}

    Verdict:
      type: object
      required: [decision, guarded]
      properties:
        decision: {type: string, enum: [allow, deny, wait]}
        guarded: {type: boolean, description: "A policy or a budget applies, so the caller must not go on while the server cannot be reached."}
        message: {type: string, description: For the agent.}
        answers: {$ref: "#/components/schemas/Answers"}
