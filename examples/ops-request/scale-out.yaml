# Adds a replica. Applied during the restart, it waits for its turn and says what it is behind.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: grow-db
spec:
  clusterName: db
  type: HorizontalScaling
  horizontalScaling:
    - componentName: main
      scaleOut:
        replicaChanges: 1
