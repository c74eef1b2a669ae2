"""Requests that are unusual, but that HTTP allows or real clients send."""

import gzip
import zlib

import pytest
from http2 import Http2
from support import curl, request

CHUNKED = b"Host: a\r\nTransfer-Encoding: chunked\r\n\r\n"


def test_curl_sends_a_query_unescaped(app):
    assert curl(app.url("/describe/?city=Zürich")) == "GET /describe/ Zürich"
    assert app.ask("/describe/café|{x}").text == "GET /describe/café|{x} "


def test_any_token_is_a_method(app):
    assert curl("-X", "VERSION-CONTROL", app.url("/hello")) == "versioned"
    assert app.ask("/describe/", "brew_2!").text == "brew_2! /describe/ "
    assert app.ask("/hello", "BREW").status == 405


@pytest.mark.parametrize(
    "head",
    [
        b"GET /hello HTTP/1.2\r\nHost: a\r\n\r\n",
        b"\r\n\r\nGET /hello HTTP/1.1\r\nHost:\r\n\r\n",
        b"GET HTTP://A:/hello HTTP/1.1\r\nHost: b\r\n\r\n",
        b"GET /hello? HTTP/1.1\r\nHost:\ta\t\r\nA:\r\nB: \xff\t\xfe\r\nConnection: ,a,,\r\n\r\n",
        b"GET /hello HTTP/1.1\r\nHost: a\r\nContent-Length: 003 \r\n\r\nabc",
        b"GET /hello HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: Chunked \r\n\r\n0\r\n\r\n",
        b"GET /hello HTTP/1.1\r\n"
        + CHUNKED
        + b'0A;a="b;\\"";c\r\n0123456789\r\n00\r\nT: 1\r\n\r\n',
    ],
)
def test_it_is_served_and_the_connection_goes_on(app, head):
    with app.connect() as connection:
        connection.send(head + request("/hello"))
        assert [connection.reply().text for _ in "12"] == ["hello", "hello"]


def test_cookies_that_http2_has_split_are_one_header(app):
    with Http2(app.port) as connection:
        reply = connection.ask("/describe/", headers=[("cookie", "a=1"), ("cookie", "b=2")])
        assert reply.body == b"GET /describe/ a=1; b=2"


@pytest.mark.parametrize(
    ("coding", "body", "status"),
    [
        ("gzip", gzip.compress(b"[1.5]"), 200),
        ("GZIP", gzip.compress(b"[1.5]" + b" " * 99_995), 200),
        ("deflate", zlib.compress(b"[1.5]"), 200),
        ("identity", b"[1.5]", 200),
        ("gzip", gzip.compress(b"[1.5]" + b" " * 99_996), 413),
        ("gzip", gzip.compress(b"[1.5]")[:-1], 400),
        ("br", b"[1.5]", 415),
        ("gzip, gzip", gzip.compress(gzip.compress(b"[1.5]")), 415),
    ],
    ids=range(8),
)
def test_compressed_json_is_inflated_within_the_bodys_limit(app, coding, body, status):
    reply = app.ask("/json", "POST", f"Content-Encoding: {coding}\r\n", body)
    assert reply.status == status
    assert status != 200 or reply.text == "[1.5]"


def test_a_refused_chunked_upload_says_that_the_connection_closes(app):
    with app.connect() as connection:
        chunks = (b"9c40\r\n" + bytes(40_000) + b"\r\n") * 10
        reply = connection.send(
            b"POST /deny HTTP/1.1\r\n" + CHUNKED + chunks + b"0\r\n\r\n"
        ).reply()
        assert (reply.status, reply.headers["connection"]) == (401, "close")
        assert connection.is_closed()


def test_a_small_one_that_has_arrived_keeps_the_connection(app):
    with app.connect() as connection:
        reply = connection.send(
            b"POST /deny HTTP/1.1\r\n" + CHUNKED + b"1\r\na\r\n0\r\n\r\n"
        ).reply()
        assert (reply.status, reply.headers.get("connection")) == (401, None)
        assert connection.ask("/hello").status == 200
