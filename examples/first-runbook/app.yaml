# A database and its application. On real KubeBlocks, name one of your own ComponentDefinitions.
apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: ledger
spec:
  terminationPolicy: Delete
  componentSpecs:
    - { name: main, componentDef: plain, serviceVersion: 1.36.0, replicas: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  replicas: 2
  selector:
    matchLabels: { app: billing }
  template:
    metadata:
      labels: { app: billing }
    spec:
      containers:
        - name: app
          image: busybox:1.36
          command: [sh, -c, 'trap "exit 0" TERM; while true; do sleep 3600 & wait; done']
