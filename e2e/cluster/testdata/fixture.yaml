apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: ambient-test}
---
# It borrows the runner's image, for its git, and waits to be sent its program.
apiVersion: v1
kind: Pod
metadata:
  name: fixture
  namespace: ambient-test
  labels: {app: fixture}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: fixture
      image: "{{.RunnerImage}}"
      imagePullPolicy: IfNotPresent
      command: [sh, -c, "until [ -e /tmp/sent ]; do sleep 0.2; done; exec /tmp/fixture"]
      env:
        - {name: MODEL_KEY, value: "{{.ModelKey}}"}
      readinessProbe:
        tcpSocket: {port: 8080}
        periodSeconds: 2
        failureThreshold: 100
---
apiVersion: v1
kind: Service
metadata: {name: fixture, namespace: ambient-test}
spec:
  selector: {app: fixture}
  ports: [{name: world, port: 8080}, {name: ingress, port: 8000}]
