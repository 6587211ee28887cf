# Only the listed paths get in, so /metrics does not. Event streams need a controller that does not buffer them.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ambient
spec:
  tls:
    - {hosts: [ambient.example.com], secretName: ambient-tls}
  rules:
    - host: ambient.example.com
      http:
        paths:
          - {path: /api, pathType: Prefix, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ui, pathType: Prefix, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /openapi.json, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /readyz, pathType: Prefix, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ambient.v1.SessionService, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ambient.v1.ProjectService, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ambient.v1.ProjectSettingsService, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ambient.v1.UserService, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
          - {path: /ambient.v1.InboxService, pathType: ImplementationSpecific, backend: {service: {name: ambient-api, port: {name: http}}}}
