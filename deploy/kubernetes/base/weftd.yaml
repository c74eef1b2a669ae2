# yaml-language-server: $schema=../../../config/weftd.schema.json
scheduler:
  procs: 2                # The container's CPU request. `auto` would give one for each CPU of the node.
limits:
  max_connection_age: 10m # Moves long-lived clients to new replicas.
shutdown:
  delay: 5s               # Until the pod's address has left every load balancer.
  timeout: 20s
log:
  format: json
# trusted_proxies: [10.0.0.0/8]  # Your Ingress's addresses, or upstreams never learn the client's.
upstreams:
  orders:
    endpoints: [orders.shop.svc:8080]  # With a headless Service, each of its pods.
routes:
  - {path: /ping, respond: {body: pong}}
  - {path: /api/, proxy: orders}
