# Holds Deployment shop, then releases its next template to 1, 2 and all 4 pods. Each batch must stay ready for 2 s.
apiVersion: rollouts.kruise.io/v1beta1
kind: BatchRelease
metadata:
  name: shop-next
  annotations:
    sandglass.dev/soak: 2s
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: shop }
  releasePlan:
    batches:
      - canaryReplicas: 1
      - canaryReplicas: 50%
      - canaryReplicas: 100%
    enableExtraWorkloadForCanary: false
