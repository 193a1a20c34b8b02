# Rolls back by itself if a batch is not ready within 6 s, and tells the receiver team-chat.
apiVersion: rollouts.kruise.io/v1beta1
kind: BatchRelease
metadata:
  name: shop-guarded
  annotations:
    sandglass.dev/batch-deadline: 6s
    sandglass.dev/on-failure: Rollback
    sandglass.dev/notify: team-chat
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: shop }
  releasePlan:
    batches:
      - canaryReplicas: 1
      - canaryReplicas: 100%
    enableExtraWorkloadForCanary: false
