image: registry.example.com/ambient-runner:v1
requireNetworkPolicy: true
openShift: true
egress:
  # The cluster's own registry, to which sessions may push.
  - ports: [{port: 5000}]
    to:
      - namespaceSelector:
          matchLabels: {kubernetes.io/metadata.name: openshift-image-registry}
        podSelector:
          matchLabels: {docker-registry: default}
