# weftd with its demo routes, Prometheus and Grafana, for one machine: docker compose up
name: weft
services:
  weftd:
    build: ..
    command: [--set, demo=true]
    read_only: true
    stop_grace_period: 25s
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: service:weftd  # So that the admin port is at 127.0.0.1, as its config says.
    volumes: ["./prometheus:/etc/prometheus:ro"]
  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/weft.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards:ro
