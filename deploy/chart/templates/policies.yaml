{{- $validating := dict
  "no-resume-with-recreate" (and .Values.policies.noResumeWithRecreate (has "BatchRelease" .Values.kinds))
  "kruise-daemon-guard" (and .Values.policies.kruiseDaemonGuard (has "ContainerRecreateRequest" .Values.kinds))
  "tasks-need-pod-rights" (and .Values.policies.tasksNeedPodRights .Values.kubeblocks.dialects)
  "requested-by" .Values.policies.requestedBy
}}
{{- range $name, $isWanted := $validating }}
{{- if $isWanted }}
---
{{ $.Files.Get (printf "policies/%s.yaml" $name) }}
{{- end }}
{{- end }}

{{- $mutating := dict
  "requested-by-stamp" .Values.policies.requestedBy
  "hold-new-templates" (and .Values.policies.holdNewTemplates (has "ReleasePolicy" .Values.kinds))
}}
{{- $group := "apiVersion: admissionregistration.k8s.io/" }}
{{- $version := include "sandglass.mutatingVersion" . }}
{{- range $name, $isWanted := $mutating }}
{{- if and $isWanted $version }}
---
{{ $.Files.Get (printf "policies/%s.yaml" $name) | replace (print $group "v1") (print $group $version) }}
{{- else if $isWanted }}
---
# The policy {{ $name }} is left out: Kubernetes {{ $.Capabilities.KubeVersion.Version }} does not serve MutatingAdmissionPolicy here.
{{- end }}
{{- end }}
