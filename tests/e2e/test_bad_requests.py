"""Requests that are malformed, ambiguous, too large or too slow."""

import time

import pytest
from support import SANITIZED, eventually, request

POST = b"POST /echo HTTP/1.1\r\nHost: a\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"

REFUSED = {
    "not http": (b"\x00\x01\x02\r\n\r\n", 400),
    "tls": (b"\x16\x03\x01\x02\x00\x01", 400),
    "another protocol": (b"GET / RTSP/1.0\r\n\r\n", 400),
    "no version": (b"GET /\r\n\r\n", 505),
    "version 2": (b"GET / HTTP/2.0\r\nHost: a\r\n\r\n", 505),
    "version 3": (b"GET / HTTP/3.0\r\nHost: a\r\n\r\n", 505),
    "method that is no token": (b"GE(T / HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "no method": (b" / HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "two spaces": (b"GET  / HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "space in target": (request("/a b"), 400),
    "tab in target": (request("/a\tb"), 400),
    "long version": (b"GET / HTTP/1.11\r\nHost: a\r\n\r\n", 400),
    "folded first line": (b"GET / HTTP/1.1\r\n Host: a\r\nHost: a\r\n\r\n", 400),
    "late preface": (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
    "tunnel": (b"CONNECT a:1 HTTP/1.1\r\nHost: a\r\n\r\n", 501),
    "no host": (b"GET / HTTP/1.1\r\n\r\n", 400),
    "two hosts": (b"GET / HTTP/1.1\r\nHost: a\r\nhost: a\r\n\r\n", 400),
    "bad host": (b"GET / HTTP/1.1\r\nHost: a/b c\r\n\r\n", 400),
    "user in url": (b"GET http://u@a/ HTTP/1.1\r\nHost: a\r\n\r\n", 400),
    "bare line feed": (b"GET / HTTP/1.1\nHost: a\n\n", 400),
    "folded line": (b"GET / HTTP/1.1\r\nHost: a\r\nA: b\r\n c\r\n\r\n", 400),
    "space before colon": (b"GET / HTTP/1.1\r\nHost : a\r\n\r\n", 400),
    "nul in value": (b"GET / HTTP/1.1\r\nHost: a\r\nA: \x00\r\n\r\n", 400),
    "bad escape": (request("/a%zz"), 400),
    "escaped nul": (request("/a%00"), 400),
    "dot segment": (request("/a/../plaintext"), 400),
    "escaped dot segment": (request("/a%2f%2E%2e/plaintext"), 400),
    "fragment": (request("/plaintext#a"), 400),
    "star": (request("*"), 400),
    "two lengths": (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
    "signed length": (POST + b"Content-Length: +1\r\n\r\na", 400),
    "empty length": (POST + b"Content-Length: \r\n\r\n", 400),
    "huge length": (POST + b"Content-Length: 99999999999999999999999\r\n\r\n", 400),
    "length and chunks": (POST + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
    "length and no coding": (POST + b"Transfer-Encoding:\r\nContent-Length: 1\r\n\r\na", 400),
    "no coding": (POST + b"Transfer-Encoding: \r\n\r\n", 400),
    "not chunked": (POST + b"Transfer-Encoding: gzip\r\n\r\n", 400),
    "another coding": (POST + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 501),
    "chunks on 1.0": (b"POST /echo HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
    "bad chunk size": (CHUNKED + b"zz\r\n", 400),
    "long chunk": (CHUNKED + b"1\r\nabc\r\n0\r\n\r\n", 400),
    "other expectation": (request("/", headers="Expect: tea\r\n"), 417),
    "long target": (request("/" + "a" * 70_000), 414),
    "long header": (request("/", headers=f"A: {'a' * 70_000}\r\n"), 431),
    "many headers": (request("/", headers="A: a\r\n" * 12_000), 431),
    "long extension": (CHUNKED + b"1;" + b"a" * 70_000, 431),
    "long trailer": (CHUNKED + b"1\r\na\r\n0\r\nA: " + b"a" * 70_000, 431),
    "large body": (POST + b"Expect: 100-continue\r\nContent-Length: 16777217\r\n\r\n", 413),
}


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_and_closed_and_disturbs_nobody(weftd, name):
    bad, status = REFUSED[name]
    with weftd.connect() as bystander, weftd.connect() as connection:
        connection.send(request("/plaintext") + bad + request("/plaintext"))
        assert connection.reply().status == 200
        reply = connection.reply()
        assert (reply.status, reply.headers["connection"]) == (status, "close")
        assert connection.is_closed()
        assert bystander.ask("/plaintext").status == 200


def test_another_protocol_is_refused_a_byte_at_a_time_too(weftd):
    with weftd.connect() as connection:
        for byte in b"GET / RTSP/1":
            connection.send(bytes([byte]))
            time.sleep(0.002)
        assert connection.reply().status == 400


def test_the_limits_are_exact(start_weftd):
    weftd = start_weftd({"limits.max_header_size": 1000, "limits.max_body_size": 10})
    padding = 1000 - len(request("/plaintext?"))
    assert weftd.ask("/plaintext?" + "a" * padding).status == 200
    assert weftd.ask("/plaintext?" + "a" * (padding + 1)).status == 431
    for size, status in ((10, 200), (11, 413)):
        assert weftd.ask("/echo", "POST", body=bytes(size)).status == status
        with weftd.connect() as connection:
            connection.send(CHUNKED + b"1\r\na\r\n" * size + b"0\r\n\r\n")
            assert connection.reply().status == status
    metrics = weftd.metrics()
    assert metrics['weft_http_rejected_total{reason="header_too_large"}'] == 1
    assert metrics['weft_http_rejected_total{reason="body_too_large"}'] == 2


def test_a_client_that_goes_on_sending_can_read_its_413(weftd):
    with weftd.connect() as connection:
        assert connection.ask("/echo", "POST", body=bytes(40 << 20)).status == 413


def test_a_body_that_ends_early_is_not_taken_for_whole(weftd):
    with weftd.connect() as connection:
        connection.send(POST + b"Content-Length: 5\r\n\r\nab").socket.shutdown(1)
        assert connection.reply().status == 400


def test_heads_that_never_end_are_closed_and_others_are_served(start_weftd, cleanup):
    weftd = start_weftd({"limits.header_timeout": "2s"})
    count = 300 if SANITIZED else 3000
    slow = [cleanup.enter_context(weftd.connect()).send(b"GET / HT") for _ in range(count)]
    assert weftd.ask("/plaintext").status == 200
    for connection in slow:
        assert connection.reply().status == 408
        assert connection.is_closed()
    weftd.await_metric("weft_http_connections", lambda connections: connections == 0)


def test_a_head_that_trickles_is_closed_too(start_weftd):
    weftd = start_weftd({"limits.header_timeout": "200ms"})
    with weftd.connect() as connection:
        connection.send(b"GET / HTTP/1.1\r\nA: ")
        timeouts = 'weft_http_rejected_total{reason="timeout"}'
        eventually(lambda: weftd.metrics()[timeouts] == 1 or not connection.send(b"a"))
        assert connection.reply().status == 408


def test_a_silent_connection_is_closed_at_the_header_timeout(start_weftd):
    with start_weftd({"limits.header_timeout": "50ms"}).connect() as connection:
        assert connection.is_closed()


def test_the_idle_timeout_holds_only_between_requests(start_weftd):
    with start_weftd({"limits.idle_timeout": "50ms"}).connect() as connection:
        assert connection.ask("/work/sleep?ms=300").status == 200
        assert connection.is_closed()


def test_a_stalled_body_gets_408(start_weftd):
    with start_weftd({"limits.stall_timeout": "50ms"}).connect() as connection:
        assert connection.send(POST + b"Content-Length: 5\r\n\r\nab").reply().status == 408


def test_a_client_that_never_reads_is_dropped_with_little_sent(start_app):
    app = start_app({"limits.stall_timeout": "200ms"})
    with app.connect() as connection:
        connection.send(request("/endless")).head()
        app.await_metric("weft_http_connections", lambda connections: connections == 0)
        assert app.metrics()["written_total"] < 32 << 20
        assert app.metrics()['weft_http_rejected_total{reason="timeout"}'] == 1


def test_a_download_that_is_slow_but_moving_completes(start_app):
    timeouts = ("header_timeout", "stall_timeout", "idle_timeout")
    app = start_app({f"limits.{name}": "1s" for name in timeouts})
    size = 12 << 20
    with app.connect(receive_buffer=16_384) as connection:
        connection.send(request(f"/whole?size={size}")).head()
        # So slowly that the kernel reports no room for longer than the timeouts.
        for _ in range(60):
            size -= len(connection.input.read(8192))
            time.sleep(0.05)
        assert len(connection.input.read(size)) == size
