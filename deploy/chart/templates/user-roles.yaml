{{- $root := . }}
{{- /* `helm upgrade --reuse-values` brings none of the newer defaults. */}}
{{- $values := .Values.roles | default (dict "aggregate" true "publishPolicies" true) }}
{{- $all := .Files.Get "roles.yaml" | fromYaml }}
{{- $served := include "sandglass.served" . | fromJsonArray }}
{{- range $role := (.Files.Get "kinds.yaml" | fromYaml).roles }}
  {{- $rules := list }}
  {{- range $served }}{{ $rules = concat $rules (dig .key $role list $all) }}{{ end }}
  {{- $metadata := include "sandglass.clusterMetadata" (list $root $role) | fromYaml }}
  {{- if and $values.aggregate (has $role (list "view" "edit" "admin")) }}
    {{- $_ := set $metadata.labels (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true" }}
  {{- end }}
  {{- with $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- uniq . | toYaml | nindent 2 }}
  {{- end }}
{{- end }}

{{- if $values.publishPolicies }}
{{- $metadata := include "sandglass.clusterMetadata" (list . "admission-reader") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- $metadata | nindent 2 }}
rules: {{- toYaml $all.everyone | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-admission-reader }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:authenticated' }
{{- end }}
