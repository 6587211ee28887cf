paths:
  /credentials:
    get:
      operationId: listCredentials
      summary: List credentials
      x-permission: {needs: "credential:list", on: each}
      x-cli: {commands: [get credentials, credential list]}
      parameters:
        - {name: provider, in: query, description: Only those of this provider., schema: {$ref: "#/components/schemas/Provider"}}
      responses:
        "200":
          description: The credentials that the caller may see, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/CredentialList"}}}
    post:
      operationId: createCredential
      summary: Store a credential
      description: The caller becomes its owner. No session can use it until it is bound.
      x-permission: {on: signed-in}
      x-cli:
        commands: [create credential, credential create]
        args: [name]
        example: acpctl credential create shop-github --provider github --token-file token.txt
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CredentialCreate"}}}
      responses:
        "201":
          description: The new credential, without its token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}

  /credentials/{credential_id}:
    parameters:
      - $ref: "#/components/parameters/CredentialID"
    get:
      operationId: getCredential
      summary: Show a credential
      x-permission: {needs: "credential:read", on: object}
      x-cli: {commands: [get credential, credential get, describe credential], args: [credential_id]}
      responses:
        "200":
          description: The credential, without its token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
    patch:
      operationId: updateCredential
      summary: Change a credential, or replace its token
      x-permission: {needs: "credential:update", on: object}
      x-cli: {commands: [update credential, credential update], args: [credential_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CredentialPatch"}}}
      responses:
        "200":
          description: The changed credential, without its token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
    delete:
      operationId: deleteCredential
      summary: Delete a credential with its bindings
      description: Its token is erased.
      x-permission: {needs: "credential:delete", on: object}
      x-cli: {commands: [delete credential, credential delete], args: [credential_id]}
      responses:
        "204": {description: Deleted.}

  /credentials/{credential_id}/token:
    parameters:
      - $ref: "#/components/parameters/CredentialID"
    get:
      operationId: getCredentialToken
      summary: Read a credential's token
      description: This is for the platform's own parts, on the internal listener. People get 403, admins too.
      x-permission: {needs: "credential:fetch_token", on: object}
      x-cli: {commands: [credential token], args: [credential_id]}
      parameters:
        - {name: known_version, in: query, description: The version that the caller has. The token is left empty if that is still current., schema: {type: string, maxLength: 64}}
      responses:
        "200":
          description: The token.
          content: {application/json: {schema: {$ref: "#/components/schemas/CredentialToken"}}}

  /credentials/{credential_id}/compare:
    parameters:
      - $ref: "#/components/parameters/CredentialID"
    post:
      operationId: compareCredentialToken
      summary: Ask whether a credential holds a token
      description: This is how apply knows that it has nothing to change.
      x-permission: {needs: "credential:update", on: object}
      x-cli: {commands: [credential compare], args: [credential_id]}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CredentialSecret"}}}
      responses:
        "200":
          description: The answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comparison"}}}

  /sessions/{session_id}/credentials:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
    get:
      operationId: getSessionCredentials
      summary: Show which credentials a session gets
      description: For each provider it gets the one bound to itself, else to its agent, else to its project, else globally.
      x-permission: {needs: "session:list_credentials", on: session}
      x-cli: {commands: [session credentials], args: [session_id]}
      responses:
        "200":
          description: One for each provider that has any.
          content: {application/json: {schema: {$ref: "#/components/schemas/SessionCredentials"}}}

components:
  parameters:
    CredentialID: {name: credential_id, in: path, required: true, description: The credential's name or id., schema: {type: string}}

  schemas:
    Provider:
      type: string
      description: The service that the credential is for.
      enum: [ambient, anthropic, github, gitlab, google, jira, kubeconfig, ssh, vertex, webhook]

    CredentialFields:
      allOf:
        - type: object
          properties:
            description: {type: string, nullable: true, description: What the credential is for.}
            url: {type: string, nullable: true, maxLength: 2048, description: "The service's address, if it is not the provider's public one."}
            email: {type: string, nullable: true, maxLength: 320, description: The account's email address. Jira needs it.}
        - $ref: "common.yaml#/components/schemas/Labeled"

    CredentialSecret:
      type: object
      properties:
        token: {type: string, nullable: true, writeOnly: true, description: "The secret: a token, a service account's JSON or a kubeconfig."}

    Credential:
      x-cli: {columns: [name, provider, url, created_at], wide: [id, description, labels]}
      allOf:
        - $ref: "common.yaml#/components/schemas/Object"
        - type: object
          required: [name, provider]
          properties:
            name: {type: string}
            provider: {$ref: "#/components/schemas/Provider"}
            oauth: {type: boolean, description: "It came from OAuth, and the server keeps it fresh."}
        - $ref: "#/components/schemas/CredentialFields"

    CredentialName:
      type: string
      pattern: "^[A-Za-z0-9]([A-Za-z0-9 ._-]*[A-Za-z0-9])?$"
      maxLength: 63
      description: Letters and digits, with spaces, dots, hyphens or underscores between them, such as shop-github.

    CredentialCreate:
      allOf:
        - $ref: "common.yaml#/components/schemas/Create"
        - type: object
          required: [name, provider]
          properties:
            name: {$ref: "#/components/schemas/CredentialName"}
            provider: {$ref: "#/components/schemas/Provider"}
        - $ref: "#/components/schemas/CredentialSecret"
        - $ref: "#/components/schemas/CredentialFields"

    CredentialPatch:
      allOf:
        - type: object
          properties:
            name: {$ref: "#/components/schemas/CredentialName"}
            provider: {$ref: "#/components/schemas/Provider", x-cli: {hidden: true}}
        - $ref: "#/components/schemas/CredentialSecret"
        - $ref: "#/components/schemas/CredentialFields"
        - $ref: "common.yaml#/components/schemas/LabelChanges"

    CredentialToken:
      type: object
      x-cli: {print: token}
      required: [credential_id, provider, token]
      properties:
        credential_id: {type: string}
        provider: {$ref: "#/components/schemas/Provider"}
        token: {type: string}
        version: {type: string, description: Changes whenever the credential does.}
        oauth: {type: boolean, description: The token is an OAuth access token.}
        url: {type: string}
        email: {type: string}

    Comparison:
      type: object
      x-cli: {print: same}
      required: [same]
      properties:
        same: {type: boolean}

    SessionCredentials:
      type: object
      x-cli: {print: credentials}
      required: [kind, credentials]
      properties:
        kind: {type: string}
        credentials: {type: array, items: {$ref: "#/components/schemas/SessionCredential"}}

    SessionCredential:
      type: object
      x-cli: {columns: [name, provider, bound_to], wide: [credential_id]}
      required: [credential_id, name, provider, bound_to]
      properties:
        credential_id: {type: string}
        name: {type: string}
        provider: {$ref: "#/components/schemas/Provider"}
        bound_to: {type: string, description: "session, agent, project or global."}
