paths:
  /sessions/{session_id}/oauth/{provider}/url:
    parameters:
      - $ref: "session.yaml#/components/parameters/SessionID"
      - {name: provider, in: path, required: true, description: "A provider that the operator has set up, such as github.", schema: {type: string}}
    get:
      operationId: getOAuthURL
      summary: Begin to give a session access to your account at a provider
      description: Agreeing at the URL stores a credential that you own, and binds it to the session. The URL works once, for ten minutes.
      x-permission: {needs: "role_binding:create", on: session}
      x-cli: {commands: [session oauth], args: [session_id, provider]}
      responses:
        "200":
          description: Where to go in a browser.
          content: {application/json: {schema: {$ref: "#/components/schemas/OAuthURL"}}}

  /oauth/callback:
    get:
      operationId: finishOAuth
      summary: Finish giving a session access
      description: The provider sends the browser here.
      security: []
      x-permission: {on: public}
      x-cli: {commands: [session oauth-finish]}
      parameters:
        - {name: state, in: query, required: true, description: The state that the URL held., schema: {type: string, maxLength: 256}}
        - {name: code, in: query, description: The provider's code., schema: {type: string, maxLength: 4096}}
        - {name: error, in: query, description: Why the provider gave no code., schema: {type: string, maxLength: 256}}
      responses:
        "200":
          description: The credential is stored and bound.
          content: {application/json: {schema: {$ref: "common.yaml#/components/schemas/Done"}}}

components:
  schemas:
    OAuthURL:
      type: object
      x-cli: {print: url}
      required: [url]
      properties:
        url: {type: string}
