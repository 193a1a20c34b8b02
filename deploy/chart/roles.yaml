# Generated from src/kinds by `npm run manifests`. Do not edit it.
# What the roles for people hold, for each kind that is served. `everyone` is for roles.publishPolicies.
ContainerRecreateRequest:
  view:
    - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [apps.kruise.io],
        resources: [containerrecreaterequests],
        verbs: [create, update, patch, delete, deletecollection],
      }
WorkloadRestart:
  view:
    - { apiGroups: [sandglass.dev], resources: [workloadrestarts], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [statefulsets], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [daemonsets], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [sandglass.dev],
        resources: [workloadrestarts],
        verbs: [create, update, patch, delete, deletecollection],
      }
BatchRelease:
  edit:
    - {
        apiGroups: [rollouts.kruise.io],
        resources: [batchreleases],
        verbs: [create, update, patch, delete, deletecollection],
      }
    - { apiGroups: [apps.kruise.io], resources: [clonesets, statefulsets, daemonsets], verbs: [patch] }
  admin:
    - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [approve, override] }
  approver:
    - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [get, list, watch, approve] }
    - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch, patch] }
  overrider:
    - {
        apiGroups: [sandglass.dev],
        resources: [releasepolicies],
        verbs: [get, list, watch, approve, override],
      }
    - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch, patch] }
  view:
    - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [statefulsets], verbs: [get, list, watch] }
    - { apiGroups: [apps.kruise.io], resources: [daemonsets], verbs: [get, list, watch] }
ReleasePolicy:
  view:
    - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [sandglass.dev],
        resources: [releasepolicies],
        verbs: [create, update, patch, delete, deletecollection],
      }
MetricCheck:
  view:
    - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [sandglass.dev],
        resources: [metricchecks],
        verbs: [create, update, patch, delete, deletecollection],
      }
OpsRequest:
  view:
    - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests], verbs: [get, list, watch] }
    - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [operations.kubeblocks.io],
        resources: [opsrequests],
        verbs: [create, update, patch, delete, deletecollection],
      }
OpsRequest.legacy:
  view:
    - { apiGroups: [apps.kubeblocks.io], resources: [opsrequests], verbs: [get, list, watch] }
    - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [apps.kubeblocks.io],
        resources: [opsrequests],
        verbs: [create, update, patch, delete, deletecollection],
      }
ImageNamespace:
  edit:
    - { apiGroups: [business.tkestack.io], resources: [imagenamespaces], verbs: [patch] }
    - { apiGroups: [business.tkestack.io], resources: [imagenamespaces/status], verbs: [patch] }
  view:
    - { apiGroups: [business.tkestack.io], resources: [imagenamespaces], verbs: [get, list, watch] }
Runbook:
  edit:
    - {
        apiGroups: [sandglass.dev],
        resources: [runbooks],
        verbs: [create, update, patch, delete, deletecollection],
      }
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [run] }
  admin:
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [approve] }
  approver:
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get, list, watch, approve] }
  overrider:
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get, list, watch, approve] }
  runner:
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get, list, watch, run] }
  view:
    - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get, list, watch] }
RunbookRun:
  approver:
    - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch] }
  overrider:
    - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch, patch] }
  runner:
    - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch, create, patch] }
  view:
    - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch] }
  edit:
    - {
        apiGroups: [sandglass.dev],
        resources: [runbookruns],
        verbs: [create, update, patch, delete, deletecollection],
      }
Approval:
  admin:
    - {
        apiGroups: [sandglass.dev],
        resources: [approvals],
        verbs: [create, update, patch, delete, deletecollection],
      }
  approver:
    - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch, create] }
  overrider:
    - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch, create] }
  runner:
    - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch] }
  view:
    - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch] }
  edit: []
MaintenanceWindow:
  admin:
    - {
        apiGroups: [sandglass.dev],
        resources: [maintenancewindows],
        verbs: [create, update, patch, delete, deletecollection, override],
      }
  overrider:
    - { apiGroups: [sandglass.dev], resources: [maintenancewindows], verbs: [get, list, watch, override] }
  runner:
    - { apiGroups: [sandglass.dev], resources: [maintenancewindows], verbs: [get, list, watch] }
  view:
    - { apiGroups: [sandglass.dev], resources: [maintenancewindows], verbs: [get, list, watch] }
  edit: []
everyone:
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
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
          sandglass-action-log,
        ],
    }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings],
      verbs: [get],
      resourceNames:
        [
          sandglass-keep-routes,
          sandglass-changed-by,
          sandglass-hold-new-templates,
          sandglass-applied-generation,
          sandglass-requested-by,
          sandglass-action-log,
        ],
    }
