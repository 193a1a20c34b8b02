{{/*
A role and its binding. Takes `account` (the root and a component's name), `name`, `rules`, and `namespace`.
With no namespace, it holds for the whole cluster.
*/}}
{{- define "sandglass.role" }}
{{- $release := (first .account).Release }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $name := printf "%s-%s" $release.Name .name }}
{{- $metadata := dict "name" $name "labels" (include "sandglass.labels" .account | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
{{- with .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  {{- range uniq . }}
  - {{- omit . "scope" | toYaml | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $release.Name }}-{{ last $.account }}, namespace: {{ quote $release.Namespace }} }
{{- end }}
{{- end }}

{{/* Grants parts of permissions.yaml wherever we serve. Takes `account`, `name` and `parts`. */}}
{{- define "sandglass.rights" }}
{{- $root := first .account }}
{{- $permissions := $root.Files.Get "permissions.yaml" | fromYaml }}
{{- $wide := list }}
{{- $narrow := list }}
{{- range .parts }}
  {{- range get $permissions . }}
    {{- if or (eq .scope "Cluster") (not $root.Values.namespaces) }}
      {{- $wide = append $wide . }}
    {{- else }}
      {{- $narrow = append $narrow . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "sandglass.role" (dict "account" .account "name" .name "rules" $wide) }}
{{- range $root.Values.namespaces }}
  {{- include "sandglass.role" (dict "account" $.account "name" $.name "rules" $narrow "namespace" .) }}
{{- end }}
{{- end }}
