apiVersion: sandglass.dev/v1alpha1
kind: Runbook
metadata:
  name: upgrade-billing
spec:
  parameters:
    version: { enum: ['1.36', '1.37'] }
  steps:
    - name: sign-off
      approval: { message: 'Upgrade billing to ${params.version}?' }
    - name: database
      operation:
        type: Upgrade
        clusterName: ledger
        upgrade:
          components: [{ componentName: main, serviceVersion: '${params.version}.0' }]
    - name: application
      release:
        workloadRef: { apiVersion: apps/v1, kind: Deployment, name: billing }
        images: { app: 'busybox:${params.version}' }
        batches: [1, 100%]
