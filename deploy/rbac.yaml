# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: v1
kind: Namespace
metadata:
  name: sandglass-system
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandglass-agent
  labels:
    app.kubernetes.io/name: sandglass
    app.kubernetes.io/component: agent
  namespace: sandglass-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandglass-operator
  labels:
    app.kubernetes.io/name: sandglass
    app.kubernetes.io/component: operator
  namespace: sandglass-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: sandglass
  name: sandglass-agent
rules:
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [get, list, watch]
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-operator
rules:
  - apiGroups: ['']
    resourceNames: [kube-system]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, list]
  - apiGroups: [sandglass.dev]
    resources: [requests]
    verbs: [admit]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames: [sandglass-requested-by]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts/finalizers]
    verbs: [update]
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks]
    verbs: [get, list, watch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch, patch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases/status]
    verbs: [patch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments/finalizers]
    verbs: [update]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps, apps.kruise.io]
    resources: [statefulsets/status]
    verbs: [patch]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets/status]
    verbs: [patch]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, patch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks, maintenancewindows]
    verbs: [get, list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames: [sandglass-window-override]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies/finalizers]
    verbs: [update]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [create, delete]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [create, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [staticpodmonitors]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [staticpodmonitors/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces/status]
    verbs: [patch]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces/finalize]
    verbs: [update]
  - apiGroups: [registry.tkestack.io]
    resources: [namespaces, registrynamespaces]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [runbooks/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [create]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns/finalizers]
    verbs: [update]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows, metricchecks]
    verbs: [get, list, watch]
  - apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusters]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: ['']
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames: [sandglass-runbook-rights, sandglass-run-rights, sandglass-window-override]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [sandglass.dev]
    resources: [approvals/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames: [sandglass-approval-rights]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows/status]
    verbs: [patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubeapiservers]
    verbs: [get, list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubeapiservers/status]
    verbs: [patch]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators]
    verbs: [get, list, watch, create]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators/status]
    verbs: [patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubecontrollermanagers]
    verbs: [get, list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubecontrollermanagers/status]
    verbs: [patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubeschedulers]
    verbs: [get, list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubeschedulers/status]
    verbs: [patch]
  - apiGroups: [operator.openshift.io]
    resources: [etcds]
    verbs: [get, list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [etcds/status]
    verbs: [patch]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsrequests/status]
    verbs: [patch]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsrequests/finalizers]
    verbs: [update]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusters]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [components]
    verbs: [get, list, watch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [componentdefinitions, componentversions, shardingdefinitions]
    verbs: [get, list, watch]
  - apiGroups: [workloads.kubeblocks.io]
    resources: [instancesets]
    verbs: [get]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backups, restores]
    verbs: [get, list, watch, create]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backuppolicies]
    verbs: [get, list]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [actionsets]
    verbs: [get, list]
  - apiGroups: [parameters.kubeblocks.io]
    resources: [parameters]
    verbs: [get, list, watch, create]
  - apiGroups: ['']
    resources: [pods, services, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  - apiGroups: ['']
    resources: [services]
    verbs: [create]
  - apiGroups: ['']
    resources: [pods]
    verbs: [delete]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames: [sandglass-tasks-need-pod-rights]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsdefinitions]
    verbs: [get, list, watch, patch]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsdefinitions/status]
    verbs: [patch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps.kubeblocks.io]
    resources: [opsrequests/status]
    verbs: [patch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [opsrequests/finalizers]
    verbs: [update]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusters, configurations]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusterdefinitions, clusterversions]
    verbs: [get]
  - apiGroups: [workloads.kubeblocks.io]
    resources: [replicatedstatemachines]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch, patch]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backups]
    verbs: [get, list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/name: sandglass
  name: sandglass-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sandglass-agent
subjects:
  - kind: ServiceAccount
    name: sandglass-agent
    namespace: sandglass-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sandglass-operator
subjects:
  - kind: ServiceAccount
    name: sandglass-operator
    namespace: sandglass-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-leader-election
  namespace: sandglass-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: operator
    app.kubernetes.io/name: sandglass
  name: sandglass-leader-election
  namespace: sandglass-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: sandglass-leader-election
subjects:
  - kind: ServiceAccount
    name: sandglass-operator
    namespace: sandglass-system
