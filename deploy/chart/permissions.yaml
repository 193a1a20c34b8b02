# Generated from src/kinds by `npm run manifests`. Do not edit it.
# What the operator needs for each kind that it serves. The chart grants these, and `sandglass doctor` checks them.
# `scope: Cluster` marks what is in no namespace. With `namespaces`, the other rules hold only in those.
# `tasks` is for kubeblocks.allowTasks, `traffic` for traffic.enabled, `notifications` for receivers,
# and `outside.*` for namespaces that are not served.
# The descriptors give the reason for each right that is not obvious.
common:
  - { apiGroups: [''], resources: [namespaces], verbs: [get], resourceNames: [kube-system], scope: Cluster }
  - { apiGroups: [''], resources: [events], verbs: [create, list] }
  - { apiGroups: [sandglass.dev], resources: [requests], verbs: [admit], scope: Cluster }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-requested-by],
      scope: Cluster,
    }
ContainerRecreateRequest:
  - {
      apiGroups: [apps.kruise.io],
      resources: [containerrecreaterequests],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [patch] }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
  - { apiGroups: [''], resources: [pods/status], verbs: [patch] }
  - { apiGroups: [''], resources: [pods], verbs: [patch] }
  - { apiGroups: [''], resources: [nodes], verbs: [get], scope: Cluster }
WorkloadRestart:
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts/finalizers], verbs: [update] }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [create] }
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, watch] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [list, watch] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [list] }
  - {
      apiGroups: [apps.kruise.io],
      resources: [clonesets, statefulsets, daemonsets],
      verbs: [get, list, watch],
    }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch] }
  - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch] }
BatchRelease:
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch, patch] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases/status], verbs: [patch] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases/finalizers], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments/finalizers], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [statefulsets, daemonsets], verbs: [get, list, watch, patch] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [list] }
  - { apiGroups: [apps, apps.kruise.io], resources: [statefulsets/status], verbs: [patch] }
  - { apiGroups: [apps.kruise.io], resources: [clonesets/status], verbs: [patch] }
  - {
      apiGroups: [apps.kruise.io],
      resources: [clonesets, statefulsets, daemonsets],
      verbs: [get, list, watch, patch],
    }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, patch] }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch, create, patch, delete] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [mutatingwebhookconfigurations],
      verbs: [get, list, watch],
      scope: Cluster,
    }
  - { apiGroups: [sandglass.dev], resources: [metricchecks, maintenancewindows], verbs: [get, list, watch] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-window-override],
      scope: Cluster,
    }
ReleasePolicy:
  - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [get, list, watch, patch] }
  - { apiGroups: [sandglass.dev], resources: [releasepolicies/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [releasepolicies/finalizers], verbs: [update] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [create, delete] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [create, delete] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings],
      verbs: [get, list, watch],
      scope: Cluster,
    }
MetricCheck:
  - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch, patch] }
  - { apiGroups: [sandglass.dev], resources: [metricchecks/status], verbs: [patch] }
OpsRequest:
  - {
      apiGroups: [operations.kubeblocks.io],
      resources: [opsrequests],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests/status], verbs: [patch] }
  - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests/finalizers], verbs: [update] }
  - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list, watch, patch] }
  - { apiGroups: [apps.kubeblocks.io], resources: [components], verbs: [get, list, watch] }
  - {
      apiGroups: [apps.kubeblocks.io],
      resources: [componentdefinitions, componentversions, shardingdefinitions],
      verbs: [get, list, watch],
      scope: Cluster,
    }
  - { apiGroups: [workloads.kubeblocks.io], resources: [instancesets], verbs: [get] }
  - {
      apiGroups: [dataprotection.kubeblocks.io],
      resources: [backups, restores],
      verbs: [get, list, watch, create],
    }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backuppolicies], verbs: [get, list] }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [actionsets], verbs: [get, list], scope: Cluster }
  - { apiGroups: [parameters.kubeblocks.io], resources: [parameters], verbs: [get, list, watch, create] }
  - { apiGroups: [''], resources: [pods, services, persistentvolumeclaims], verbs: [get, list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get], scope: Cluster }
  - { apiGroups: [''], resources: [services], verbs: [create] }
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  - { apiGroups: [''], resources: [configmaps], verbs: [get, patch] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-tasks-need-pod-rights],
      scope: Cluster,
    }
OpsDefinition:
  - {
      apiGroups: [operations.kubeblocks.io],
      resources: [opsdefinitions],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - {
      apiGroups: [operations.kubeblocks.io],
      resources: [opsdefinitions/status],
      verbs: [patch],
      scope: Cluster,
    }
OpsRequest.legacy:
  - { apiGroups: [apps.kubeblocks.io], resources: [opsrequests], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [apps.kubeblocks.io], resources: [opsrequests/status], verbs: [patch] }
  - { apiGroups: [apps.kubeblocks.io], resources: [opsrequests/finalizers], verbs: [update] }
  - {
      apiGroups: [apps.kubeblocks.io],
      resources: [clusters, configurations],
      verbs: [get, list, watch, patch],
    }
  - {
      apiGroups: [apps.kubeblocks.io],
      resources: [clusterdefinitions, clusterversions],
      verbs: [get],
      scope: Cluster,
    }
  - {
      apiGroups: [workloads.kubeblocks.io],
      resources: [replicatedstatemachines],
      verbs: [get, list, watch, patch],
    }
  - { apiGroups: [apps], resources: [statefulsets, deployments], verbs: [get, list, watch, patch] }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backups], verbs: [get, list, watch, create] }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backuppolicies], verbs: [get, list] }
  - { apiGroups: [''], resources: [pods, services, persistentvolumeclaims], verbs: [get, list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get], scope: Cluster }
  - { apiGroups: [''], resources: [services], verbs: [create] }
  - { apiGroups: [''], resources: [pods], verbs: [delete] }
  - { apiGroups: [''], resources: [configmaps], verbs: [get, patch] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-tasks-need-pod-rights],
      scope: Cluster,
    }
StaticPodMonitor:
  - {
      apiGroups: [sandglass.dev],
      resources: [staticpodmonitors],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [sandglass.dev], resources: [staticpodmonitors/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch], scope: Cluster }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
KubeAPIServer:
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubeapiservers],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [kubeapiservers/status], verbs: [patch], scope: Cluster }
  - {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators],
      verbs: [get, list, watch, create],
      scope: Cluster,
    }
  - { apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
KubeControllerManager:
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubecontrollermanagers],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubecontrollermanagers/status],
      verbs: [patch],
      scope: Cluster,
    }
  - {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators],
      verbs: [get, list, watch, create],
      scope: Cluster,
    }
  - { apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
KubeScheduler:
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubeschedulers],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [kubeschedulers/status], verbs: [patch], scope: Cluster }
  - {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators],
      verbs: [get, list, watch, create],
      scope: Cluster,
    }
  - { apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
Etcd:
  - {
      apiGroups: [operator.openshift.io],
      resources: [etcds],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [etcds/status], verbs: [patch], scope: Cluster }
  - {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators],
      verbs: [get, list, watch, create],
      scope: Cluster,
    }
  - { apiGroups: [config.openshift.io], resources: [clusteroperators/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
ImageNamespace:
  - {
      apiGroups: [business.tkestack.io],
      resources: [imagenamespaces],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [business.tkestack.io], resources: [imagenamespaces/status], verbs: [patch] }
  - { apiGroups: [business.tkestack.io], resources: [imagenamespaces/finalize], verbs: [update] }
  - {
      apiGroups: [registry.tkestack.io],
      resources: [namespaces, registrynamespaces],
      verbs: [get, list, watch, create, patch, delete],
      scope: Cluster,
    }
Runbook:
  - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get, list, watch, patch] }
  - { apiGroups: [sandglass.dev], resources: [runbooks/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [create] }
RunbookRun:
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns/finalizers], verbs: [update] }
  - { apiGroups: [sandglass.dev], resources: [runbooks], verbs: [get] }
  - { apiGroups: [sandglass.dev], resources: [maintenancewindows, metricchecks], verbs: [get, list, watch] }
  - {
      apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io],
      resources: [opsrequests],
      verbs: [get, list, watch, create, patch, delete],
    }
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts], verbs: [get, list, watch, create, patch] }
  - {
      apiGroups: [rollouts.kruise.io],
      resources: [batchreleases],
      verbs: [get, list, watch, create, patch, delete],
    }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch] }
  - { apiGroups: [batch], resources: [cronjobs], verbs: [get] }
  - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list] }
  - {
      apiGroups: [apps],
      resources: [deployments, statefulsets, daemonsets],
      verbs: [get, list, watch, patch],
    }
  - {
      apiGroups: [apps.kruise.io],
      resources: [clonesets, statefulsets, daemonsets],
      verbs: [get, list, watch, patch],
    }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [list] }
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [list, patch, delete] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, patch] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-runbook-rights, sandglass-run-rights, sandglass-window-override],
      scope: Cluster,
    }
Approval:
  - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [sandglass.dev], resources: [approvals/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get] }
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
      verbs: [get],
      resourceNames: [sandglass-approval-rights],
      scope: Cluster,
    }
MaintenanceWindow:
  - { apiGroups: [sandglass.dev], resources: [maintenancewindows], verbs: [get, list, watch, patch] }
  - { apiGroups: [sandglass.dev], resources: [maintenancewindows/status], verbs: [patch] }
agent:
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [get, list, watch] }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [patch] }
  - { apiGroups: [''], resources: [pods], verbs: [get] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
  - { apiGroups: [''], resources: [pods], verbs: [list, watch], scope: Cluster }
traffic:
  - {
      apiGroups: [gateway.networking.k8s.io],
      resources: [httproutes, grpcroutes],
      verbs: [get, list, watch, patch],
    }
  - { apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list, watch] }
  - { apiGroups: [''], resources: [services], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
  - { apiGroups: [batch], resources: [cronjobs], verbs: [get, list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, delete] }
tasks:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [pods], verbs: [create, delete] }
  - { apiGroups: [''], resources: [secrets, serviceaccounts], verbs: [get] }
  - { apiGroups: [''], resources: [persistentvolumeclaims], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, patch], scope: Cluster }
  - { apiGroups: [workloads.kubeblocks.io], resources: [instancesets], verbs: [patch] }
  - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [create] }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backups/status], verbs: [patch] }
outside.backups:
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backups], verbs: [get] }
outside.restores:
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backups/status], verbs: [patch] }
outside.exec:
  - { apiGroups: [''], resources: [pods], verbs: [get, list, create, delete] }
  - { apiGroups: [''], resources: [events], verbs: [list] }
notifications:
  - { apiGroups: [''], resources: [namespaces], verbs: [get] }
outside.events:
  - { apiGroups: [''], resources: [events], verbs: [create] }
