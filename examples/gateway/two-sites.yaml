# yaml-language-server: $schema=/usr/share/weft/weftd.schema.json
# Two HTTPS sites on one address, each with a certificate of its own.

listen: :443
log: {access: true}

tls:
  # Each certificate must also have its site's www name. The first is for clients that ask for neither site.
  certificate: /etc/weftd/tls/shop.test.pem
  key: /etc/weftd/tls/shop.test.key
  certificates:
    - certificate: /etc/weftd/tls/blog.test.pem
      key: /etc/weftd/tls/blog.test.key
  redirect_from: :80

upstreams:
  shop:
    endpoints: [127.0.0.1:3000]
  blog:
    endpoints: ["unix:/run/blog/http.sock"]
    # The blog's server gets this Host, and its redirects to that name are rewritten to https://blog.test.
    host: blog.internal

# A request for any other host gets 404.
routes:
  - host: shop.test
    path: /
    proxy: shop
    headers: &https_only {Strict-Transport-Security: max-age=31536000}
    remove_headers: [X-Powered-By]
  - host: www.shop.test
    path: /
    redirect: "https://shop.test{uri}"
    headers: *https_only

  - host: blog.test
    path: /
    proxy: blog
    gzip: true
    headers: *https_only
  - host: www.blog.test
    path: /
    redirect: "https://blog.test{uri}"
    headers: *https_only
