apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://weftd:9090  # In ../../../compose.yaml, Prometheus shares weftd's network.
    isDefault: true
    jsonData: {timeInterval: 1s}
