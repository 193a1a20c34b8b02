# Restarts the pods of Cluster db, one at a time.
apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata:
  name: restart-db
spec:
  clusterName: db
  type: Restart
  restart:
    - componentName: main
  timeoutSeconds: 600
