paths:
  /whoami:
    get:
      operationId: whoami
      summary: Show who the server takes you for
      x-permission: {on: signed-in}
      x-cli: {commands: [whoami], custom: true}
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}

  /access_review:
    get:
      operationId: reviewAccess
      summary: Say whether you may do something, and by which binding
      x-permission: {on: signed-in}
      x-cli:
        commands: [auth can-i]
        args: [permission]
        custom: true
        example: acpctl auth can-i agent:start --agent fixer
      parameters:
        - {name: permission, in: query, required: true, description: "As resource:action, such as agent:start.", schema: {type: string, maxLength: 128}}
        - {name: project_id, in: query, description: The project's name., schema: {type: string}}
        - {name: agent_id, in: query, x-cli: {aliases: [agent]}, description: The agent's name or id., schema: {type: string}}
        - {name: session_id, in: query, x-cli: {aliases: [session]}, description: The session's id., schema: {type: string}}
        - {name: credential_id, in: query, x-cli: {aliases: [credential]}, description: The credential's name or id., schema: {type: string}}
      responses:
        "200":
          description: The answer. It is no for an object that does not exist.
          content: {application/json: {schema: {$ref: "#/components/schemas/AccessReview"}}}

  /auth/config:
    get:
      operationId: getAuthConfig
      summary: Show where to sign in
      security: []
      x-permission: {on: public}
      x-cli: {commands: [auth config]}
      responses:
        "200":
          description: The OIDC issuer, if the server has one.
          content: {application/json: {schema: {$ref: "#/components/schemas/AuthConfig"}}}

  /auth/links:
    post:
      operationId: createSignInLink
      summary: Open the console, signed in as you
      description: The link works once, within an hour. An API token cannot create one.
      x-permission: {on: signed-in}
      x-cli: {commands: [console], custom: true, example: acpctl console --no-browser}
      responses:
        "201":
          description: The link.
          content: {application/json: {schema: {$ref: "#/components/schemas/SignInLink"}}}

  /auth/sign_in:
    post:
      operationId: signIn
      summary: Trade a one-time code for a token, as the console does
      description: >-
        The code is that of a sign-in link or, with code_verifier and redirect_uri, an authorization code of the
        OIDC issuer. The token is an API token, so it can be listed and revoked.
      security: []
      x-permission: {on: public}
      x-cli: {commands: [auth redeem], args: [code], example: acpctl auth redeem CODE}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}
      responses:
        "201":
          description: The new token, with its secret.
          content: {application/json: {schema: {$ref: "api_token.yaml#/components/schemas/IssuedAPIToken"}}}

  /version:
    get:
      operationId: getVersion
      summary: Show the server's version
      security: []
      x-permission: {on: public}
      x-cli: {commands: [version], custom: true}
      responses:
        "200":
          description: The version.
          content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}

components:
  schemas:
    Identity:
      type: object
      required: [kind, username, type, roles]
      properties:
        kind: {type: string}
        username: {type: string}
        type: {type: string, description: "user, runner, sidecar or control-plane."}
        expires_at: {$ref: "common.yaml#/components/schemas/Time"}
        roles:
          type: array
          items: {$ref: "#/components/schemas/HeldRole"}

    HeldRole:
      type: object
      required: [role, scope]
      properties:
        role: {type: string}
        scope: {type: string}
        scope_id: {type: string}
        binding_id: {type: string, description: "The role binding, if the role comes from one."}
        group: {type: string, description: "The OIDC group, if the role comes from a project's group_access."}

    AccessReview:
      type: object
      required: [kind, allowed, permission]
      properties:
        kind: {type: string}
        allowed: {type: boolean}
        permission: {type: string}
        by: {$ref: "#/components/schemas/HeldRole"}

    AuthConfig:
      type: object
      required: [kind]
      properties:
        kind: {type: string}
        issuer: {type: string}
        client_id: {type: string, description: The public client that acpctl and the console sign in with.}
        authorization_endpoint: {type: string, description: Where a browser signs in. It is absent until the server has reached the issuer.}

    SignInLink:
      type: object
      required: [kind, path, expires_at]
      properties:
        kind: {type: string}
        path: {type: string, description: What follows the server's address. It holds a secret.}
        expires_at: {$ref: "common.yaml#/components/schemas/Time"}

    SignIn:
      type: object
      required: [code]
      properties:
        code: {type: string, minLength: 1, maxLength: 4096, description: The one-time code.}
        code_verifier: {type: string, maxLength: 128, description: The PKCE verifier of an authorization code.}
        redirect_uri: {type: string, maxLength: 2048, description: Where the issuer sent the authorization code.}

    Version:
      type: object
      required: [version, build_time, git_tag]
      properties:
        version: {type: string}
        build_time: {type: string, description: The time of the commit that it was built from.}
        git_tag: {type: string, description: Empty unless that commit has a tag.}
