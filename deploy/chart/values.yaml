image:
  # No image is published: build deploy/Dockerfile, push it, and name it here.
  repository: sandglass
  # Default: the chart's appVersion.
  tag: ''
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

temporal:
  # HOST:PORT. Required, unless `development` is enabled.
  address: ''
  namespace: default
  # For links to timelines.
  uiUrl: ''
  # Secrets are read again when they change. An API key or a Secret under `tls` switches TLS on.
  apiKey:
    secretName: ''
    key: api-key
  tls:
    # true, false, or auto.
    enabled: auto
    # The name in the server's certificate, if it is not the address.
    serverName: ''
    # Holds ca.crt, for a server whose certificate no public authority signed.
    caSecretName: ''
    # Holds tls.crt and tls.key, for mutual TLS.
    clientSecretName: ''
  # Temporal's development server, for a first try. It has no authentication, and its histories go with its pod.
  development:
    enabled: false
    image: temporalio/temporal:1.7.0

# The operator gets the permissions of these kinds only. `kubeblocks` and `openshift` add theirs.
# WorkloadRestart needs ContainerRecreateRequest.
# ReleasePolicy needs BatchRelease.
# Runbook needs RunbookRun.
# RunbookRun needs Approval.
kinds:
  [
    ContainerRecreateRequest,
    WorkloadRestart,
    BatchRelease,
    ReleasePolicy,
    MetricCheck,
    StaticPodMonitor,
    ImageNamespace,
    Runbook,
    RunbookRun,
    Approval,
    MaintenanceWindow,
  ]
# The namespaces to serve, which must exist. The operator gets Roles there, in place of rights everywhere. Default: all.
namespaces: []
# With the cluster ID, it names the task queue and the Lease.
installation: sandglass
# Default: the UID of kube-system.
clusterId: ''
clusterDomain: cluster.local
# Pairs such as staging:backups, which let requests in the first namespace reach into the second.
allowReferences: []
logLevel: info

# defer, share or ignore: what to do where Kruise Rollouts is installed.
kruiseRollouts: defer

# The one server that MetricChecks ask.
prometheus:
  url: ''
  # Holds `token`, a bearer token.
  tokenSecretName: ''
  # Holds ca.crt.
  caSecretName: ''
  # The X-Scope-OrgID for Mimir or Cortex.
  tenant: ''
  # Whose checks may ask. Default: all.
  namespaces: []
  # Each selector of a query must match this label to its check's namespace. Default: namespace.
  namespaceLabel: ''
  # Whose checks may read any series.
  unconfinedNamespaces: []
  # The metrics of which any check may read every series, such as a gateway's.
  sharedMetrics: []
  # Where a label-enforcing proxy expects to be told the check's namespace. Either leaves confinement to it.
  namespaceParameter: ''
  namespaceHeader: ''

notifications:
  # Whom to tell when a request needs a person. An edit restarts the operator only if it changes which Secrets are used.
  receivers: []
  # - name: team-chat
  #   # slack, teams, pagerduty or webhook.
  #   type: slack
  #   # In the release's namespace. `key` is `url` by default. PagerDuty needs no URL.
  #   url: { secretName: receivers, key: team-chat }
  #   # A webhook's signing key, or PagerDuty's routing key. `key` is `secret` by default.
  #   # secret: { secretName: receivers }
  #   # Whose requests may use it. Default: all.
  #   namespaces: [prod]
  #   # all, or only what is annotated with sandglass.dev/notify.
  #   subscribe: annotated
  #   # There are also started and succeeded.
  #   events: [needs-approval, stalled, recovered, failed, rolled-back]
  #   # How long a stall must last before it is told.
  #   for: 1m

traffic:
  # Lets releases move requests through Gateway API and run smoke tests. The operator may then edit routes,
  # and create Services and Jobs.
  enabled: false

kubeblocks:
  # current, legacy, or both. Switch KubeBlocks' own OpsRequest controller off first.
  dialects: []
  # Lets the operator run pods, read Secrets and destroy volumes, for Custom, RebuildInstance, Restore,
  # DataScript and the legacy Switchover.
  allowTasks: false
  # When empty, these have the defaults of their flags.
  toolsImage: ''
  namespace: ''
  serviceAccount: ''
  datascriptImage: ''

openshift:
  # Of KubeAPIServer, KubeControllerManager, KubeScheduler and Etcd.
  kinds: []
  # Entries such as Etcd.image=etcd:3.6.
  versions: []

registry:
  # Of new registry namespaces: Private, or Public for anyone to pull from.
  visibility: Private
  # Holds `kubeconfig`, for a TKEStack registry API that this cluster does not serve.
  kubeconfigSecretName: ''

crds:
  # Before each install and upgrade, install the CRDs that are absent and update ours. They stay on uninstall.
  apply: true

# Their names are fixed, so only one release may have them. The mutating ones need the cluster to have their API.
policies:
  noResumeWithRecreate: true
  kruiseDaemonGuard: true
  # Unless this release or another has it, Custom and DataScript requests are refused.
  tasksNeedPodRights: true
  # Who made, changed and steered what, and a ReleasePolicy's `access`.
  requestedBy: true
  holdNewTemplates: true
  # Setting `traffic` or `smokeTests` takes the right to patch routes or to create Jobs.
  trafficNeedsRights: true
  # With traffic.enabled: applying a route's manifest again keeps a release's weights.
  keepRoutes: true
  # Who may write, run and approve a Runbook, and override a window. Unless this release or another has it,
  # runs are refused.
  runbookRights: true

# ClusterRoles for people: NAME-view, -edit, -admin, -approver, -overrider and -runner.
roles:
  # Adds the first three to Kubernetes' own view, edit and admin.
  aggregate: true
  # Lets every authenticated user read our admission policies, so that `history` and `doctor` can tell what is proved.
  publishPolicies: true

operator:
  replicas: 2
  leaseDuration: 10s
  resyncInterval: 30s
  # Keep it at about half of the memory limit: Temporal's core is outside the heap.
  heapMegabytes: 512
  resources:
    requests: { cpu: 100m, memory: 384Mi }
    limits: { memory: 1Gi }
  # null lets OpenShift choose.
  runAsUser: 65532
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ''
  nodeSelector: { kubernetes.io/os: linux }
  tolerations: []
  affinity: {}

# It runs only if `kinds` has ContainerRecreateRequest. Disable it where kruise-daemon serves the nodes.
agent:
  enabled: true
  # For CRI-O, /run/crio/crio.sock; for k3s, /run/k3s/containerd/containerd.sock.
  criSocket: /run/containerd/containerd.sock
  # Where SELinux enforces, a container of the usual type may not use that socket. Elsewhere this has no effect.
  seLinuxOptions: { type: spc_t }
  # With it, httpGet hooks come from the node, as the kubelet's do, so network policies let them through.
  hostNetwork: false
  port: 10231
  # Hosts that httpGet hooks may name, besides the pod's own.
  hookHosts: []
  resources:
    requests: { cpu: 10m, memory: 80Mi }
    limits: { memory: 192Mi }
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ''
  nodeSelector: { kubernetes.io/os: linux }
  tolerations:
    - operator: Exists
  affinity: {}

monitoring:
  # These two need the Prometheus Operator's CRDs.
  podMonitor: false
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  labels: {}
