# A template, which deploy_test.go fills in.
resources: [deploy/trial, fixture.yaml]
images:
  - {name: localhost/ambient, newName: "{{name .PlatformImage}}", newTag: "{{tag .PlatformImage}}"}
  - {name: docker.io/library/postgres, newName: "{{name .PostgresImage}}", newTag: "{{tag .PostgresImage}}"}
configMapGenerator:
  - name: ambient-control-plane-env
    namespace: ambient
    behavior: merge
    literals:
      - "ANTHROPIC_BASE_URL={{.FixtureURL}}"
      - "AMBIENT_START_DEADLINE={{.StartDeadline}}"
      - ANTHROPIC_VERTEX_PROJECT_ID=shop-models
      - CLOUD_ML_REGION=europe-west1
  - name: ambient-runners
    namespace: ambient
    behavior: replace
    files: [runners.yaml]
