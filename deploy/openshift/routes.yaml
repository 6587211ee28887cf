# Only these paths get in, so /metrics does not.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-api
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /api
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-sessions
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /ambient.v1.SessionService
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-ready
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /readyz
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-openapi
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /openapi.json
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-projects
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /ambient.v1.ProjectService
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-project-settings
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /ambient.v1.ProjectSettingsService
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-users
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /ambient.v1.UserService
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-inbox
  annotations: {haproxy.router.openshift.io/timeout: 1h}
spec:
  host: ambient.example.com
  path: /ambient.v1.InboxService
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: ambient-console
spec:
  host: ambient.example.com
  path: /ui
  to: {kind: Service, name: ambient-api}
  port: {targetPort: http}
  tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}
