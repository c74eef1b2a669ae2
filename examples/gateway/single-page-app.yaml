# yaml-language-server: $schema=/usr/share/weft/weftd.schema.json
# A single-page app in ./dist, with an API and a login service behind it.

listen: :8080
log: {access: true}
# Behind a load balancer, name it here, or all of its clients share one login limit.
# trusted_proxies: [10.0.0.0/24]

upstreams:
  api:
    endpoints: [127.0.0.1:3000]
    health_check: {path: /healthz}
  accounts:
    endpoints: [127.0.0.1:3001]

routes:
  # A deep link such as /orders/42 gets index.html. Browsers ask again on each visit, so they see a new release.
  - path: /
    files: ./dist
    fallback: index.html
    gzip: true
    headers: {Cache-Control: no-cache}

  # These names hold a hash of the content, so browsers may keep them. NAME.br or NAME.gz is sent if it exists.
  - path: /assets/
    files: ./dist/assets
    gzip: true
    headers: {Cache-Control: "public, max-age=31536000, immutable"}

  # The API gets /api/orders/42 as /orders/42. Pages of the admin site may call it too.
  - path: /api/
    proxy: api
    strip_prefix: true
    timeout: 30s
    remove_headers: [X-Powered-By]
    cors: {origins: ["https://admin.shop.test"], credentials: true}

  - path: /auth/login
    proxy: accounts
    rate_limit: 5/15m
    rate_limit_by: client_ip
    max_body_size: 16KiB
