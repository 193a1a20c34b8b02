# Gives every Deployment labelled signs-sessions=true a new signing key, three at a time.
# Each reads the Secret NAME-keys as it starts: it signs with `current`, and also accepts `previous`.
#
#   sandglass run rotate-keys --reason 'quarterly rotation'
apiVersion: sandglass.dev/v1alpha1
kind: MaintenanceWindow
metadata:
  name: office-hours
spec:
  timeZone: America/New_York
  open:
    - { cron: '0 9 * * 1-4', duration: 7h }
---
apiVersion: sandglass.dev/v1alpha1
kind: MetricCheck
metadata:
  name: refused-sessions
spec:
  query: |
    (sum(rate(http_requests_total{namespace="{{namespace}}", job="{{workload}}", code="401"}[1m])) or vector(0))
    /
    sum(rate(http_requests_total{namespace="{{namespace}}", job="{{workload}}"}[1m]))
  max: 0.05
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: new-key
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: new-key
rules:
  - {
      apiGroups: [''],
      resources: [secrets],
      resourceNames: [cart-keys, search-keys, shop-keys],
      verbs: [get, patch],
    }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: new-key
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: new-key }
subjects: [{ kind: ServiceAccount, name: new-key }]
---
# The key is made in the Job, so it passes through neither the run nor Temporal.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: new-key
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: new-key
          containers:
            - name: rotate
              # Any image with a shell and kubectl.
              image: alpine/kubectl:1.34.1
              terminationMessagePolicy: FallbackToLogsOnError
              command:
                - sh
                - -ec
                - |
                  secret="secret/$SANDGLASS_TARGET-keys"
                  # A second try must not push out the key that is in use.
                  last=$(kubectl get "$secret" -o jsonpath='{.metadata.annotations.rotated-by}')
                  [ "$last" != "$SANDGLASS_RUN" ] || exit 0
                  old=$(kubectl get "$secret" -o jsonpath='{.data.current}')
                  kubectl patch "$secret" --type merge --patch-file /dev/stdin <<PATCH
                  metadata: { annotations: { rotated-by: "$SANDGLASS_RUN" } }
                  data: { previous: "$old", current: "$(head -c 32 /dev/urandom | base64)" }
                  PATCH
---
apiVersion: sandglass.dev/v1alpha1
kind: Runbook
metadata:
  name: rotate-keys
spec:
  forEach:
    apiVersion: apps/v1
    kind: Deployment
    selector: { matchLabels: { signs-sessions: 'true' } }
    concurrency: 3
    # At the first failure it begins no further Deployment, and waits for a person.
    maxFailures: 0
  steps:
    - { name: new-key, window: office-hours, timeout: 5m, job: new-key }
    - name: restart
      timeout: 30m
      restart:
        workloadRef: { apiVersion: apps/v1, kind: Deployment, name: '${target.name}' }
        maxUnavailable: 25%
    - { name: healthy, timeout: 15m, checks: { names: [refused-sessions], for: 5m } }
---
# The security team may start it, with no right to read a Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: run-rotate-keys
rules:
  - { apiGroups: [sandglass.dev], resources: [runbooks], resourceNames: [rotate-keys], verbs: [get, run] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: run-rotate-keys
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-rotate-keys }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: security }]
