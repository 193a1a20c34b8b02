# The same as: sandglass run upgrade-billing -p version=1.37
apiVersion: sandglass.dev/v1alpha1
kind: RunbookRun
metadata:
  name: tonight
spec:
  runbook: upgrade-billing
  parameters: { version: '1.37' }
