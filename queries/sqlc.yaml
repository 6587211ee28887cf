version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: .
    gen:
      go:
        package: db
        out: ../gen/db
        sql_package: pgx/v5
        emit_db_tags: true
        emit_pointers_for_null_types: true
        query_parameter_limit: 1
        inflection_exclude_table_names: [project_settings]
        initialisms: [api, id, url, uid, llm, sdk, cr, mcp, usd]
        overrides:
          - {db_type: timestamptz, go_type: time.Time}
          - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
          - {column: "*.labels", go_type: {type: "map[string]string"}}
          - {column: "*.annotations", go_type: {type: "map[string]string"}}
          - {column: "*.environment_variables", go_type: {type: "map[string]string"}}
          - {column: "*.conditions", go_type: {import: github.com/ambient-fleet/ambient/sdk/wire, type: Condition, slice: true}}
          - {column: "*.mcp_servers", go_type: {import: github.com/ambient-fleet/ambient/sdk/wire, type: MCPServers}}
          - {column: "*.answers", go_type: {type: "map[string]string"}}
