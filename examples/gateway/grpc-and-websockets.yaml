# yaml-language-server: $schema=/usr/share/weft/weftd.schema.json
# gRPC services and a WebSocket server behind one TLS port.

listen: :443
log: {access: true}

tls:
  certificate: /etc/weftd/tls/api.shop.test.pem
  key: /etc/weftd/tls/api.shop.test.key

upstreams:
  catalog: &catalog
    endpoints: [127.0.0.1:50051, 127.0.0.1:50052]
    protocol: http2
    health_check: {grpc: true}
    # Name a gRPC code only if the service's calls are safe to repeat.
    retries: {attempts: 2, on: [unavailable]}
  catalog-next:
    <<: *catalog
    endpoints: [127.0.0.1:50053]
  chat:
    endpoints: [127.0.0.1:3000]
    health_check: {path: /healthz}

routes:
  # A gRPC call's path is /PACKAGE.SERVICE/METHOD. The next release gets one call in ten.
  - path: /shop.Catalog/
    proxy: catalog
    canary: {to: catalog-next, percent: 10}

  # The same servers have a service that only the private network and this machine may call.
  - path: /shop.Admin/
    proxy: catalog
    allow: [10.0.0.0/8, 127.0.0.1]

  # A WebSocket needs no key of its own. The limit is on opening them.
  - path: /chat/
    proxy: chat
    strip_prefix: true
    rate_limit: 60/m
    rate_limit_by: client_ip
