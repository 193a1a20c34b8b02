# The new pods get only the requests that ask for them, then a tenth of all, and then half.
apiVersion: sandglass.dev/v1alpha1
kind: ReleasePolicy
metadata:
  name: store
spec:
  workloadRef: { apiVersion: apps/v1, kind: Deployment, name: store }
  rollingStyle: Canary
  batches: [1, 2, 3]
  soak: 1m
  traffic:
    service: store
    routes: [{ kind: HTTPRoute, name: store }]
    weights: [0, 10, 50]
    match: [{ headers: [{ name: x-canary, value: 'yes' }] }]
  smokeTests: [store-smoke]
