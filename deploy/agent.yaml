apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sandglass-agent
  namespace: sandglass-system
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: sandglass, app.kubernetes.io/component: agent }
  template:
    metadata:
      labels: { app.kubernetes.io/name: sandglass, app.kubernetes.io/component: agent }
    spec:
      serviceAccountName: sandglass-agent
      enableServiceLinks: false
      # httpGet hooks come from the node, as the kubelet's do, so network policies let them through.
      hostNetwork: true
      nodeSelector: { kubernetes.io/os: linux }
      tolerations:
        - operator: Exists
      securityContext:
        # The runtime's socket belongs to root.
        runAsUser: 0
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: agent
          image: sandglass
          args: [agent, '--http-address=127.0.0.1:10231']
          env:
            - name: SANDGLASS_NODE_NAME
              valueFrom: { fieldRef: { fieldPath: spec.nodeName } }
          livenessProbe:
            httpGet: { host: 127.0.0.1, path: /healthz, port: 10231 }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { host: 127.0.0.1, path: /readyz, port: 10231 }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 10m, memory: 80Mi }
            limits: { memory: 192Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # The directory, not the socket, which is a new file after the runtime restarts.
            - { name: run, mountPath: /host/run, readOnly: true }
      volumes:
        - name: run
          hostPath: { path: /run, type: Directory }
