# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-operator-tasks
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, patch, delete]
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, delete]
  - apiGroups: ['']
    resources: [secrets, serviceaccounts]
    verbs: [get]
  - apiGroups: ['']
    resources: [persistentvolumeclaims]
    verbs: [create, patch, delete]
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [get, list, patch]
  - apiGroups: [workloads.kubeblocks.io]
    resources: [instancesets]
    verbs: [patch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusters]
    verbs: [create]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backups/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-operator-tasks
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sandglass-operator-tasks
subjects:
  - kind: ServiceAccount
    name: sandglass-operator
    namespace: sandglass-system
