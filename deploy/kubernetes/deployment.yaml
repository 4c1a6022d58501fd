# It needs NVIDIA's device plugin, and two secrets:
#   kubectl create secret tls unscatter-tls --cert=server.pem --key=server.key
#   kubectl create secret generic unscatter-tokens --from-file=tokens
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unscatter
spec:
  replicas: 1 # One for each GPU.
  strategy:
    # A new pod has no GPU until an old one has gone.
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: unscatter }
  template:
    metadata:
      labels: { app.kubernetes.io/name: unscatter }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would set UNSCATTER_* variables.
      terminationGracePeriodSeconds: 15
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: unscatter
          image: unscatter:0.1.0 # Built from deploy/Dockerfile, and pushed to your registry.
          env:
            # Kubernetes' gRPC probes cannot use TLS.
            - { name: UNSCATTER_PROBES, value: "0.0.0.0:50052" }
            - { name: UNSCATTER_TLS_CERT, value: /secrets/tls/tls.crt }
            - { name: UNSCATTER_TLS_KEY, value: /secrets/tls/tls.key }
            - { name: UNSCATTER_TOKENS, value: /secrets/tokens/tokens }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            grpc: { port: 50052 }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: { port: 50052 }
            periodSeconds: 2
          livenessProbe:
            grpc: { port: 50052 }
            periodSeconds: 10
          resources:
            # No limit on the CPU: throttling would make lines late.
            requests: { cpu: "4", memory: 4Gi }
            limits: { memory: 16Gi, nvidia.com/gpu: 1 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tls, mountPath: /secrets/tls, readOnly: true }
            - { name: tokens, mountPath: /secrets/tokens, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: unscatter-tls, defaultMode: 288 } # 0440
        - name: tokens
          secret: { secretName: unscatter-tokens, defaultMode: 288 }
