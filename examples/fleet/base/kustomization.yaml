kind: Kustomization
resources:
  - project.yaml
  - agents.yaml
