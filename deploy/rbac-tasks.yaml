# For the OpsRequests that run pods, read Secrets or destroy volumes: Custom, RebuildInstance, Restore,
# and the legacy DataScript and Switchover. Without it they wait, and name the permission that they lack.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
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
  name: sandglass-operator-tasks
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sandglass-operator-tasks }
subjects:
  - { kind: ServiceAccount, name: sandglass-operator, namespace: sandglass-system }
