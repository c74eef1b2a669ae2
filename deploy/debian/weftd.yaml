# yaml-language-server: $schema=/usr/share/weft/weftd.schema.json
# The settings of weftd.service. `weftd --help` lists every key.
# Routes reload when this file changes. A new `listen` needs `systemctl restart weftd`.

listen: 127.0.0.1:8080      # ":80" listens on all interfaces
admin:
  listen: 127.0.0.1:8081    # /metrics, /healthz and /readyz

routes:
  - path: /
    respond: {body: "weftd is running. Its routes are in /etc/weftd/weftd.yaml.\n"}
