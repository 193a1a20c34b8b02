# The next version. Apply it once release.yaml holds the Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 4
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      containers:
        - name: app
          image: busybox:1.37
          command: [sh, -c, 'trap "exit 0" TERM; while true; do sleep 3600 & wait; done']
