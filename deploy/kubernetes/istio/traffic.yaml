apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: weftd
spec:
  host: weftd
  trafficPolicy:
    loadBalancer: {simple: LEAST_REQUEST}
    connectionPool:
      http: {useClientProtocol: true}  # Keeps gRPC on HTTP/2.
    outlierDetection:
      consecutiveGatewayErrors: 10
      consecutive5xxErrors: 0
      interval: 10s
      baseEjectionTime: 30s
      maxEjectionPercent: 34  # Under overload all shed, and ejecting more would make it worse.
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: weftd
spec:
  hosts: [weftd]
  http:
    # A tenth of the reads are copied to a Service of yours. Writes are not: they would run twice.
    - match:
        - method: {exact: GET}
      route:
        - destination: {host: weftd}
      mirror: {host: weftd-canary}
      mirrorPercentage: {value: 10}
    - route:
        - destination: {host: weftd}
