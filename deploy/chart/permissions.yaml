# What the operator needs for each kind that it serves. The chart grants these, and `sandglass doctor` checks them.
# `scope: Cluster` marks what is in no namespace. With `namespaces`, the other rules hold only in those.
common:
  # Its UID is the default cluster ID.
  - { apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get], scope: Cluster }
  # It lists them to pass on why something waits.
  - { apiGroups: [''], resources: [events], verbs: [create, list] }
  # No such resource exists. Our admission policies know the operator by this right.
  - { apiGroups: [sandglass.dev], resources: [requests], verbs: [admit], scope: Cluster }
  # To tell whether a request's author is proved, and may run a pod.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [sandglass-requested-by, sandglass-tasks-need-pod-rights]
    verbs: [get]
    scope: Cluster

ContainerRecreateRequest:
  - {
      apiGroups: [apps.kruise.io],
      resources: [containerrecreaterequests],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [patch] }
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }
  - { apiGroups: [''], resources: [pods/status], verbs: [patch] }
  # An annotation, which makes the kubelet sync a pod's volumes.
  - { apiGroups: [''], resources: [pods], verbs: [patch] }
  - { apiGroups: [''], resources: [nodes], verbs: [get], scope: Cluster }

# Besides ContainerRecreateRequest's.
WorkloadRestart:
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts], verbs: [get, list, watch, delete] }
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [workloadrestarts/finalizers], verbs: [update] }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [create] }
  - { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, watch] }
  - { apiGroups: [apps], resources: [replicasets, controllerrevisions], verbs: [list] }
  - {
      apiGroups: [apps.kruise.io],
      resources: [clonesets, statefulsets, daemonsets],
      verbs: [get, list, watch],
    }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [list, watch] }
  - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch] }

BatchRelease:
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch, patch] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases/status], verbs: [patch] }
  # To own a canary Deployment, and to give a ReplicaSet its Deployment as owner.
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases/finalizers], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments/finalizers], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [statefulsets, daemonsets], verbs: [get, list, watch, patch] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [list] }
  # To put a held workload's currentRevision back.
  - { apiGroups: [apps, apps.kruise.io], resources: [statefulsets/status], verbs: [patch] }
  - { apiGroups: [apps.kruise.io], resources: [clonesets/status], verbs: [patch] }
  - {
      apiGroups: [apps.kruise.io],
      resources: [clonesets, statefulsets, daemonsets],
      verbs: [get, list, watch, patch],
    }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch, patch] }
  # It creates only a DaemonSet's stable pods.
  - { apiGroups: [''], resources: [pods], verbs: [get, list, watch, create, patch, delete] }
  # To notice Kruise Rollouts.
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [mutatingwebhookconfigurations],
      verbs: [get, list, watch],
      scope: Cluster,
    }
  - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch] }

# Besides BatchRelease's.
ReleasePolicy:
  - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [get, list, watch, patch] }
  - { apiGroups: [sandglass.dev], resources: [releasepolicies/status], verbs: [patch] }
  - { apiGroups: [sandglass.dev], resources: [releasepolicies/finalizers], verbs: [update] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [create, delete] }
  # To keep a copy of a Deployment's stable template.
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [create, delete] }
  # To tell whether admission holds new templates.
  - {
      apiGroups: [admissionregistration.k8s.io],
      resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings],
      verbs: [get, list, watch],
      scope: Cluster,
    }

MetricCheck:
  - { apiGroups: [sandglass.dev], resources: [metricchecks], verbs: [get, list, watch] }
  - { apiGroups: [sandglass.dev], resources: [metricchecks/status], verbs: [patch] }

OpsRequest:
  - {
      apiGroups: [operations.kubeblocks.io],
      resources: [opsrequests],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests/status], verbs: [patch] }
  # To own what a request creates.
  - { apiGroups: [operations.kubeblocks.io], resources: [opsrequests/finalizers], verbs: [update] }
  - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [get, list, watch, patch] }
  - { apiGroups: [apps.kubeblocks.io], resources: [components], verbs: [get, list, watch] }
  - apiGroups: [apps.kubeblocks.io]
    resources: [componentdefinitions, componentversions, shardingdefinitions]
    verbs: [get, list, watch]
    scope: Cluster
  - { apiGroups: [workloads.kubeblocks.io], resources: [instancesets], verbs: [get] }
  - {
      apiGroups: [dataprotection.kubeblocks.io],
      resources: [backups, restores],
      verbs: [get, list, watch, create],
    }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backuppolicies], verbs: [get, list] }
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [actionsets], verbs: [get, list], scope: Cluster }
  - { apiGroups: [parameters.kubeblocks.io], resources: [parameters], verbs: [get, list, watch, create] }
  - &parts { apiGroups: [''], resources: [pods, services, persistentvolumeclaims], verbs: [get, list, watch] }
  - &jobs { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch] }
  - &classes { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get], scope: Cluster }
  # Only as a dry run, before an Expose.
  - &trial { apiGroups: [''], resources: [services], verbs: [create] }
  # A failing pod that KubeBlocks would not replace with its repair.
  - &repair { apiGroups: [''], resources: [pods], verbs: [delete] }
  # The HA switch.
  - &switch { apiGroups: [''], resources: [configmaps], verbs: [get, patch] }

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
  - *parts
  - *jobs
  - *classes
  - *trial
  - *repair
  - *switch

# Opt-in: for the OpsRequests that run pods, read Secrets or destroy volumes.
tasks:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [pods], verbs: [create, delete] }
  - { apiGroups: [''], resources: [secrets, serviceaccounts], verbs: [get] }
  - { apiGroups: [''], resources: [persistentvolumeclaims], verbs: [create, patch, delete] }
  - { apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, patch], scope: Cluster }
  - { apiGroups: [workloads.kubeblocks.io], resources: [instancesets], verbs: [patch] }
  - { apiGroups: [apps.kubeblocks.io], resources: [clusters], verbs: [create] }
  # Before a Restore, to sort the list of pods by which KubeBlocks hands out a Backup's data.
  - &sorting { apiGroups: [dataprotection.kubeblocks.io], resources: [backups/status], verbs: [patch] }

StaticPodMonitor:
  - {
      apiGroups: [sandglass.dev],
      resources: [staticpodmonitors],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [sandglass.dev], resources: [staticpodmonitors/status], verbs: [patch], scope: Cluster }
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch], scope: Cluster }
  - &pods { apiGroups: [''], resources: [pods], verbs: [get, list, watch] }

KubeAPIServer:
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubeapiservers],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [kubeapiservers/status], verbs: [patch], scope: Cluster }
  - &operators {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators],
      verbs: [get, list, watch, create],
      scope: Cluster,
    }
  - &versions {
      apiGroups: [config.openshift.io],
      resources: [clusteroperators/status],
      verbs: [patch],
      scope: Cluster,
    }
  - *pods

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
  - *operators
  - *versions
  - *pods

KubeScheduler:
  - {
      apiGroups: [operator.openshift.io],
      resources: [kubeschedulers],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [kubeschedulers/status], verbs: [patch], scope: Cluster }
  - *operators
  - *versions
  - *pods

Etcd:
  - {
      apiGroups: [operator.openshift.io],
      resources: [etcds],
      verbs: [get, list, watch, patch],
      scope: Cluster,
    }
  - { apiGroups: [operator.openshift.io], resources: [etcds/status], verbs: [patch], scope: Cluster }
  - *operators
  - *versions
  - *pods

ImageNamespace:
  - {
      apiGroups: [business.tkestack.io],
      resources: [imagenamespaces],
      verbs: [get, list, watch, patch, delete],
    }
  - { apiGroups: [business.tkestack.io], resources: [imagenamespaces/status], verbs: [patch] }
  - { apiGroups: [business.tkestack.io], resources: [imagenamespaces/finalize], verbs: [update] }
  - apiGroups: [registry.tkestack.io]
    resources: [namespaces, registrynamespaces]
    verbs: [get, list, watch, create, patch, delete]
    scope: Cluster

# With `namespaces`, what it needs outside them. Kubernetes keeps the Events of a cluster-scoped object in `default`.
outside.events:
  - { apiGroups: [''], resources: [events], verbs: [create] }
# Where `allowReferences` leads.
outside.backups:
  - { apiGroups: [dataprotection.kubeblocks.io], resources: [backups], verbs: [get] }
outside.restores:
  - *sorting
# In KubeBlocks' own namespace, if `allowReferences` leads there.
outside.exec:
  - { apiGroups: [''], resources: [pods], verbs: [get, list, create, delete] }
  - { apiGroups: [''], resources: [events], verbs: [list] }

agent:
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests], verbs: [get, list, watch] }
  - { apiGroups: [apps.kruise.io], resources: [containerrecreaterequests/status], verbs: [patch] }
  - { apiGroups: [''], resources: [pods], verbs: [get] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
  # It watches its node's pods in every namespace, since kruise-daemon may run in any.
  - { apiGroups: [''], resources: [pods], verbs: [list, watch], scope: Cluster }
