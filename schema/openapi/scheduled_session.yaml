# A schedule lies at its agent, and takes the permissions that agents take.
paths:
  /projects/{project_id}/scheduled-sessions:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
    get:
      operationId: listScheduledSessions
      summary: List a project's schedules
      x-permission: {needs: "agent:list", on: each}
      x-cli: {commands: [get scheduled-sessions, scheduled-session list]}
      responses:
        "200":
          description: The schedules that the caller may see, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSessionList"}}}
    post:
      operationId: createScheduledSession
      summary: Create a schedule
      x-permission: {needs: "agent:create", on: project}
      x-cli:
        commands: [create scheduled-session, scheduled-session create]
        args: [name]
        example: acpctl scheduled-session create nightly --agent fixer --schedule "0 2 * * 1-5" --timezone Europe/Paris --prompt "Fix what fails."
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSessionCreate"}}}
      responses:
        "201":
          description: The new schedule.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSession"}}}

  /projects/{project_id}/scheduled-sessions/{sched_id}:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    get:
      operationId: getScheduledSession
      summary: Show a schedule
      x-permission: {needs: "agent:read", on: object}
      x-cli: {commands: [get scheduled-session, scheduled-session get, describe scheduled-session], args: [sched_id]}
      responses:
        "200":
          description: The schedule.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSession"}}}
    patch:
      operationId: updateScheduledSession
      summary: Change a schedule
      description: From then on it runs with the caller's rights.
      x-permission: {needs: "agent:update", on: object}
      x-cli: {commands: [update scheduled-session, scheduled-session update], args: [sched_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSessionPatch"}}}
      responses:
        "200":
          description: The changed schedule.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSession"}}}
    delete:
      operationId: deleteScheduledSession
      summary: Delete a schedule
      description: Its sessions stay.
      x-permission: {needs: "agent:delete", on: object}
      x-cli: {commands: [delete scheduled-session, scheduled-session delete], args: [sched_id]}
      responses:
        "204": {description: Deleted.}

  /projects/{project_id}/scheduled-sessions/{sched_id}/suspend:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    post:
      operationId: suspendScheduledSession
      summary: Keep a schedule from firing
      x-permission: {needs: "agent:update", on: object}
      x-cli: {commands: [scheduled-session suspend], args: [sched_id]}
      responses:
        "200":
          description: The schedule.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSession"}}}

  /projects/{project_id}/scheduled-sessions/{sched_id}/resume:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    post:
      operationId: resumeScheduledSession
      summary: Let a schedule fire again, from now on
      x-permission: {needs: "agent:update", on: object}
      x-cli: {commands: [scheduled-session resume], args: [sched_id]}
      responses:
        "200":
          description: The schedule.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduledSession"}}}

  /projects/{project_id}/scheduled-sessions/{sched_id}/trigger:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    post:
      operationId: triggerScheduledSession
      summary: Run a schedule now, with your own rights
      x-permission: {needs: "agent:start", on: object}
      x-cli: {commands: [scheduled-session trigger], args: [sched_id]}
      responses:
        "200":
          description: The session that it started.
          content: {application/json: {schema: {$ref: "#/components/schemas/Triggered"}}}

  /projects/{project_id}/scheduled-sessions/{sched_id}/runs:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    get:
      operationId: listScheduleSessions
      summary: List the sessions that a schedule started
      x-permission: {needs: "session:list", on: object}
      x-cli: {commands: [scheduled-session sessions], args: [sched_id]}
      responses:
        "200":
          description: The sessions, newest first.
          content: {application/json: {x-ogen-raw-response: true, schema: {$ref: "session.yaml#/components/schemas/SessionList"}}}

  /projects/{project_id}/scheduled-sessions/{sched_id}/history:
    parameters:
      - $ref: "project.yaml#/components/parameters/ProjectID"
      - $ref: "#/components/parameters/ScheduleID"
    get:
      operationId: listScheduleRuns
      summary: List what became of each time that a schedule was due
      x-permission: {needs: "agent:read", on: object}
      x-cli: {commands: [scheduled-session runs], args: [sched_id]}
      responses:
        "200":
          description: The runs, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/ScheduleRunList"}}}

components:
  parameters:
    ScheduleID: {name: sched_id, in: path, required: true, description: The schedule's name or id., schema: {type: string}}

  schemas:
    Cron:
      type: string
      maxLength: 256
      description: Five cron fields, such as "0 2 * * 1-5", or a word such as @daily.

    ScheduledSessionFields:
      allOf:
        - type: object
          properties:
            agent_id: {type: string, nullable: true, x-cli: {aliases: [agent]}, description: "The name or id of the agent to start. With none, each run is a session of no agent."}
            description: {type: string, nullable: true, description: What the schedule is for.}
            timezone: {type: string, nullable: true, maxLength: 64, x-default: UTC, description: "An IANA zone, such as Europe/Paris. The default is UTC."}
            enabled: {type: boolean, nullable: true, x-default: true, description: False suspends it. The default is true.}
            session_prompt: {type: string, nullable: true, x-cli: {aliases: [prompt]}, description: The task of each run.}
            timeout: {type: integer, format: int32, nullable: true, minimum: 0, description: The seconds after which a run is stopped. Zero means never.}
            inactivity_timeout: {type: integer, format: int32, nullable: true, minimum: 0, description: The seconds with nothing to do after which a run is stopped. Zero leaves it to the agent.}
            stop_on_run_finished: {type: boolean, nullable: true, x-default: true, description: False lets a run's session go on after its turn. The default is true.}
            runner_type: {type: string, nullable: true, maxLength: 64, x-default: claude-code, x-choices: [claude-code], description: "The bridge to the agent's program. There is one, claude-code."}
        - $ref: "usage.yaml#/components/schemas/Budgeted"
        - $ref: "common.yaml#/components/schemas/Labeled"

    ScheduledSession:
      x-cli: {columns: [name, schedule, timezone, enabled, next_run_at], wide: [id, agent_id, last_run_at, last_editor]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name, project_id, schedule, last_editor]
          properties:
            name: {type: string}
            project_id: {type: string}
            schedule: {type: string}
            last_editor: {type: string, description: The user with whose rights it runs.}
            last_run_at: {$ref: "common.yaml#/components/schemas/Time"}
            next_run_at: {$ref: "common.yaml#/components/schemas/Time"}
            next_runs: {type: array, items: {type: string}, description: "Its next three times, in its own zone."}
        - $ref: "#/components/schemas/ScheduledSessionFields"

    ScheduledSessionCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name, schedule]
          properties:
            name: {$ref: "agent.yaml#/components/schemas/AgentName"}
            schedule: {$ref: "#/components/schemas/Cron"}
        - $ref: "#/components/schemas/ScheduledSessionFields"

    ScheduledSessionPatch:
      allOf:
        - $ref: "common.yaml#/components/schemas/LabelChanges"
        - type: object
          properties:
            name: {$ref: "agent.yaml#/components/schemas/AgentName"}
            schedule: {$ref: "#/components/schemas/Cron"}
        - $ref: "#/components/schemas/ScheduledSessionFields"

    Triggered:
      type: object
      x-cli: {columns: [session_id, status]}
      required: [status, session_id]
      properties:
        status: {type: string, description: Always triggered.}
        session_id: {type: string}

    ScheduleRun:
      type: object
      x-cli: {columns: [due_at, outcome, session_id, reason], wide: [manual, created_at]}
      required: [id, kind, due_at, manual, outcome, created_at]
      properties:
        id: {type: string}
        kind: {type: string}
        due_at: {$ref: "common.yaml#/components/schemas/Time"}
        manual: {type: boolean, description: Someone triggered it.}
        outcome: {type: string, description: "fired, skipped, missed or failed."}
        reason: {type: string}
        session_id: {type: string}
        created_at: {$ref: "common.yaml#/components/schemas/Time"}
