package: client
output: gen/client/client.go
generate:
  models: true
  client: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [LLM, SDK, CR, MCP, USD]
  nullable-type: true
  prefer-skip-optional-pointer-with-omitzero: true
  user-templates:
    client-with-responses.tmpl: tools/apigen/typed-client.tmpl
compatibility:
  always-prefix-enum-values: true
