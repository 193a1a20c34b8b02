# Pod web has no container named cache, so this request ends at once, says so, and stops nothing.
apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata:
  name: restart-cache
spec:
  podName: web
  containers:
    - name: cache
