{{- define "sandglass.hook" -}}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- /* A Job, since only the cluster knows whether a CRD is upstream's, and Argo CD has no `lookup`. */}}
{{- if and .Values.crds.apply .Values.kinds }}
{{- $crds := list . "crds" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "sandglass.metadata" $crds | nindent 2 }}
  {{- include "sandglass.hook" -1 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "sandglass.clusterMetadata" $crds | nindent 2 }}
  {{- include "sandglass.hook" -1 | nindent 2 }}
rules:
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, create, patch] }
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "sandglass.clusterMetadata" $crds | nindent 2 }}
  {{- include "sandglass.hook" -1 | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .Release.Name }}-crds }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-crds, namespace: {{ quote .Release.Namespace }} }
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "sandglass.metadata" $crds | nindent 2 }}
  {{- include "sandglass.hook" 0 | nindent 2 }}
spec:
  backoffLimit: 3
  template:
    metadata:
      labels: {{- include "sandglass.labels" $crds | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}-crds
      restartPolicy: Never
      {{- include "sandglass.placement" (list . .Values.operator) | nindent 6 }}
      securityContext: {{- include "sandglass.nonRoot" . | nindent 8 }}
      containers:
        - name: crds
          {{- include "sandglass.container" . | nindent 10 }}
          args: [crds, --apply, {{ print "--kinds=" (join "," .Values.kinds) | quote }}]
          env: {{ toJson .Values.operator.extraEnv }}
          resources: {{ toJson .Values.operator.resources }}
{{- end }}
