# Headless, so that its name resolves to every ready pod and clients spread their calls over them.
# Behind one address, all calls on a connection would go to one GPU.
apiVersion: v1
kind: Service
metadata:
  name: unscatter
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: unscatter }
  ports:
    - { name: grpc, port: 50051, targetPort: grpc, appProtocol: grpc }
    - { name: metrics, port: 9464, targetPort: metrics }
