apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: weftd
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: weftd}
  podMetricsEndpoints:
    - {port: admin, interval: 15s}
