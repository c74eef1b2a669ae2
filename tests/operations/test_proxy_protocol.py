"""The PROXY protocol, from HAProxy, from curl and byte by byte."""

import contextlib
import re
import shutil
import socket
import struct
import subprocess

import pytest
from support import PATIENCE, WEFTD, curl, request

ON = {"proxy_protocol": "true", "trusted_proxies": "[127.0.0.1]", "log.access": "true"}
REFUSED = 'weft_http_rejected_total{reason="proxy_protocol"}'
V1 = b"PROXY TCP4 192.0.2.7 192.0.2.1 4000 443\r\n"
TCP4 = socket.inet_aton("192.0.2.7") + bytes(8)
TCP6 = socket.inet_pton(socket.AF_INET6, "2001:db8::7") + bytes(20)


def v2(command, protocol, block=b""):
    return b"\r\n\r\n\0\r\nQUIT\n" + struct.pack("!BBH", command, protocol, len(block)) + block


def peer_of(server, path):
    return re.search(r"peer=(\S+)", server.await_log(rf"access .*path={path} ")[0])[1]


def ends_unanswered(connection):
    with contextlib.suppress(ConnectionResetError):
        return connection.is_closed()
    return True


def test_the_header_names_the_peer_wherever_it_is_split(start_weftd):
    server = start_weftd(ON)
    for number, (header, peer) in enumerate(
        (
            (V1, "192.0.2.7"),
            (b"PROXY TCP6 2001:db8::7 ::1 0 65535\r\n", "2001:db8::7"),
            (b"PROXY UNKNOWN\r\n", "127.0.0.1"),
            (b"PROXY UNKNOWN " + b"f" * 91 + b"\r\n", "127.0.0.1"),
            (v2(0x21, 0x11, TCP4), "192.0.2.7"),
            (v2(0x21, 0x21, TCP6 + b"\x04\xfd\xe8" + bytes(65000)), "2001:db8::7"),
            (v2(0x20, 0x11, TCP4), "127.0.0.1"),
            (v2(0x21, 0x00), "127.0.0.1"),
            (v2(0x21, 0x31, bytes(216)), "127.0.0.1"),
        )
    ):
        for cut in (0, *range(1, min(len(header), 60), 3), len(header) - 1, len(header)):
            with server.connect() as connection:
                connection.send(header[:cut])
                server.admin("/healthz")  # A turn for the server to read the first part alone.
                connection.send(header[cut:] + request(f"/{number}/{cut}"))
                assert connection.reply().status == 404
            assert peer_of(server, f"/{number}/{cut}") == peer


def test_a_bad_header_closes_the_connection(start_weftd):
    server = start_weftd(ON)
    bad = (
        b"",
        V1.replace(b"TCP4", b"TCP6"),
        V1.replace(b"TCP4", b"UDP4"),
        V1.replace(b"4000", b"65536"),
        V1.replace(b".7", b".7\0"),
        V1.replace(b"443", b"443 1"),
        V1.replace(b"\r", b""),
        b"PROXY UNKNOWN " + b"f" * 92 + b"\r\n",
        v2(0x22, 0x11, TCP4),
        v2(0x11, 0x11, TCP4),
        v2(0x21, 0x41, TCP4),
        v2(0x21, 0x21, TCP4),
    )
    server.connect().close()  # A TCP health check, which is not counted.
    for header in bad:
        with server.connect() as connection:
            assert ends_unanswered(connection.send(header + request("/"))), header
    assert server.metrics()[REFUSED] == len(bad)


def test_a_header_that_stalls_is_closed(start_weftd):
    server = start_weftd(ON | {"limits.header_timeout": "500ms"})
    with server.connect() as silent, server.connect() as line, server.connect() as tlv:
        line.send(V1[:-1])
        tlv.send(v2(0x21, 0x11, TCP4 + bytes(9))[:-1])
        assert all(ends_unanswered(connection) for connection in (silent, line, tlv))


def test_a_stranger_is_closed_and_a_reload_can_trust_it(start_yaml, tmp_path):
    server = start_yaml("demo: true")
    for number, trusted in enumerate(("10.0.0.0/8", "127.0.0.0/8"), 1):
        (tmp_path / "weftd.yaml").write_text(
            f"demo: true\nproxy_protocol: true\ntrusted_proxies: [{trusted}]"
        )
        server.await_metric('weft_config_reloads_total{result="success"}', float(number).__le__)
        for header in (V1, b""):
            with server.connect() as connection:
                connection.send(header + request("/plaintext"))
                assert ends_unanswered(connection) != (number == 2 and header == V1)


def test_it_needs_trusted_proxies():
    command = [WEFTD, "--check", "--set", "proxy_protocol=true"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert (result.returncode, "in trusted_proxies" in result.stderr) == (2, True)


def test_curl_is_served_over_tls_and_on_the_redirect_port(start_weftd, authority):
    server = start_weftd(ON | authority.settings() | {"tls.redirect_from": "127.0.0.1:0"})
    port = server.await_log(r"redirecting to https from \S+:(\d+)")[1]
    flags = ("--haproxy-protocol", "--location", "--cacert", authority.certificate)
    assert curl(*flags, f"http://127.0.0.1:{port}/plaintext") == "Hello, World!"


@pytest.mark.parametrize("option", ["send-proxy", "send-proxy-v2 proxy-v2-options crc32c"])
def test_haproxy_passes_on_its_clients_address(start_weftd, authority, cleanup, tmp_path, option):
    server = start_weftd(ON | authority.settings())
    front = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    (tmp_path / "haproxy.cfg").write_text(
        "global\n maxconn 16\n"
        "listen front\n mode tcp\n timeout connect 1m\n timeout client 1m\n timeout server 1m\n"
        f" bind fd@{front.fileno()}\n server weftd 127.0.0.1:{server.port} {option}\n"
    )
    program = shutil.which("haproxy") or "/usr/sbin/haproxy"
    haproxy = subprocess.Popen(
        [program, "-db", "-f", tmp_path / "haproxy.cfg"], pass_fds=[front.fileno()]
    )
    cleanup.callback(haproxy.wait)
    cleanup.callback(haproxy.kill)
    url = f"https://127.0.0.1:{front.getsockname()[1]}/plaintext"
    flags = ("--interface", "127.0.0.9", "--cacert", authority.certificate, "--http2")
    assert curl(*flags, url) == "Hello, World!"
    assert peer_of(server, "/plaintext") == "127.0.0.9"
