{{/* The templates that take a list take the root and a component's name. */}}

{{- define "sandglass.selector" -}}
app.kubernetes.io/name: sandglass
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "sandglass.labels" -}}
{{ include "sandglass.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "sandglass.clusterMetadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{- include "sandglass.labels" . | nindent 2 }}
{{- end }}

{{- define "sandglass.metadata" -}}
{{ include "sandglass.clusterMetadata" . }}
namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{- define "sandglass.podMetadata" -}}
{{- $values := get (first .).Values (last .) -}}
labels: {{- merge (include "sandglass.labels" . | fromYaml) $values.podLabels | toYaml | nindent 2 }}
annotations: {{ toJson $values.podAnnotations }}
{{- end }}

{{/* Takes the root, and the values of the operator or of the agent. */}}
{{- define "sandglass.placement" -}}
{{- $values := last . -}}
# Service links would add variables such as TEMPORAL_PORT, which are not settings.
enableServiceLinks: false
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "sandglass.nonRoot" -}}
runAsNonRoot: true
{{- with .Values.operator.runAsUser }}
runAsUser: {{ int64 . }}
{{- end }}
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "sandglass.confined" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{- define "sandglass.container" -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
image: {{ printf "%s:%v" .Values.image.repository (kindIs "string" $tag | ternary $tag (int64 $tag)) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{ include "sandglass.confined" . }}
{{- end }}

{{/* Takes a dictionary of variables. It leaves the empty ones out, and keeps the kubelet from expanding $(…). */}}
{{- define "sandglass.env" -}}
{{- range $name, $value := . }}
{{- with $value }}
- name: {{ $name }}
  value: {{ kindIs "slice" . | ternary (join "," .) (toString .) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* The cluster's version of MutatingAdmissionPolicy, if it has one. */}}
{{- define "sandglass.mutatingVersion" -}}
{{- $apis := .Capabilities.APIVersions }}
{{- $version := .Capabilities.KubeVersion.Version }}
{{- if $apis.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}v1
{{- else if $apis.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}v1beta1
{{- /* Every cluster has this kind. Helm knows of no kind when it has no cluster, and then the version decides. */}}
{{- else if $apis.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- else if semverCompare ">=1.36.0-0" $version }}v1
{{- else if semverCompare ">=1.34.0-0" $version }}v1beta1
{{- end }}
{{- end }}

{{/* The entries of kinds.yaml that the values select, for `fromJsonArray`. */}}
{{- define "sandglass.served" -}}
{{- $all := (.Files.Get "kinds.yaml" | fromYaml).kinds }}
{{- $selectors := .Values.kinds | default list }}
{{- range .Values.openshift.kinds }}{{ $selectors = append $selectors (print "--openshift " .) }}{{ end }}
{{- range .Values.kubeblocks.dialects | default list | toStrings | sortAlpha }}{{ $selectors = append $selectors (print "--kubeblocks " .) }}{{ end }}
{{- $served := list }}
{{- range $selector := $selectors }}
  {{- range $all }}{{ if eq .selectedBy $selector }}{{ $served = append $served . }}{{ end }}{{ end }}
{{- end }}
{{- toJson $served }}
{{- end }}
