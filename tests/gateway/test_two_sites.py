"""examples/gateway/two-sites.yaml in front of Node and nginx."""

import gzip
import http.client
import json
import socket
import ssl
import subprocess

import pytest
from support import PATIENCE, Reply, eventually

POST = b"<p>A post.</p>\n" * 100


@pytest.fixture
def nginx(cleanup, tmp_path):
    """The endpoint of a blog on a Unix socket."""
    (tmp_path / "blog/posts").mkdir(parents=True)
    (tmp_path / "blog/posts/index.html").write_bytes(POST)
    temporary = "".join(
        f"{kind}_temp_path {tmp_path};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid {tmp_path}/pid; events {{}}
        http {{ access_log off; {temporary}
          server {{ listen unix:{tmp_path}/http.sock; root {tmp_path}/blog; }} }}""")
    process = subprocess.Popen(["/usr/sbin/nginx", "-e", "stderr", "-c", tmp_path / "nginx.conf"])
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    eventually((tmp_path / "pid").exists)
    return f"unix:{tmp_path}/http.sock"


@pytest.fixture
def sites(start_example, start_node, nginx, authority):
    shop = authority.issue("shop", "DNS:shop.test,DNS:www.shop.test")
    blog = authority.issue("blog", "DNS:blog.test,DNS:www.blog.test")
    return start_example(
        "two-sites.yaml",
        {
            "tls.certificate": shop[0],
            "tls.key": shop[1],
            "tls.certificates.0.certificate": blog[0],
            "tls.certificates.0.key": blog[1],
            "tls.redirect_from": "127.0.0.1:0",
            "upstreams.shop.endpoints": f"[{start_node()}]",
            "upstreams.blog.endpoints": f"[{nginx}]",
        },
    )


def get_over(connected, host, target, headers=None):
    client = http.client.HTTPConnection(host)
    with connected as client.sock:
        client.request("GET", target, headers={"Host": host, **(headers or {})})
        reply = client.getresponse()
        fields = {name.lower(): value for name, value in reply.getheaders()}
        return Reply(reply.status, fields, reply.read())


@pytest.fixture
def get(sites, authority):
    """Asks a site over TLS, and fails unless the certificate has its name."""
    context = ssl.create_default_context(cafile=authority.certificate)

    def get_from(name, target, headers=None):
        plain = socket.create_connection(("127.0.0.1", sites.port), PATIENCE)
        return get_over(context.wrap_socket(plain, server_hostname=name), name, target, headers)

    return get_from


def test_the_shop_is_node_and_learns_how_it_was_reached(get):
    reply = get("shop.test", "/cart?item=1")
    seen = json.loads(reply.body)
    assert (seen["url"], seen["headers"]["host"]) == ("/cart?item=1", "shop.test")
    assert seen["headers"]["x-forwarded-proto"] == "https"
    assert seen["headers"]["x-forwarded-for"] == "127.0.0.1"
    assert reply.headers["strict-transport-security"] == "max-age=31536000"
    assert "x-powered-by" not in reply.headers


def test_the_blog_is_nginx_and_is_compressed(get):
    reply = get("blog.test", "/posts/", {"Accept-Encoding": "gzip"})
    assert gzip.decompress(reply.body) == POST
    assert reply.headers["strict-transport-security"] == "max-age=31536000"


def test_nginxs_redirect_gets_the_public_name(get):
    reply = get("blog.test", "/posts")
    assert (reply.status, reply.headers["location"]) == (301, "https://blog.test/posts/")


def test_www_redirects_to_the_bare_name(get):
    for name in ("shop.test", "blog.test"):
        reply = get(f"www.{name}", "/a?b=c")
        assert (reply.status, reply.headers["location"]) == (308, f"https://{name}/a?b=c")


def test_cleartext_redirects_to_https(sites):
    port = int(sites.await_log(r"redirecting to https from \S+:(\d+)")[1])
    reply = get_over(socket.create_connection(("127.0.0.1", port), PATIENCE), "blog.test", "/a?b")
    assert (reply.status, reply.headers["location"]) == (308, "https://blog.test/a?b")


def test_another_host_gets_404(get):
    assert get("shop.test", "/", {"Host": "other.test"}).status == 404
