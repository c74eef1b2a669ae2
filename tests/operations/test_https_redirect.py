"""The cleartext port of tls.redirect_from."""

import pytest
from support import Connection, curl, eventually, request, reserve_port


def redirect_port(server):
    return int(server.await_log(r"redirecting to https from \S+:(\d+)")[1])


@pytest.fixture
def start_redirecting(start_weftd, authority):
    usual = {**authority.settings(), "tls.redirect_from": "127.0.0.1:0"}
    return lambda more=None: start_weftd(usual | (more or {}))


def is_closed(port):
    try:
        Connection(port).close()
    except ConnectionError:
        return True
    return False


def test_the_host_the_path_and_the_query_are_kept(start_redirecting):
    server = start_redirecting()
    with Connection(redirect_port(server)) as connection:
        for target, host, expected in (
            ("/", "a.test", "a.test/"),
            ("/a%20b/c%2Fd?e=%26&f", "a.test:80", "a.test/a%20b/c%2Fd?e=%26&f"),
            ("//b.test/", "[::1]:8080", "[::1]:{}//b.test/"),
            ("/x", "[::1]", "[::1]/x"),
            ("http://b.test:81?x", "b.test:81", "b.test:{}/?x"),
        ):
            reply = connection.send(
                f"GET {target} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()
            ).reply()
            assert reply.status == 308
            assert reply.headers["location"] == "https://" + expected.format(server.port)
        assert connection.send(b"GET / HTTP/1.0\r\n\r\n").reply().status == 400


def test_curl_follows_it_with_its_body(start_redirecting, authority):
    url = f"http://127.0.0.1:{redirect_port(start_redirecting())}/echo"
    assert curl("--location", "--cacert", authority.certificate, "--data", "kept", url) == "kept"


def test_it_has_the_limits_of_the_main_port(start_redirecting):
    server = start_redirecting({"limits.max_header_size": "1KiB", "limits.max_connections": 1})
    port = redirect_port(server)
    with Connection(port) as idle:
        assert idle.ask("/").status == 308
        with Connection(port) as newer:
            assert newer.ask("/", headers=f"X: {'x' * 2000}\r\n").status == 431
        assert idle.is_closed()


def test_a_request_that_has_begun_is_answered_during_the_drain(start_redirecting):
    server = start_redirecting()
    port = redirect_port(server)
    with Connection(port) as connection:
        connection.send(request("/") + request("/")[:-2]).reply()
        server.terminate()
        eventually(lambda: is_closed(port))
        reply = connection.send(b"\r\n").reply()
    assert (reply.status, reply.headers["connection"]) == (308, "close")
    server.wait()


def test_a_reload_opens_moves_and_closes_it(start_yaml, authority, cleanup, upstream, tmp_path):
    server = start_yaml("demo: true", authority.settings())

    def move_to(address):
        (tmp_path / "weftd.yaml").write_text(f"demo: true\ntls: {{redirect_from: '{address}'}}")

    first, second = reserve_port(cleanup), reserve_port(cleanup)
    move_to(f"127.0.0.1:{first}")
    eventually(lambda: not is_closed(first))
    move_to(f"127.0.0.1:{second}")
    eventually(lambda: is_closed(first))
    move_to(upstream.endpoint)
    server.await_log("the old settings stay: .*tls.redirect_from: cannot listen")
    with Connection(second) as connection:
        assert connection.ask("/").status == 308
    move_to("off")
    eventually(lambda: is_closed(second))
