# For `promtool test rules`. Series have one value a minute.
rule_files: [../../deploy/chart/monitoring/alerts.yaml]
tests:
  # A handover is no alarm, but two standbys are.
  - interval: 1m
    input_series:
      - series: sandglass_leader{namespace="ops", instance="a"}
        values: 1 1 0 0+0x10
      - series: sandglass_leader{namespace="ops", instance="b"}
        values: 0 0 0 1 1 0+0x8
    alert_rule_test:
      - { alertname: SandglassHasNoLeader, eval_time: 3m }
      - { alertname: SandglassHasNoLeader, eval_time: 6m }
      - alertname: SandglassHasNoLeader
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ops }
            exp_annotations:
              summary: No replica watches, so no request starts or moves.
              description: Run sandglass doctor, and read the logs of the operator.

  # No replica is up.
  - interval: 1m
    input_series:
      - series: sandglass_leader{namespace="ops", instance="a"}
        values: 1 1 stale
    alert_rule_test:
      - { alertname: SandglassHasNoLeader, eval_time: 1m }
      - alertname: SandglassHasNoLeader
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No replica watches, so no request starts or moves.
              description: Run sandglass doctor, and read the logs of the operator.

  # Signals are pending all along, but fail only from the tenth minute.
  - interval: 1m
    input_series:
      - series: sandglass_signals_pending{namespace="ops", instance="a"}
        values: 3+0x20
      - series: sandglass_signals_total{namespace="ops", instance="a", kind="BatchRelease", result="failed"}
        values: 0+0x9 5+5x10
    alert_rule_test:
      - { alertname: SandglassCannotSignal, eval_time: 9m }
      - { alertname: SandglassCannotSignal, eval_time: 12m }
      - alertname: SandglassCannotSignal
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ops, instance: a }
            exp_annotations:
              summary: Temporal does not take signals, so requests wait.
              description: The /readyz page of the operator gives the cause.

  - interval: 1m
    input_series:
      - series: sandglass_signals_pending{namespace="ops", instance="a"}
        values: 600+0x15
      - series: sandglass_signals_pending{namespace="ops", instance="b"}
        values: 500+0x15
    alert_rule_test:
      - { alertname: SandglassSignalBacklog, eval_time: 9m }
      - alertname: SandglassSignalBacklog
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, instance: a }
            exp_annotations:
              summary: 600 workflows wait for a signal.
              description: Temporal is slower than the changes in the cluster. Check its load.

  - interval: 1m
    input_series:
      - series: sandglass_watch_silence_seconds{namespace="ops", instance="a", resource="pods"}
        values: 0+60x15
      - series: sandglass_watch_silence_seconds{namespace="ops", instance="a", resource="nodes"}
        values: 125+0x15
    alert_rule_test:
      - { alertname: SandglassWatchIsStale, eval_time: 5m }
      - alertname: SandglassWatchIsStale
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, instance: a, resource: pods }
            exp_annotations:
              summary: The watch on pods is silent, so changes go unseen.
              description: The log of a says why. Look for a missing permission.

  - interval: 1m
    input_series:
      - series: sandglass_api_errors_total{namespace="ops", instance="a", code="403"}
        values: 0+30x20
      - series: sandglass_api_errors_total{namespace="ops", instance="a", code="500"}
        values: 0+1x20
    alert_rule_test:
      - { alertname: SandglassApiErrors, eval_time: 9m }
      - alertname: SandglassApiErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, code: '403' }
            exp_annotations:
              summary: Calls to the API server keep failing, with code 403.
              description: For 403, sandglass doctor names the permission. The code none means no answer.

  - interval: 1m
    input_series:
      - series: sandglass_oldest_open_request_seconds{namespace="ops", instance="a", kind="BatchRelease"}
        values: 6900+60x20
    alert_rule_test:
      - { alertname: SandglassRequestIsOld, eval_time: 8m }
      - alertname: SandglassRequestIsOld
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, kind: BatchRelease }
            exp_annotations:
              summary: A request of kind BatchRelease has been open for 2h 10m 0s.
              description: sandglass list -A says what it waits for.

  # It ends by itself, and successes do not count.
  - interval: 1m
    input_series:
      - series: sandglass_requests_total{namespace="ops", instance="a", kind="BatchRelease", outcome="Failed"}
        values: 0+0x4 1+0x25
      - series: sandglass_requests_total{namespace="ops", instance="a", kind="BatchRelease", outcome="Succeeded"}
        values: 0+1x30
    alert_rule_test:
      - { alertname: SandglassRequestFailed, eval_time: 4m }
      - { alertname: SandglassRequestFailed, eval_time: 25m }
      - alertname: SandglassRequestFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: info, namespace: ops, kind: BatchRelease }
            exp_annotations:
              summary: A request of kind BatchRelease has failed.
              description: sandglass list -A gives the reason.

  - interval: 1m
    input_series:
      - series: sandglass_runs_replaced_total{namespace="ops", instance="a", kind="BatchRelease"}
        values: 0+0x4 1+0x25
    alert_rule_test:
      - { alertname: SandglassRunsReplaced, eval_time: 4m }
      - { alertname: SandglassRunsReplaced, eval_time: 25m }
      - alertname: SandglassRunsReplaced
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, kind: BatchRelease }
            exp_annotations:
              summary: Runs of kind BatchRelease could not go on, and were replaced.
              description: That is expected after a downgrade. Otherwise the terminated run shows the cause.

  - interval: 1m
    input_series:
      - series: sandglass_static_pods_degraded{namespace="ops", instance="a", kind="Etcd", name="cluster"}
        values: 0 0 1+0x8 0 0
    alert_rule_test:
      - { alertname: SandglassStaticPodsDegraded, eval_time: 5m }
      - { alertname: SandglassStaticPodsDegraded, eval_time: 12m }
      - alertname: SandglassStaticPodsDegraded
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, namespace: ops, kind: Etcd, name: cluster }
            exp_annotations:
              summary: The static pods of Etcd cluster are degraded.
              description: Its StaticPodsDegraded condition names the nodes and the cause.

  # A receiver that takes some, from whichever replica, is no alarm.
  - interval: 1m
    input_series:
      - series: sandglass_notifications_total{namespace="ops", instance="a", receiver="pager", result="failed"}
        values: 0+1x20 20+0x10
      - series: sandglass_notifications_total{namespace="ops", instance="a", receiver="pager", result="sent"}
        values: 0+0x20 1+0x10
      - series: sandglass_notifications_total{namespace="ops", instance="a", receiver="chat", result="failed"}
        values: 0+1x30
      - series: sandglass_notifications_total{namespace="ops", instance="b", receiver="chat", result="sent"}
        values: 0+1x30
    alert_rule_test:
      - { alertname: SandglassReceiverFails, eval_time: 9m }
      - { alertname: SandglassReceiverFails, eval_time: 23m }
      - alertname: SandglassReceiverFails
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, receiver: pager }
            exp_annotations:
              summary: Receiver pager takes no notifications, so they wait.
              description: sandglass doctor gives the cause.

  - interval: 1m
    input_series:
      - series: sandglass_notifications_total{namespace="ops", instance="a", receiver="pager", result="dropped"}
        values: 0+0x4 1+0x25
    alert_rule_test:
      - { alertname: SandglassNotificationsDropped, eval_time: 4m }
      - { alertname: SandglassNotificationsDropped, eval_time: 25m }
      - alertname: SandglassNotificationsDropped
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops, receiver: pager }
            exp_annotations:
              summary: Notifications for receiver pager were dropped.
              description: It refused them, or was away for too long or for too many. Run sandglass doctor and sandglass list -A.

  # The files of an upgrade may arrive a minute apart.
  - interval: 1m
    input_series:
      - series: sandglass_notifications_file_valid{namespace="ops", instance="a"}
        values: 1 0 0 1 0+0x8 1 1
      - series: sandglass_notifications_file_valid{namespace="ops", instance="b"}
        values: 1+0x15
    alert_rule_test:
      - { alertname: SandglassNotificationsFileInvalid, eval_time: 2m }
      - { alertname: SandglassNotificationsFileInvalid, eval_time: 14m }
      - alertname: SandglassNotificationsFileInvalid
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, namespace: ops }
            exp_annotations:
              summary: The file of receivers has a mistake, so an operator that restarts will not start.
              description: sandglass doctor names the line and the field.
