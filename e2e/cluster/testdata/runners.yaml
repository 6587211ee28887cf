image: "{{.SessionImage}}"
imagePullPolicy: IfNotPresent
requireNetworkPolicy: true
networkPolicyWait: 1m
requests: {cpu: 50m, memory: 32Mi, storage: 1Gi}
maxResources: {cpu: "10000"}
egress:
  - to:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: ambient-test}
  # Kubernetes itself, which runners cannot otherwise reach, so that its RBAC is tested too.
  - ports: [{port: {{.KubernetesPort}}}]
    to:
      - ipBlock: {cidr: "{{.KubernetesIP}}/32"}
