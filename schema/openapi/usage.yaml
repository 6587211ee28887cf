paths:
  /usage:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectHeader"
    get:
      operationId: getUsage
      summary: Total what sessions have spent
      description: It counts the sessions that the caller may see, deleted ones too. Days are in UTC.
      x-permission: {needs: "session:list", on: each}
      x-cli: {commands: [usage], example: "acpctl usage --by agent,day --since 2026-01-01"}
      parameters:
        - {name: project_id, in: query, description: Only this project's., schema: {type: string}}
        - name: by
          in: query
          description: What to total by. The default is project and agent.
          explode: false
          schema: {type: array, items: {type: string, enum: [project, agent, schedule, session, model, day]}}
        - {name: since, in: query, description: "The first day, such as 2026-01-31.", schema: {type: string, maxLength: 10}}
        - {name: until, in: query, description: The last day., schema: {type: string, maxLength: 10}}
      responses:
        "200":
          description: The totals.
          content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}

  /sessions/{session_id}/model_calls/review:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    post:
      operationId: reviewModelCall
      summary: Ask whether the budgets allow a call of the model
      description: Only the session's model gateway may. If one is used up, the session is made to wait.
      x-permission: {needs: "session:meter", on: session}
      x-cli: {commands: [runner review-model-call], args: [session_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PlannedCall"}}}
      responses:
        "200":
          description: The verdict.
          content: {application/json: {schema: {$ref: "approval.yaml#/components/schemas/Verdict"}}}

  /projects/{project_id}/notifications:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
    get:
      operationId: listNotifications
      summary: List what was sent to a project's webhook, or is still to be
      x-permission: {needs: "project:update", on: project}
      x-cli: {commands: [get notifications]}
      responses:
        "200":
          description: The notifications, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/NotificationList"}}}

components:
  schemas:
    BudgetUSD:
      type: number
      format: double
      nullable: true
      minimum: 0
      maximum: 1000000000
      x-zero-differs: true
      description: The most that may be spent, in US dollars. Zero allows nothing, and null sets no cap.

    Budgeted:
      type: object
      properties:
        budget_usd: {$ref: "#/components/schemas/BudgetUSD", x-cli: {aliases: [budget]}}
        budget_period: {type: string, nullable: true, pattern: "^(day|month|)$", x-default: month, description: "day or month, in UTC. The default is month."}

    PlannedCall:
      type: object
      required: [model]
      properties:
        model: {type: string, maxLength: 256, description: The model that is asked for.}

    Usage:
      type: object
      x-cli: {print: items}
      required: [kind, cost_usd, items]
      properties:
        kind: {type: string}
        cost_usd: {type: number, format: double, description: The sum of all the items.}
        items: {type: array, items: {$ref: "#/components/schemas/UsageTotal"}}

    UsageTotal:
      type: object
      x-cli: {columns: [of, cost_usd, calls, input_tokens, output_tokens], wide: [cache_read_tokens, cache_write_tokens, unpriced_calls]}
      required: [of, cost_usd, calls, unpriced_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]
      properties:
        of: {type: string, description: "What it is totalled by, in the order asked for, with slashes between."}
        project: {type: string}
        agent: {type: string}
        schedule: {type: string}
        session: {type: string}
        model: {type: string}
        day: {type: string}
        cost_usd: {type: number, format: double}
        calls: {type: integer, format: int64}
        unpriced_calls: {type: integer, format: int64, description: "Those of a model with no price, which cost_usd leaves out."}
        input_tokens: {type: integer, format: int64}
        output_tokens: {type: integer, format: int64}
        cache_read_tokens: {type: integer, format: int64}
        cache_write_tokens: {type: integer, format: int64}

    Notification:
      type: object
      x-cli: {columns: [created_at, event, delivered_at, attempts, last_error], wide: [id, text, next_attempt_at]}
      required: [id, kind, project_id, event, text, object_id, attempts, created_at]
      properties:
        id: {type: string}
        kind: {type: string}
        project_id: {type: string}
        event: {type: string}
        text: {type: string}
        object_id: {type: string, description: "The approval, session, schedule or application that it is about."}
        attempts: {type: integer, format: int32}
        last_error: {type: string}
        next_attempt_at: {$ref: "common.yaml#/components/schemas/Time"}
        delivered_at: {$ref: "common.yaml#/components/schemas/Time"}
        created_at: {$ref: "common.yaml#/components/schemas/Time"}
