# Drains pod web for 3 s, then restarts its container app. The pod and its other container stay as they are.
apiVersion: apps.kruise.io/v1alpha1
kind: ContainerRecreateRequest
metadata:
  name: restart-app
spec:
  podName: web
  containers:
    - name: app
  strategy:
    unreadyGracePeriodSeconds: 3
  activeDeadlineSeconds: 300
