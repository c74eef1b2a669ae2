apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: weftd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: weftd}
