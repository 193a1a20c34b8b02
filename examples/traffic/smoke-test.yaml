# It never runs on its schedule. A release makes one Job from it for each batch.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: store-smoke
spec:
  suspend: true
  schedule: '@yearly'
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: test
              image: busybox:1.36
              command: [sh, -c, 'wget -O- -T 5 "http://$SANDGLASS_CANARY_HOST:$SANDGLASS_CANARY_PORT/"']
