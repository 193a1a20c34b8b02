{{- /* For the templates folder of a chart that `helm create` has made. */}}
{{- $name := include (print .Chart.Name ".fullname") . }}
apiVersion: sandglass.dev/v1alpha1
kind: ReleasePolicy
metadata:
  name: {{ $name }}
  {{- if .Values.sandglassImage }}
  annotations:
    sandglass.dev/helm-hook: 'true'
  {{- end }}
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  batches: [1, 100%]
  batchDeadline: 2m
