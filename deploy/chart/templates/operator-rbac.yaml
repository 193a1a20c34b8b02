{{- $operator := list . "operator" }}
{{- $kubeblocks := .Values.kubeblocks }}
{{- $isCurrent := has "current" $kubeblocks.dialects }}
{{- $served := include "sandglass.served" . | fromJsonArray }}
{{- $parts := list "common" }}
{{- range $served }}{{ $parts = append $parts .key }}{{ end }}
{{- if .Values.notifications.receivers }}{{ $parts = append $parts "notifications" }}{{ end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "sandglass.metadata" $operator | nindent 2 }}
{{- include "sandglass.rights" (dict "account" $operator "name" "operator" "parts" $parts) }}
{{- if $kubeblocks.allowTasks }}
  {{- include "sandglass.rights" (dict "account" $operator "name" "operator-tasks" "parts" (list "tasks")) }}
{{- end }}
{{- if .Values.traffic.enabled }}
  {{- include "sandglass.rights" (dict "account" $operator "name" "operator-traffic" "parts" (list "traffic")) }}
{{- end }}

{{- $leases := dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "get" "create" "patch") }}
{{- include "sandglass.role" (dict "account" $operator "name" "leader-election" "rules" (list $leases) "namespace" .Release.Namespace) }}

{{- /* What it needs in namespaces that it does not serve. */}}
{{- if .Values.namespaces }}
  {{- $permissions := .Files.Get "permissions.yaml" | fromYaml }}
  {{- $outside := dict }}
  {{- range $served }}
    {{- if not .namespaced }}{{ $_ := set $outside "default" (get $permissions "outside.events") }}{{ end }}
  {{- end }}
  {{- range .Values.allowReferences }}
    {{- $from := splitList ":" . | first }}
    {{- $to := splitList ":" . | last }}
    {{- if and $isCurrent (has $from (append $.Values.namespaces "*")) }}
      {{- $rules := concat (get $outside $to | default list) (get $permissions "outside.backups") }}
      {{- if $kubeblocks.allowTasks }}
        {{- $rules = concat $rules (get $permissions "outside.restores") }}
        {{- if eq $to ($kubeblocks.namespace | default "kb-system") }}
          {{- $rules = concat $rules (get $permissions "outside.exec") }}
        {{- end }}
      {{- end }}
      {{- $_ := set $outside $to $rules }}
    {{- end }}
  {{- end }}
  {{- range $namespace, $rules := $outside }}
    {{- if not (has $namespace $.Values.namespaces) }}
      {{- include "sandglass.role" (dict "account" $operator "name" "operator-outside" "rules" $rules "namespace" $namespace) }}
    {{- end }}
  {{- end }}
{{- end }}
