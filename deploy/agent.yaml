# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: sandglass-agent
  labels:
    app.kubernetes.io/name: sandglass
    app.kubernetes.io/component: agent
  namespace: sandglass-system
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
  selector:
    matchLabels:
      app.kubernetes.io/name: sandglass
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/name: sandglass
      annotations: {}
    spec:
      serviceAccountName: sandglass-agent
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      hostNetwork: false
      securityContext:
        runAsUser: 0
        seccompProfile:
          type: RuntimeDefault
        seLinuxOptions:
          type: spc_t
      containers:
        - name: agent
          image: sandglass:0.1.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          args: [agent, --http-address=:10231, --cri-endpoint=unix:///run/cri.sock]
          env:
            - name: SANDGLASS_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: SANDGLASS_LOG_LEVEL
              value: info
          ports:
            - name: http
              containerPort: 10231
          startupProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
            timeoutSeconds: 6
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 7
            timeoutSeconds: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 192Mi
            requests:
              cpu: 10m
              memory: 80Mi
          volumeMounts:
            - name: cri
              mountPath: /run/cri.sock
              readOnly: true
      volumes:
        - name: cri
          hostPath:
            path: /run/containerd/containerd.sock
            type: Socket
