kind: Kustomization
resources:
  - ../../base
  - access.yaml
  - nightly.yaml
commonLabels:
  env: prod
patches:
  - path: lead.yaml
