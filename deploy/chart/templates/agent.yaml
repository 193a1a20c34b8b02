{{- if and .Values.agent.enabled (has "ContainerRecreateRequest" .Values.kinds) }}
{{- $agent := list . "agent" }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "sandglass.metadata" $agent | nindent 2 }}
spec:
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  selector:
    matchLabels: {{- include "sandglass.selector" $agent | nindent 6 }}
  template:
    metadata: {{- include "sandglass.podMetadata" $agent | nindent 6 }}
    spec:
      serviceAccountName: {{ .Release.Name }}-agent
      {{- include "sandglass.placement" (list . .Values.agent) | nindent 6 }}
      hostNetwork: {{ .Values.agent.hostNetwork }}
      securityContext:
        # The runtime's socket belongs to root.
        runAsUser: 0
        seccompProfile: { type: RuntimeDefault }
        {{- with .Values.agent.seLinuxOptions }}
        seLinuxOptions: {{ toJson . }}
        {{- end }}
      containers:
        - name: agent
          {{- include "sandglass.container" . | nindent 10 }}
          args: [agent, '--http-address=:{{ .Values.agent.port }}', '--cri-endpoint=unix:///run/cri.sock']
          env:
            - name: SANDGLASS_NODE_NAME
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
            {{- include "sandglass.env" (dict
              "SANDGLASS_LOG_LEVEL" .Values.logLevel
              "SANDGLASS_NAMESPACES" .Values.namespaces
              "SANDGLASS_HOOK_HOSTS" .Values.agent.hookHosts
            ) | indent 12 }}
            {{- range .Values.agent.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - { name: http, containerPort: {{ .Values.agent.port }} }
          # On a busy node its small share of the CPU makes for a slow start.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            timeoutSeconds: 6
            failureThreshold: 150
          # It fails once the runtime has restarted, and the next container mounts the new socket.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 7
            timeoutSeconds: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.agent.resources }}
          volumeMounts:
            - { name: cri, mountPath: /run/cri.sock, readOnly: true }
      volumes:
        - name: cri
          hostPath: { path: {{ quote .Values.agent.criSocket }}, type: Socket }
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "sandglass.metadata" $agent | nindent 2 }}
{{- include "sandglass.rights" (dict "account" $agent "name" "agent" "parts" (list "agent")) }}
{{- end }}
