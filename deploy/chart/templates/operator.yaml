{{- $kinds := list }}
{{- range include "sandglass.served" . | fromJsonArray }}{{ $kinds = append $kinds .name }}{{ end }}
{{- $operator := list . "operator" }}
{{- $temporal := .Values.temporal }}
{{- $kubeblocks := .Values.kubeblocks }}
{{- $prometheus := .Values.prometheus }}
{{- $secrets := dict
  "api-key" $temporal.apiKey.secretName
  "ca" $temporal.tls.caSecretName
  "client" $temporal.tls.clientSecretName
  "registry" .Values.registry.kubeconfigSecretName
  "prometheus-token" $prometheus.tokenSecretName
  "prometheus-ca" $prometheus.caSecretName
}}
{{- $receivers := .Values.notifications.receivers }}
{{- /* By volume, whose name allows less than a Secret's. Each is mounted whole, so a new key needs no restart. */}}
{{- $receiverSecrets := dict }}
{{- range $receivers }}
  {{- range pick . "url" "secret" }}
    {{- $_ := set $receiverSecrets (print "receiver-" (sha256sum .secretName | trunc 10)) .secretName }}
  {{- end }}
{{- end }}
{{- $tls := toString $temporal.tls.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "sandglass.metadata" $operator | nindent 2 }}
spec:
  replicas: {{ .Values.operator.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "sandglass.selector" $operator | nindent 6 }}
  template:
    metadata: {{- include "sandglass.podMetadata" $operator | nindent 6 }}
    spec:
      serviceAccountName: {{ .Release.Name }}-operator
      {{- include "sandglass.placement" (list . .Values.operator) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sandglass.selector" $operator | nindent 14 }}
      securityContext: {{- include "sandglass.nonRoot" . | nindent 8 }}
      containers:
        - name: operator
          {{- include "sandglass.container" . | nindent 10 }}
          args: [operator, '--http-address=:8080']
          env:
            - name: SANDGLASS_REPLICA_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            {{- include "sandglass.env" (dict
              "NODE_OPTIONS" (printf "--max-old-space-size=%d" (int .Values.operator.heapMegabytes))
              "TEMPORAL_ADDRESS" ($temporal.address | default (printf "%s-temporal.%s.svc:7233" .Release.Name .Release.Namespace))
              "TEMPORAL_NAMESPACE" $temporal.namespace
              "TEMPORAL_TLS" (and (ne $tls "auto") $tls)
              "TEMPORAL_TLS_SERVER_NAME" $temporal.tls.serverName
              "TEMPORAL_TLS_SERVER_CA_CERT_PATH" (and $secrets.ca "/etc/sandglass/ca/ca.crt")
              "TEMPORAL_TLS_CLIENT_CERT_PATH" (and $secrets.client "/etc/sandglass/client/tls.crt")
              "TEMPORAL_TLS_CLIENT_KEY_PATH" (and $secrets.client "/etc/sandglass/client/tls.key")
              "SANDGLASS_TEMPORAL_API_KEY_FILE" (and $temporal.apiKey.secretName (print "/etc/sandglass/api-key/" $temporal.apiKey.key))
              "SANDGLASS_TEMPORAL_UI_URL" $temporal.uiUrl
              "SANDGLASS_KINDS" (uniq $kinds)
              "SANDGLASS_NAMESPACES" .Values.namespaces
              "SANDGLASS_NAMESPACE" .Release.Namespace
              "SANDGLASS_INSTALLATION" .Values.installation
              "SANDGLASS_CLUSTER_ID" .Values.clusterId
              "SANDGLASS_CLUSTER_DOMAIN" .Values.clusterDomain
              "SANDGLASS_ALLOW_REFERENCES" .Values.allowReferences
              "SANDGLASS_LOG_LEVEL" .Values.logLevel
              "SANDGLASS_LEASE_DURATION" .Values.operator.leaseDuration
              "SANDGLASS_RESYNC_INTERVAL" .Values.operator.resyncInterval
              "SANDGLASS_KRUISE_ROLLOUTS" .Values.kruiseRollouts
              "SANDGLASS_TRAFFIC" (and .Values.traffic.enabled "on")
              "SANDGLASS_PROMETHEUS_URL" $prometheus.url
              "SANDGLASS_PROMETHEUS_TOKEN_FILE" (and $prometheus.tokenSecretName "/etc/sandglass/prometheus-token/token")
              "SANDGLASS_PROMETHEUS_CA_FILE" (and $prometheus.caSecretName "/etc/sandglass/prometheus-ca/ca.crt")
              "SANDGLASS_PROMETHEUS_NAMESPACES" $prometheus.namespaces
              "SANDGLASS_PROMETHEUS_TENANT" $prometheus.tenant
              "SANDGLASS_PROMETHEUS_NAMESPACE_LABEL" $prometheus.namespaceLabel
              "SANDGLASS_PROMETHEUS_UNCONFINED_NAMESPACES" $prometheus.unconfinedNamespaces
              "SANDGLASS_PROMETHEUS_SHARED_METRICS" $prometheus.sharedMetrics
              "SANDGLASS_PROMETHEUS_NAMESPACE_PARAMETER" $prometheus.namespaceParameter
              "SANDGLASS_PROMETHEUS_NAMESPACE_HEADER" $prometheus.namespaceHeader
              "SANDGLASS_NOTIFICATIONS_FILE" (and $receivers "/etc/sandglass/notifications/receivers.yaml")
              "SANDGLASS_KUBEBLOCKS" $kubeblocks.dialects
              "SANDGLASS_KUBEBLOCKS_TOOLS_IMAGE" $kubeblocks.toolsImage
              "SANDGLASS_KUBEBLOCKS_NAMESPACE" $kubeblocks.namespace
              "SANDGLASS_KUBEBLOCKS_SERVICE_ACCOUNT" $kubeblocks.serviceAccount
              "SANDGLASS_DATASCRIPT_IMAGE" $kubeblocks.datascriptImage
              "SANDGLASS_OPENSHIFT" .Values.openshift.kinds
              "SANDGLASS_OPENSHIFT_VERSIONS" .Values.openshift.versions
              "SANDGLASS_REGISTRY_VISIBILITY" .Values.registry.visibility
              "SANDGLASS_REGISTRY_KUBECONFIG" (and $secrets.registry "/etc/sandglass/registry/kubeconfig")
            ) | indent 12 }}
            {{- range .Values.operator.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.operator.resources }}
          volumeMounts:
            {{- range $name, $secret := $secrets }}
            {{- if $secret }}
            - { name: {{ $name }}, mountPath: /etc/sandglass/{{ $name }}, readOnly: true }
            {{- end }}
            {{- end }}
            {{- if $receivers }}
            - { name: notifications, mountPath: /etc/sandglass/notifications, readOnly: true }
            {{- end }}
            {{- range $name, $secret := $receiverSecrets }}
            - { name: {{ $name }}, mountPath: /etc/sandglass/receivers/{{ $secret }}, readOnly: true }
            {{- end }}
      volumes:
        {{- if $receivers }}
        - { name: notifications, configMap: { name: {{ .Release.Name }}-notifications } }
        {{- end }}
        {{- range $name, $secret := merge (dict) $secrets $receiverSecrets }}
        {{- if $secret }}
        - { name: {{ $name }}, secret: { secretName: {{ quote $secret }} } }
        {{- end }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "sandglass.metadata" $operator | nindent 2 }}
spec:
  maxUnavailable: 1
  # While Temporal is down no replica is ready, which must not stop a node from draining.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "sandglass.selector" $operator | nindent 6 }}
