apiVersion: v1
kind: Namespace
metadata:
  name: sandglass-system
  labels:
    # The agent shares the node's network and mounts its container runtime's socket.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandglass-operator
  namespace: sandglass-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sandglass-operator
rules:
  # Its UID is the default cluster ID.
  - apiGroups: ['']
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  # It lists them to pass on why something waits.
  - apiGroups: ['']
    resources: [events]
    verbs: [create, list]
  # To tell whether a request's author is proved.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [sandglass-requested-by]
    verbs: [get]

  # ContainerRecreateRequest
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
  # An annotation, which makes the kubelet sync a pod's volumes.
  - apiGroups: ['']
    resources: [pods]
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get]

  # BatchRelease
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases]
    verbs: [get, list, watch, patch]
  - apiGroups: [rollouts.kruise.io]
    resources: [batchreleases/status]
    verbs: [patch]
  # To own a canary Deployment, and to give a ReplicaSet its Deployment as owner.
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
  - apiGroups: [apps.kruise.io]
    resources: [clonesets, statefulsets, daemonsets]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list, create, delete]
  # To put a held workload's currentRevision back.
  - apiGroups: [apps, apps.kruise.io]
    resources: [statefulsets/status]
    verbs: [patch]
  - apiGroups: [apps.kruise.io]
    resources: [clonesets/status]
    verbs: [patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, patch]
  # It creates only a DaemonSet's stable pods.
  - apiGroups: ['']
    resources: [pods]
    verbs: [create, patch, delete]
  # To notice Kruise Rollouts.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [get, list, watch]

  # ReleasePolicy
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
  # To tell whether admission holds new templates.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
    verbs: [get, list, watch]

  # WorkloadRestart
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts]
    verbs: [get, list, watch, delete]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts/status]
    verbs: [patch]
  - apiGroups: [sandglass.dev]
    resources: [workloadrestarts/finalizers]
    verbs: [update]
  - apiGroups: [apps.kruise.io]
    resources: [containerrecreaterequests]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]

  # MetricCheck
  - apiGroups: [sandglass.dev]
    resources: [metricchecks]
    verbs: [get, list, watch]
  - apiGroups: [sandglass.dev]
    resources: [metricchecks/status]
    verbs: [patch]

  # OpsRequest. Only an operator with --kubeblocks needs these.
  - apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io]
    resources: [opsrequests]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io]
    resources: [opsrequests/status]
    verbs: [patch]
  # To own what a request creates.
  - apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io]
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
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsdefinitions]
    verbs: [get, list, watch, patch]
  - apiGroups: [operations.kubeblocks.io]
    resources: [opsdefinitions/status]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [apps.kubeblocks.io]
    resources: [components, componentdefinitions, componentversions, shardingdefinitions]
    verbs: [get, list, watch]
  - apiGroups: [workloads.kubeblocks.io]
    resources: [instancesets]
    verbs: [get]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backups, restores]
    verbs: [get, list, watch, create]
  - apiGroups: [dataprotection.kubeblocks.io]
    resources: [backuppolicies, actionsets]
    verbs: [get, list]
  - apiGroups: [parameters.kubeblocks.io]
    resources: [parameters]
    verbs: [get, list, watch, create]
  - apiGroups: ['']
    resources: [services, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get]
  # Only as a dry run, before an Expose.
  - apiGroups: ['']
    resources: [services]
    verbs: [create]
  # The HA switch.
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, patch]

  # StaticPodMonitor
  - apiGroups: [sandglass.dev]
    resources: [staticpodmonitors]
    verbs: [get, list, watch, patch]
  - apiGroups: [sandglass.dev]
    resources: [staticpodmonitors/status]
    verbs: [patch]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [list, watch]

  # OpenShift's static pods. Only an operator with --openshift needs these.
  - apiGroups: [operator.openshift.io]
    resources: [kubeapiservers, kubecontrollermanagers, kubeschedulers, etcds]
    verbs: [get, list, watch, patch]
  - apiGroups: [operator.openshift.io]
    resources: [kubeapiservers/status, kubecontrollermanagers/status, kubeschedulers/status, etcds/status]
    verbs: [patch]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators]
    verbs: [get, list, watch, create]
  - apiGroups: [config.openshift.io]
    resources: [clusteroperators/status]
    verbs: [patch]

  # ImageNamespace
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sandglass-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sandglass-operator }
subjects:
  - { kind: ServiceAccount, name: sandglass-operator, namespace: sandglass-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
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
  name: sandglass-leader-election
  namespace: sandglass-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: sandglass-leader-election }
subjects:
  - { kind: ServiceAccount, name: sandglass-operator, namespace: sandglass-system }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: sandglass-agent
  namespace: sandglass-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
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
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sandglass-agent
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sandglass-agent }
subjects:
  - { kind: ServiceAccount, name: sandglass-agent, namespace: sandglass-system }
