paths:
  /projects/{project_id}/agents/{agent_id}/inbox:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "agent.yaml#/components/parameters/AgentID"
    get:
      operationId: listInboxMessages
      summary: List an agent's inbox
      x-permission: {needs: "inbox:list", on: agent}
      x-cli: {commands: [inbox list], args: [agent_id]}
      responses:
        "200":
          description: Unread messages, then read ones, each oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/InboxMessageList"}}}
    post:
      operationId: sendInboxMessage
      summary: Leave a message for an agent
      description: An agent that is at work gets it when its turn ends. Another gets it at its next start, which wake_on_inbox brings about.
      x-permission: {needs: "inbox:create", on: agent}
      x-cli:
        commands: [inbox send]
        args: [agent_id, body]
        example: acpctl inbox send fixer "The cart tests are flaky, too."
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/InboxMessageCreate"}}}
      responses:
        "201":
          description: The new message.
          content: {application/json: {schema: {$ref: "#/components/schemas/InboxMessage"}}}

  /projects/{project_id}/agents/{agent_id}/inbox/{msg_id}:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "agent.yaml#/components/parameters/AgentID"
      - {name: msg_id, in: path, required: true, description: The message's id., schema: {type: string}}
    patch:
      operationId: updateInboxMessage
      summary: Mark an inbox message as read
      x-permission: {needs: "inbox:update", on: agent}
      x-cli: {commands: [inbox mark-read], args: [agent_id, msg_id], defaults: {read: true}}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/InboxMessagePatch"}}}
      responses:
        "200":
          description: The changed message.
          content: {application/json: {schema: {$ref: "#/components/schemas/InboxMessage"}}}
    delete:
      operationId: deleteInboxMessage
      summary: Delete an inbox message
      x-permission: {needs: "inbox:delete", on: agent}
      x-cli: {commands: [inbox delete], args: [agent_id, msg_id]}
      responses:
        "204": {description: Deleted.}

components:
  schemas:
    InboxMessageFields:
      type: object
      required: [body]
      properties:
        body: {type: string, minLength: 1, description: What the agent should know or do.}
        from_agent_id: {type: string, nullable: true, description: "The sender, if it is an agent of the same project."}
        from_name: {type: string, nullable: true, maxLength: 256, description: "The sender's name. The default is that agent's, or yours."}

    InboxMessage:
      x-cli: {columns: [id, from_name, read, body, created_at], wide: [from_agent_id]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [agent_id, read]
          properties:
            agent_id: {type: string}
            read: {type: boolean}
            from_session_id: {type: string, description: The session of the agent that wrote it. Only the server sets it.}
            hops: {type: integer, format: int32, description: How many messages between agents led to this one.}
            held: {type: string, description: "Why it waits until a person starts the agent or writes to it, if it does."}
        - $ref: "#/components/schemas/InboxMessageFields"

    InboxMessageCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - $ref: "#/components/schemas/InboxMessageFields"

    InboxMessagePatch:
      type: object
      properties:
        read: {type: boolean, description: A read message is left out of the next start.}
