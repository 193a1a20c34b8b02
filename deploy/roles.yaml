# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: view
    app.kubernetes.io/name: sandglass
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
  name: sandglass-view
rules:
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts]
    verbs: [get, list, watch]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets]
    verbs: [get, list, watch]
  - apiGroups: [apps.kruise.io]
    resources: [statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [apps.kruise.io]
    resources: [daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks]
    verbs: [get, list, watch]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows]
    verbs: [get, list, watch]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [clusters]
    verbs: [get, list, watch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: edit
    app.kubernetes.io/name: sandglass
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
  name: sandglass-edit
rules:
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets, statefulsets, daemonsets]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces]
    verbs: [patch]
  - apiGroups: [business.tkestack.io]
    resources: [imagenamespaces/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [run]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsrequests]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [apps.kubeblocks.io]
    resources: [opsrequests]
    verbs: [create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: admin
    app.kubernetes.io/name: sandglass
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
  name: sandglass-admin
rules:
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [approve, override]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [approve]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows]
    verbs: [create, update, patch, delete, deletecollection, override]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: approver
    app.kubernetes.io/name: sandglass
  name: sandglass-approver
rules:
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [get, list, watch, approve]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get, list, watch, approve]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [get, list, watch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: overrider
    app.kubernetes.io/name: sandglass
  name: sandglass-overrider
rules:
  - apiGroups: [sandglass.dev]
    resources: [releasepolicies]
    verbs: [get, list, watch, approve, override]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get, list, watch, approve]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [get, list, watch, create]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows]
    verbs: [get, list, watch, override]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: runner
    app.kubernetes.io/name: sandglass
  name: sandglass-runner
rules:
  - apiGroups: [sandglass.dev]
    resources: [runbooks]
    verbs: [get, list, watch, run]
  - apiGroups: [sandglass.dev]
    resources: [runbookruns]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [sandglass.dev]
    resources: [approvals]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [maintenancewindows]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sandglass-admission-reader
  labels:
    app.kubernetes.io/name: sandglass
    app.kubernetes.io/component: admission-reader
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames:
      [
        sandglass-crr-labels-come-from-admission,
        sandglass-crr-is-fixed-once-admitted,
        sandglass-no-resume-with-recreate,
        sandglass-release-access,
        sandglass-policy-access,
        sandglass-standalone-release-access,
        sandglass-traffic-needs-rights,
        sandglass-window-override,
        sandglass-tasks-need-pod-rights,
        sandglass-runbook-rights,
        sandglass-run-rights,
        sandglass-approval-rights,
        sandglass-requested-by,
        sandglass-action-log
      ]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resourceNames:
      [
        sandglass-keep-routes,
        sandglass-changed-by,
        sandglass-hold-new-templates,
        sandglass-applied-generation,
        sandglass-requested-by,
        sandglass-action-log
      ]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sandglass-admission-reader
  labels:
    app.kubernetes.io/name: sandglass
    app.kubernetes.io/component: admission-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: sandglass-admission-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
