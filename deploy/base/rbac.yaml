# The API server has no rights in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ambient-api
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ambient-control-plane
---
# What the control plane may do everywhere. RBAC cannot select by label, so admission.yaml confines the writes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ambient-control-plane
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    resourceNames: [ambient-namespace-manager]
    verbs: [create, patch]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [ambient-namespace-manager]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ambient-control-plane
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ambient-control-plane}
subjects:
  - {kind: ServiceAccount, name: ambient-control-plane, namespace: ambient}
---
# What it may do in a project's namespace, where it binds itself to this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ambient-namespace-manager
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, secrets, serviceaccounts, services]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ambient-leader
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create] # which cannot be limited to a name
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ambient-control-plane]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ambient-leader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ambient-leader}
subjects:
  - {kind: ServiceAccount, name: ambient-control-plane, namespace: ambient}
