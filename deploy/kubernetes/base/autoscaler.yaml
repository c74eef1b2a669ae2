apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: weftd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: weftd}
  minReplicas: 3
  maxReplicas: 20
  metrics:  # The last two come from ../prometheus-adapter.yaml.
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
    - type: Pods
      pods:
        metric: {name: http_requests_per_second}
        # MEASURE THIS for your service: about 70% of the rate that one replica can serve.
        target: {type: AverageValue, averageValue: "1000"}
    - type: Pods
      pods:
        metric: {name: runnable_tasks_per_proc}
        target: {type: AverageValue, averageValue: "4"}
  behavior:
    scaleUp:  # A queue grows out of all proportion to its load, so at most double in a minute.
      stabilizationWindowSeconds: 0
      policies:
        - {type: Percent, value: 100, periodSeconds: 60}
    scaleDown:
      stabilizationWindowSeconds: 300
      policies:
        - {type: Percent, value: 25, periodSeconds: 60}
