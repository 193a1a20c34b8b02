# On real KubeBlocks, name one of your own ComponentDefinitions. `plain` is the sandbox's.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: db
  annotations:
    # Makes the sandbox's pods take a moment to start, as a database's do.
    sandbox.sandglass.dev/pod-time: '1500'
spec:
  terminationPolicy: Delete
  componentSpecs:
    - name: main
      componentDef: plain
      serviceVersion: 1.36.0
      replicas: 2
