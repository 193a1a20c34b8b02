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
{{- if and .Values.traffic.enabled (not (has "BatchRelease" (.Values.kinds | default list))) }}
  {{- fail "traffic.enabled: it means nothing without BatchRelease in kinds" }}
{{- end }}
{{- range include "sandglass.served" . | fromJsonArray }}
  {{- if and .needs (not (has .needs $.Values.kinds)) }}
    {{- fail (printf "kinds: %s is served only with %s" .name .needs) }}
  {{- end }}
{{- end }}
{{- $names := list }}
{{- range $index, $_ := .Values.notifications.receivers }}
  {{- $field := printf "notifications.receivers[%d]" $index }}
  {{- if has .name $names }}
    {{- fail (printf "%s.name: another receiver is called %s" $field .name) }}
  {{- end }}
  {{- $names = append $names .name }}
  {{- if and (ne .type "pagerduty") (not .url) }}
    {{- fail (printf "%s.url: set its secretName to the Secret that holds the URL" $field) }}
  {{- else if and (eq .type "pagerduty") (not .secret) }}
    {{- fail (printf "%s.secret: set its secretName to the Secret that holds the routing key" $field) }}
  {{- else if and .secret (has .type (list "slack" "teams")) }}
    {{- fail (printf "%s.secret: it is not used by %s" $field .type) }}
  {{- end }}
  {{- $events := .events | default list }}
  {{- if and (has "recovered" $events) (not (has "stalled" $events)) }}
    {{- fail (printf "%s.events: recovered is sent only after stalled; add that too" $field) }}
  {{- end }}
  {{- /* Of Helm's functions, only this one reads a duration. */}}
  {{- $now := now }}
  {{- if (dateModify (toString (.for | default 0)) $now).After (dateModify "24h" $now) }}
    {{- fail (printf "%s.for: it may be up to 24h" $field) }}
  {{- end }}
{{- end }}
