apiVersion: apps/v1
kind: Deployment
metadata:
  name: ambient-control-plane
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 2}
  selector:
    matchLabels: {app.kubernetes.io/name: ambient-control-plane}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ambient-control-plane}
    spec:
      serviceAccountName: ambient-control-plane
      enableServiceLinks: false # their variables would begin with AMBIENT_, as flags' do
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ambient-control-plane}
      containers:
        - name: ambient
          image: localhost/ambient:dev
          args: [control-plane, --data-dir=/tmp/data, --kubernetes-config=/etc/ambient/config/runners.yaml]
          envFrom:
            - configMapRef: {name: ambient-control-plane-env}
          env:
            - {name: AMBIENT_SIGNING_KEY_FILE, value: /etc/ambient/secret/signing-key}
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: {name: ambient, key: model-key, optional: true}
          ports:
            - {name: token, containerPort: 8080}
            - {name: canary, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: token}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /healthz, port: token}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: token}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending it callers
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: secret, mountPath: /etc/ambient/secret, readOnly: true}
            - {name: config, mountPath: /etc/ambient/config, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {}
        - name: secret
          secret:
            secretName: ambient
            items: [{key: signing-key, path: signing-key}]
        - name: config
          configMap: {name: ambient-runners}
---
apiVersion: v1
kind: Service
metadata:
  name: ambient-control-plane
spec:
  selector: {app.kubernetes.io/name: ambient-control-plane}
  ports:
    - {name: token, port: 8080}
---
# Headless, so that a runner tries both ports on one replica. A dead one could otherwise pass for its policy.
apiVersion: v1
kind: Service
metadata:
  name: ambient-canary
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: ambient-control-plane}
  ports:
    - {name: canary, port: 8081}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: ambient-control-plane
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: ambient-control-plane}
