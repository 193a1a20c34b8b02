apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  # Lets a request take the pod out of service before it stops a container.
  readinessGates:
    - conditionType: KruisePodReady
  containers:
    - name: app
      image: busybox:1.36
      command: [sh, -c, 'trap "exit 0" TERM; while true; do sleep 3600 & wait; done']
    - name: proxy
      image: busybox:1.36
      command: [sh, -c, 'trap "exit 0" TERM; while true; do sleep 3600 & wait; done']
