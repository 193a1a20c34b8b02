groups:
  - name: sandglass
    rules:
      - alert: SandglassHasNoLeader
        expr: sum by (namespace) (sandglass_leader) == 0 or absent(sandglass_leader)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: 'No replica watches, so no request starts or moves.'
          description: 'Run sandglass doctor, and read the logs of the operator.'
      - alert: SandglassCannotSignal
        expr: sandglass_signals_pending > 0 and on (instance) sum by (instance) (increase(sandglass_signals_total{result="failed"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'Temporal does not take signals, so requests wait.'
          description: 'The /readyz page of the operator gives the cause.'
      - alert: SandglassSignalBacklog
        expr: sandglass_signals_pending > 500
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} workflows wait for a signal.'
          description: 'Temporal is slower than the changes in the cluster. Check its load.'
      - alert: SandglassWatchIsStale
        expr: sandglass_watch_silence_seconds > 300
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: 'The watch on {{ $labels.resource }} is silent, so changes go unseen.'
          description: 'The log of {{ $labels.instance }} says why. Look for a missing permission.'
      - alert: SandglassApiErrors
        expr: sum by (namespace, code) (rate(sandglass_api_errors_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Calls to the API server keep failing, with code {{ $labels.code }}.'
          description: 'For 403, sandglass doctor names the permission. The code none means no answer.'
      - alert: SandglassRequestIsOld
        expr: max by (namespace, kind) (sandglass_oldest_open_request_seconds) > 7200
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'A request of kind {{ $labels.kind }} has been open for {{ $value | humanizeDuration }}.'
          description: 'sandglass list -A says what it waits for.'
      - alert: SandglassRequestFailed
        expr: sum by (namespace, kind) (increase(sandglass_requests_total{outcome="Failed"}[15m])) > 0
        labels: { severity: info }
        annotations:
          summary: 'A request of kind {{ $labels.kind }} has failed.'
          description: 'sandglass list -A gives the reason.'
      - alert: SandglassRunsReplaced
        expr: sum by (namespace, kind) (increase(sandglass_runs_replaced_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Runs of kind {{ $labels.kind }} could not go on, and were replaced.'
          description: 'That is expected after a downgrade. Otherwise the terminated run shows the cause.'
      - alert: SandglassStaticPodsDegraded
        expr: max by (namespace, kind, name) (sandglass_static_pods_degraded) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'The static pods of {{ $labels.kind }} {{ $labels.name }} are degraded.'
          description: 'Its StaticPodsDegraded condition names the nodes and the cause.'
      - alert: SandglassReceiverFails
        expr: sum by (namespace, receiver) (increase(sandglass_notifications_total{result="failed"}[15m])) > 0 unless sum by (namespace, receiver) (increase(sandglass_notifications_total{result="sent"}[15m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Receiver {{ $labels.receiver }} takes no notifications, so they wait.'
          description: 'sandglass doctor gives the cause.'
      - alert: SandglassNotificationsDropped
        expr: sum by (namespace, receiver) (increase(sandglass_notifications_total{result="dropped"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Notifications for receiver {{ $labels.receiver }} were dropped.'
          description: 'It refused them, or was away for too long or for too many. Run sandglass doctor and sandglass list -A.'
      - alert: SandglassNotificationsFileInvalid
        expr: min by (namespace) (sandglass_notifications_file_valid) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The file of receivers has a mistake, so an operator that restarts will not start.'
          description: 'sandglass doctor names the line and the field.'
