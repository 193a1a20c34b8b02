{{- $receivers := list }}
{{- range $receiver := .Values.notifications.receivers }}
  {{- $entry := omit $receiver "url" "secret" }}
  {{- range $field, $source := pick $receiver "url" "secret" }}
    {{- $path := printf "/etc/sandglass/receivers/%s/%s" $source.secretName ($source.key | default $field) }}
    {{- $_ := set $entry (print $field "File") $path }}
  {{- end }}
  {{- $receivers = append $receivers $entry }}
{{- end }}
{{- with $receivers }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "sandglass.metadata" (list $ "notifications") | nindent 2 }}
data:
  receivers.yaml: | {{- toYaml (dict "receivers" .) | nindent 4 }}
{{- end }}
