apiVersion: apps/v1
kind: Deployment
metadata:
  name: sandglass-operator
  namespace: sandglass-system
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: sandglass, app.kubernetes.io/component: operator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sandglass, app.kubernetes.io/component: operator }
    spec:
      serviceAccountName: sandglass-operator
      # Service links would add variables such as TEMPORAL_PORT, which are not settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: operator
          image: sandglass
          args: [operator, '--http-address=:8080']
          env:
            - { name: NODE_OPTIONS, value: --max-old-space-size=512 }
          envFrom:
            # TEMPORAL_ADDRESS, and any other TEMPORAL_ or SANDGLASS_ setting.
            - secretRef: { name: sandglass }
          ports:
            - { name: http, containerPort: 8080 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 384Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
