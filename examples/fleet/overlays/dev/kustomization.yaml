kind: Kustomization
resources:
  - ../../base
commonLabels:
  env: dev
patches:
  - path: workers.yaml
    target:
      kind: Agent
      labelSelector: role=worker
