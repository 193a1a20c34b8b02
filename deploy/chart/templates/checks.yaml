{{- /* What the schema cannot say in a way that a person would understand. */}}
{{- with .Values.temporal }}
  {{- if not (or .address .development.enabled) }}
    {{- fail "temporal.address: set it to HOST:PORT, or set temporal.development.enabled=true for a first try" }}
  {{- end }}
  {{- with .address }}
    {{- $port := regexFind ":[0-9]+$" . | trimPrefix ":" }}
    {{- if not $port }}
      {{- fail (printf "temporal.address: %q has no port; Temporal's is usually 7233, as in %s:7233" . .) }}
    {{- else if or (lt (atoi $port) 1) (gt (atoi $port) 65535) }}
      {{- fail (printf "temporal.address: its port is %s, and must be from 1 to 65535" $port) }}
    {{- end }}
  {{- end }}
  {{- $hasTls := or .tls.caSecretName .tls.clientSecretName .tls.serverName }}
  {{- if and .development.enabled (or $hasTls .apiKey.secretName (eq (toString .tls.enabled) "true")) }}
    {{- fail "temporal.development.enabled: the development server takes neither temporal.tls nor temporal.apiKey" }}
  {{- end }}
  {{- if and $hasTls (eq (toString .tls.enabled) "false") }}
    {{- fail "temporal.tls.enabled: it is false, but other values under temporal.tls are set" }}
  {{- end }}
{{- end }}
{{- if not (or .Values.kinds .Values.kubeblocks.dialects .Values.openshift.kinds) }}
  {{- fail "kinds: there is nothing to serve; name a kind here, in kubeblocks.dialects or in openshift.kinds" }}
{{- end }}
{{- if and .Values.kubeblocks.allowTasks (not .Values.kubeblocks.dialects) }}
  {{- fail "kubeblocks.allowTasks: it means nothing without kubeblocks.dialects" }}
{{- end }}
{{- range include "sandglass.served" . | fromJsonArray }}
  {{- if and .needs (not (has .needs $.Values.kinds)) }}
    {{- fail (printf "kinds: %s is served only with %s" .name .needs) }}
  {{- end }}
{{- end }}
