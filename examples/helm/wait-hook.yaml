{{- /* Fails an upgrade or a rollback unless its version reaches every pod. `sandglassImage` is the operator's image. */}}
{{- if .Values.sandglassImage }}
{{- $workload := include (print .Chart.Name ".fullname") . }}
{{- $name := print ($workload | trunc 58) "-wait" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
rules:
  # For another kind of workload, name its resource, and controllerrevisions in place of replicasets.
  - { apiGroups: [apps], resources: [deployments, replicasets], verbs: [get, list, watch] }
  - { apiGroups: [''], resources: [pods, events], verbs: [get, list, watch] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list] }
  - { apiGroups: [rollouts.kruise.io], resources: [batchreleases], verbs: [get, list, watch] }
  - { apiGroups: [sandglass.dev], resources: [releasepolicies], verbs: [get, list, watch] }
  # Only in BlueGreen style.
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $name }}
  annotations:
    helm.sh/hook: post-upgrade,post-rollback
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  # A pod that is evicted is replaced. A verdict is final.
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - { action: FailJob, onExitCodes: { operator: In, values: [1, 3] } }
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: Never
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      containers:
        - name: wait
          image: {{ .Values.sandglassImage | quote }}
          args:
            - wait
            - deployment/{{ $workload }}
            - --namespace={{ .Release.Namespace }}
            - --timeout={{ .Values.sandglassTimeout | default "1h" }}
          resources:
            requests: { cpu: 10m, memory: 128Mi }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
{{- end }}
