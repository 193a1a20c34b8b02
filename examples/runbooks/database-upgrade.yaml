# Upgrades Cluster orders on a Sunday night, and then releases the application that needs the new version.
#
#   sandglass run upgrade-orders -p version=17.5.0 -p image=example.com/shop:2 --dry-run
apiVersion: sandglass.dev/v1alpha1
kind: MaintenanceWindow
metadata:
  name: sunday-night
spec:
  timeZone: Europe/Berlin
  open:
    - { cron: '0 1 * * 0', duration: 4h }
  freezes:
    - { from: '2027-12-18T00:00:00Z', until: '2028-01-03T00:00:00Z', reason: Year end }
---
apiVersion: sandglass.dev/v1alpha1
kind: MetricCheck
metadata:
  name: shop-errors
spec:
  query: |
    (sum(rate(http_requests_total{namespace="{{namespace}}", job="shop", code=~"5.."}[1m])) or vector(0))
    /
    sum(rate(http_requests_total{namespace="{{namespace}}", job="shop"}[1m]))
  max: 0.01
---
# It never runs on its schedule. The step `verify` makes a Job from it, with each parameter as a variable.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: verify-orders
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          containers:
            - name: verify
              image: postgres:17
              # PGHOST, PGUSER, PGPASSWORD and PGDATABASE.
              envFrom: [{ secretRef: { name: orders-client } }]
              terminationMessagePolicy: FallbackToLogsOnError
              command:
                - sh
                - -ec
                - |
                  psql -Atc 'show server_version' | grep -wF "${version%.*}"
                  psql -Atc 'select id from orders limit 1' | grep .
---
apiVersion: sandglass.dev/v1alpha1
kind: Runbook
metadata:
  name: upgrade-orders
spec:
  parameters:
    version: { pattern: '^[0-9]+\.[0-9]+\.[0-9]+$', description: The service version to go to }
    # Whoever may run it can release any image that this allows.
    image: { pattern: '^example\.com/shop:[\w.-]+$', description: The application's new image }
  # Whether a database can go back is for a person to say, so `upgrade` has no undo.
  onFailure: Hold
  steps:
    - name: sign-off
      approval:
        count: 2
        notRequester: true
        timeout: 72h
        message: 'Upgrade orders to ${params.version}, and shop to ${params.image}?'
    - name: backup
      window: sunday-night
      timeout: 1h
      operation: { type: Backup, clusterName: orders, backup: { retentionPeriod: 30d } }
    # Once this has begun, the rest goes on even if the window closes.
    - name: upgrade
      window: sunday-night
      timeout: 1h
      operation:
        type: Upgrade
        clusterName: orders
        upgrade:
          components: [{ componentName: postgresql, serviceVersion: '${params.version}' }]
    - name: check
      timeout: 30m
      parallel:
        - { name: verify, job: verify-orders }
        - { name: healthy, checks: { names: [shop-errors], for: 10m } }
    - name: release
      release:
        workloadRef: { apiVersion: apps/v1, kind: Deployment, name: shop }
        images: { app: '${params.image}' }
        batches: [1, 50%, 100%]
        soak: 5m
        checks: [shop-errors]
        deadline: 10m
        rollback: true
---
# On-call staff may start and steer it, though they may not upgrade a database by hand.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: run-upgrade-orders
rules:
  - { apiGroups: [sandglass.dev], resources: [runbooks], resourceNames: [upgrade-orders], verbs: [get, run] }
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch, create, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: run-upgrade-orders
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: run-upgrade-orders }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: on-call }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: approve-upgrade-orders
rules:
  - {
      apiGroups: [sandglass.dev],
      resources: [runbooks],
      resourceNames: [upgrade-orders],
      verbs: [get, approve],
    }
  - { apiGroups: [sandglass.dev], resources: [runbookruns], verbs: [get, list, watch] }
  - { apiGroups: [sandglass.dev], resources: [approvals], verbs: [get, list, watch, create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: approve-upgrade-orders
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: approve-upgrade-orders }
subjects: [{ apiGroup: rbac.authorization.k8s.io, kind: Group, name: dbas }]
