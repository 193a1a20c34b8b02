# Every Saturday: backs up Cluster orders, restores that Backup as orders-drill, reads from it, and drops it.
# A Restore needs the chart's kubeblocks.allowTasks.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: read-drill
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
            - name: read
              image: postgres:17
              # PGUSER, PGPASSWORD and PGDATABASE, which the copy shares with the original.
              envFrom: [{ secretRef: { name: orders-client } }]
              env: [{ name: PGHOST, value: orders-drill-postgresql-postgresql }]
              terminationMessagePolicy: FallbackToLogsOnError
              command:
                - sh
                - -ec
                - psql -Atc "select id from orders where created_at > now() - interval '1 day' limit 1" | grep .
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drop-drill
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drop-drill
rules:
  - {
      apiGroups: [apps.kubeblocks.io],
      resources: [clusters],
      resourceNames: [orders-drill],
      verbs: [get, list, watch, delete],
    }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drop-drill
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: drop-drill }
subjects: [{ kind: ServiceAccount, name: drop-drill }]
---
# The copy has the original's terminationPolicy, which must allow this.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: drop-drill
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          serviceAccountName: drop-drill
          containers:
            - name: drop
              image: registry.k8s.io/kubectl:v1.34.1
              args: [delete, clusters.apps.kubeblocks.io, orders-drill, --ignore-not-found]
---
apiVersion: sandglass.dev/v1alpha1
kind: Runbook
metadata:
  name: orders-weekly
  annotations:
    # One of your receivers, which then hears of each run.
    sandglass.dev/notify: team-chat
spec:
  schedule: { cron: '0 3 * * 6', timeZone: Europe/Berlin, startingDeadline: 6h }
  # A run that is held would keep next week's from starting. No step has an undo, so this one only ends.
  onFailure: Undo
  historyLimit: 12
  steps:
    - name: backup
      timeout: 2h
      operation:
        type: Backup
        clusterName: orders
        backup: { backupName: '${run.name}', retentionPeriod: 35d }
    - name: restore
      timeout: 2h
      operation:
        type: Restore
        clusterName: orders-drill
        restore: { backupName: '${run.name}' }
    - { name: read, timeout: 10m, job: read-drill }
  finally:
    - { name: drop, job: drop-drill }
