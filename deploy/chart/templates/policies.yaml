{{- $policies := (.Files.Get "kinds.yaml" | fromYaml).policies }}
{{- range include "sandglass.served" . | fromJsonArray }}{{ $policies = concat $policies .policies }}{{ end }}
{{- $wanted := dict "validating" dict "mutating" dict }}
{{- range $policies }}
  {{- if and (get $.Values.policies .value) (or (not .needsTraffic) $.Values.traffic.enabled) }}
    {{- $_ := set (get $wanted .type) .file ($.Files.Get (printf "policies/%s.yaml" .file)) }}
  {{- end }}
{{- end }}
{{- range $wanted.validating }}
---
{{ . }}
{{- end }}

{{- $group := "apiVersion: admissionregistration.k8s.io/" }}
{{- $version := include "sandglass.mutatingVersion" . }}
{{- range $name, $text := $wanted.mutating }}
---
{{- if $version }}
{{ $text | replace (print $group "v1") (print $group $version) }}
{{- else }}
# The policy {{ $name }} is left out: Kubernetes {{ $.Capabilities.KubeVersion.Version }} does not serve MutatingAdmissionPolicy here.
{{- end }}
{{- end }}
