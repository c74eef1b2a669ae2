apiVersion: 1
providers:
  - name: weft
    type: file
    options: {path: /var/lib/grafana/dashboards}
