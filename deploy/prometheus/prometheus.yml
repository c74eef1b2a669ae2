# Scrapes one weftd on this machine, at its default admin address.
global:
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: weft
    # Short enough to watch the scheduler's gauges follow a load test.
    scrape_interval: 1s
    static_configs:
      - targets: ["127.0.0.1:8081"]
