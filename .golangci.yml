version: "2"

run:
  build-tags: [cluster, browser, sdks, soak, install]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exptostd
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - predeclared
    - revive
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        clients:
          files: ["**/cli/**", "**/controlplane/**", "**/runnerd/**", "**/sdk/**", "!$test"]
          deny:
            - {pkg: github.com/ambient-fleet/ambient/handlers, desc: clients know the server only through the SDK}
            - {pkg: github.com/ambient-fleet/ambient/gen/oas, desc: clients know the server only through the SDK}
            - {pkg: github.com/ambient-fleet/ambient/gen/db, desc: only the API server has a database}
            - {pkg: github.com/ambient-fleet/ambient/internal/database, desc: only the API server has a database}
            - {pkg: github.com/jackc/pgx, desc: only the API server has a database}
        server:
          files: ["**/handlers/**", "**/internal/**", "!**/internal/ambient/**", "!$test"]
          deny:
            - {pkg: github.com/ambient-fleet/ambient/cli, desc: only the ambient command joins the parts}
            - {pkg: github.com/ambient-fleet/ambient/controlplane, desc: only the ambient command joins the parts}
            - {pkg: github.com/ambient-fleet/ambient/runnerd, desc: only the ambient command joins the parts}
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      # An assertion that lets the test go on reports more, and the floats compared here are exact.
      disable: [require-error, float-compare]
  exclusions:
    paths: [^gen/, node_modules]
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [noctx, bodyclose]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ambient-fleet/ambient]
  exclusions:
    paths: [^gen/, node_modules]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
