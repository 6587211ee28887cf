# An Application lies in its destination project if that is on this server, and otherwise at the platform.
paths:
  /applications:
    get:
      operationId: listApplications
      summary: List applications
      x-permission: {needs: "application:list", on: each}
      x-cli: {commands: [get applications, application list]}
      responses:
        "200":
          description: The applications that the caller may see, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationList"}}}
    post:
      operationId: createApplication
      summary: Keep a project in step with a git repository
      description: It takes ownership of the destination project. One that is remote, or does not exist yet, takes gitops:admin.
      x-permission: {on: signed-in}
      x-cli:
        commands: [create application, application create]
        args: [name]
        example: acpctl create application shop --repo https://example.com/fleet.git --path overlays/prod --project shop --auto-sync
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationCreate"}}}
      responses:
        "201":
          description: The new application.
          content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}

  /applications/{application_id}:
    parameters:
      - $ref: "#/components/parameters/ApplicationID"
    get:
      operationId: getApplication
      summary: Show an application
      x-permission: {needs: "application:read", on: object}
      x-cli: {commands: [get application, application get, describe application], args: [application_id]}
      responses:
        "200":
          description: The application.
          content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}
    patch:
      operationId: updateApplication
      summary: Change an application
      description: From then on it syncs with the caller's rights.
      x-permission: {needs: "application:update", on: object}
      x-cli: {commands: [update application, application update], args: [application_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationPatch"}}}
      responses:
        "200":
          description: The changed application.
          content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}
    delete:
      operationId: deleteApplication
      summary: Delete an application
      description: What it has synced stays.
      x-permission: {needs: "application:delete", on: object}
      x-cli: {commands: [delete application, application delete], args: [application_id]}
      responses:
        "204": {description: Deleted.}

  /applications/{application_id}/sync:
    parameters:
      - $ref: "#/components/parameters/ApplicationID"
    post:
      operationId: syncApplication
      summary: Apply what git holds to the destination
      description: It answers when the first attempt has ended, or after half a minute with operation_phase still Running.
      x-permission: {needs: "application:update", on: object}
      x-cli: {commands: [sync application, application sync], args: [application_id]}
      requestBody:
        required: false
        content: {application/json: {schema: {$ref: "#/components/schemas/SyncRequest"}}}
      responses:
        "200":
          description: How it went.
          content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}

  /applications/{application_id}/refresh:
    parameters:
      - $ref: "#/components/parameters/ApplicationID"
    post:
      operationId: refreshApplication
      summary: Compare git with the destination, and change nothing there
      x-permission: {needs: "application:update", on: object}
      x-cli: {commands: [refresh application, application refresh], args: [application_id]}
      responses:
        "200":
          description: What it found.
          content: {application/json: {schema: {$ref: "#/components/schemas/Application"}}}

  /applications/{application_id}/status:
    parameters:
      - $ref: "#/components/parameters/ApplicationID"
    get:
      operationId: getApplicationStatus
      summary: Show how each resource differs from git
      x-permission: {needs: "application:read", on: object}
      x-cli: {commands: [application status], args: [application_id]}
      responses:
        "200":
          description: What the last refresh or sync found.
          content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationStatus"}}}

  /applications/{application_id}/syncs:
    parameters:
      - $ref: "#/components/parameters/ApplicationID"
    get:
      operationId: listApplicationSyncs
      summary: List an application's syncs
      x-permission: {needs: "application:read", on: object}
      x-cli: {commands: [application history], args: [application_id]}
      responses:
        "200":
          description: The syncs, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/ApplicationSyncList"}}}

components:
  parameters:
    ApplicationID: {name: application_id, in: path, required: true, description: The application's name or id., schema: {type: string}}

  schemas:
    ApplicationFields:
      allOf:
        - type: object
          properties:
            source_target_revision: {type: string, nullable: true, maxLength: 256, x-cli: {aliases: [revision]}, x-default: main, description: "A branch, a tag or a commit. The default is main."}
            source_credential_id: {type: string, nullable: true, x-cli: {aliases: [source-credential]}, description: "A github, gitlab or ssh credential of yours, for a private repository."}
            source_known_hosts: {type: string, nullable: true, description: "For SSH, the host's keys as ssh-keyscan prints them."}
            destination_ambient_url: {type: string, nullable: true, maxLength: 2048, x-cli: {aliases: [ambient-url]}, description: Another server to sync to.}
            credential_id: {type: string, nullable: true, x-cli: {aliases: [credential]}, description: An ambient credential of yours for that server.}
            auto_sync: {type: boolean, nullable: true, description: Syncs when git changes.}
            auto_prune: {type: boolean, nullable: true, description: "Deletes what it manages once git no longer has it, but never a project."}
            self_heal: {type: boolean, nullable: true, description: Syncs when the destination has drifted.}
            sync_options: {type: string, nullable: true, maxLength: 256, description: CreateProject=true creates the destination project.}
            retry_limit: {type: integer, format: int32, nullable: true, minimum: 0, maximum: 100, x-default: 3, description: How often a failed sync is tried again. The default is 3.}
        - $ref: "common.yaml#/components/schemas/Labeled"

    ApplicationKeys:
      type: object
      properties:
        name: {$ref: "agent.yaml#/components/schemas/AgentName"}
        source_repo_url: {type: string, minLength: 1, maxLength: 2048, x-cli: {aliases: [repo]}, description: "The git repository, over HTTPS or SSH."}
        source_path: {type: string, maxLength: 1024, x-cli: {aliases: [path]}, description: The repository's directory with the kustomization.}
        destination_project: {type: string, minLength: 1, maxLength: 63, description: The project to sync to.}

    ApplicationState:
      type: object
      required: [sync_status, health_status]
      properties:
        sync_status: {type: string, description: "Synced, OutOfSync or Unknown."}
        health_status: {type: string, description: "Healthy, Degraded, Progressing or Unknown."}
        sync_revision: {type: string, description: The commit of the last sync that succeeded.}
        operation_phase: {type: string, description: "Running, Succeeded or Failed, once it has been synced."}
        operation_message: {type: string}
        last_synced_at: {$ref: "common.yaml#/components/schemas/Time"}
        refreshed_at: {$ref: "common.yaml#/components/schemas/Time"}

    Application:
      x-cli: {columns: [name, sync_status, health_status, destination_project, operation_message], wide: [operation_phase, sync_revision, source_repo_url, source_path, last_synced_at]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name, source_repo_url, source_path, destination_project, last_editor]
          properties:
            name: {type: string}
            source_repo_url: {type: string}
            source_path: {type: string}
            destination_project: {type: string}
            last_editor: {type: string, description: The user with whose rights it syncs.}
            conditions: {$ref: "common.yaml#/components/schemas/Conditions"}
        - $ref: "#/components/schemas/ApplicationFields"
        - $ref: "#/components/schemas/ApplicationState"

    ApplicationCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name, source_repo_url, source_path, destination_project]
          properties:
            name: {$ref: "agent.yaml#/components/schemas/AgentName"}
            source_repo_url: {type: string, minLength: 1, maxLength: 2048, x-cli: {aliases: [repo]}, description: "The git repository, over HTTPS or SSH."}
            source_path: {type: string, maxLength: 1024, x-cli: {aliases: [path]}, description: The repository's directory with the kustomization.}
            destination_project: {type: string, minLength: 1, maxLength: 63, description: The project to sync to.}
        - $ref: "#/components/schemas/ApplicationFields"

    ApplicationPatch:
      allOf:
        - $ref: "common.yaml#/components/schemas/LabelChanges"
        - $ref: "#/components/schemas/ApplicationKeys"
        - $ref: "#/components/schemas/ApplicationFields"
        - type: object
          properties:
            operation_phase: {type: string, x-cli: {hidden: true}, description: Running asks for a sync.}
            sync_status: {type: string, x-cli: {hidden: true}, description: Unknown asks for a refresh.}

    SyncRequest:
      type: object
      properties:
        prune: {type: boolean, nullable: true, description: Takes the place of auto_prune for this sync.}
        prune_project: {type: boolean, description: "With prune, also deletes the project, and all that is in it, if git no longer has it."}
        revision: {type: string, maxLength: 256, description: "Another branch, tag or commit, for this sync alone and with your own rights."}

    ApplicationStatus:
      allOf:
        - $ref: "#/components/schemas/ApplicationState"
        - type: object
          required: [resource_status]
          properties:
            conditions: {$ref: "common.yaml#/components/schemas/Conditions"}
            resource_status: {type: array, items: {$ref: "#/components/schemas/ResourceStatus"}}

    ResourceStatus:
      type: object
      x-cli: {columns: [kind, name, status, health, message]}
      required: [kind, name, status, health]
      properties:
        kind: {type: string}
        name: {type: string}
        status: {type: string, description: "Synced, OutOfSync, Skipped, Forbidden, Conflict, Failed or Pruned."}
        health: {type: string}
        message: {type: string}
        diff: {type: array, items: {$ref: "#/components/schemas/FieldDiff"}}

    FieldDiff:
      type: object
      x-cli: {columns: [field, live, desired]}
      required: [field, live, desired]
      properties:
        field: {type: string}
        live: {type: string}
        desired: {type: string}

    ApplicationSync:
      type: object
      x-cli: {columns: [created_at, phase, trigger, revision, message], wide: [actor, attempts, prune, finished_at]}
      required: [id, kind, trigger, actor, phase, attempts, created_at]
      properties:
        id: {type: string}
        kind: {type: string}
        trigger: {type: string, description: "manual, commit or drift."}
        actor: {type: string, description: The user with whose rights it ran.}
        revision: {type: string}
        prune: {type: boolean}
        prune_project: {type: boolean}
        attempts: {type: integer, format: int32}
        phase: {type: string}
        message: {type: string}
        created_at: {$ref: "common.yaml#/components/schemas/Time"}
        finished_at: {$ref: "common.yaml#/components/schemas/Time"}
