"""Each stated limit at ten times its size, with a cap on memory and on time."""

import contextlib
import re
import subprocess
import threading
from pathlib import Path

import pytest
from http2 import GRPC, Http2, raw_frame
from rpc_support import frame
from support import PATIENCE, SANITIZED, WEFTD, request

KIB, MIB = 1 << 10, 1 << 20
# A sanitizer maps terabytes, and keeps what is freed.
CAPS = () if SANITIZED else ("prlimit", f"--data={1024 * MIB}", "--cpu=30")


@pytest.fixture
def capped(start_yaml, upstream):
    started = []

    def start_capped(settings=None):
        routes = f"upstreams: {{up: {{endpoints: ['{upstream.endpoint}']}}}}\n"
        routes += "routes: [{path: /up, proxy: up}]"
        started.append(
            start_yaml(
                routes, {"demo": "true", "scheduler.procs": 2, **(settings or {})}, wrapper=CAPS
            )
        )
        return started[0]

    yield start_capped
    assert started[0].ask("/plaintext").status == 200
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{started[0].process.pid}/status").read_text())
    assert SANITIZED or int(peak[1]) * KIB < 80 * MIB


def chunked(body, extension=b"", trailers=b""):
    head = request("/echo", "POST", "Transfer-Encoding: chunked\r\n")
    return head + b"%x%s\r\n%s\r\n0\r\n%s\r\n" % (len(body), extension, body, trailers)


JSON = "Content-Type: application/json\r\n"
OVERSIZED = {
    "one header": (lambda: request("/", headers=f"A: {'b' * 640 * KIB}\r\n"), 431),
    "many headers": (lambda: request("/", headers="A: b\r\n" * 110 * KIB), 431),
    "target": (lambda: request("/" * 640 * KIB), 414),
    "declared body": (lambda: request("/echo", "POST", body=bytes(160 * MIB)), 413),
    "chunked body": (lambda: chunked(bytes(160 * MIB)), 413),
    "chunk extension": (lambda: chunked(b"a", b";" + b"x" * 640 * KIB), 431),
    "trailers": (lambda: chunked(b"a", trailers=b"A: b\r\n" * 110 * KIB), 431),
    "connect message": (
        lambda: request("/weft.demo.v1.Echo/Say", "POST", JSON, bytes(40 * MIB)),
        429,
    ),
    "json depth": (
        lambda: request(
            "/weft.demo.v1.Echo/Say", "POST", JSON, b'{"a":' * 1000 + b"1" + b"}" * 1000
        ),
        400,
    ),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_an_oversized_request(capped, kind):
    make, status = OVERSIZED[kind]
    with capped().connect() as connection:
        assert connection.send(make()).reply().status == status


def test_a_request_id_and_a_log_line(capped):
    weftd = capped({"log.access": "true"})
    assert (
        len(
            weftd.ask("/work/throw", headers=f"X-Request-Id: {'a' * 1280}\r\n").headers[
                "x-request-id"
            ]
        )
        == 16
    )
    weftd.ask("/" + "a" * 60 * KIB)
    weftd.await_log("status=404")
    assert max(map(len, weftd.lines)) < 9 * KIB
    assert weftd.admin("/debug/trace?seconds=600").status == 400


def test_http2s_message_head_and_streams(capped):
    weftd = capped()
    with Http2(weftd.port) as connection:
        assert (
            connection.ask(
                "/weft.demo.v1.Echo/Count", "POST", GRPC, frame(bytes(40 * MIB))
            ).grpc_status
            == 8
        )
    head = b"\x83\x86\x04\x05/echo\x01\x01t"  # POST /echo
    field = b"\x00\x01a\x7e" + b"b" * 126
    for flood in (
        b"".join(raw_frame(1, 4, 2 * number + 1, head) for number in range(2560)),
        raw_frame(1, 0, 1, head) + raw_frame(9, 0, 1, field * 126) * 40,
    ):
        with Http2(weftd.port) as connection, contextlib.suppress(ConnectionError):
            connection.socket.sendall(flood)
            while connection.socket.recv(MIB):
                assert weftd.metrics()["weft_http_requests_in_flight"] <= 256


def test_an_upstreams_head(capped, upstream):
    upstream.always(lambda caller: caller.answer(headers=f"A: {'b' * 2560 * KIB}\r\n"))
    assert capped().ask("/up").status == 502


def test_connections_and_requests_in_flight(capped, cleanup):
    weftd = capped({"limits.max_connections": 100, "limits.max_requests_in_flight": 10})
    clients = [
        cleanup.enter_context(weftd.connect()).send(
            request("/work/sleep?ms=20", headers="Connection: close\r\n")
        )
        for _ in range(1000)
    ]
    assert weftd.metrics()["weft_http_connections"] <= 100
    assert {client.reply().status for client in clients} <= {200, 503}


def test_buffered_bytes(capped):
    weftd = capped({"limits.max_buffered_bytes": "16MiB"})
    upload = request("/echo", "POST", body=bytes(8 * MIB))
    all_sent, statuses = threading.Barrier(20), []

    def send():
        with weftd.connect() as connection, contextlib.suppress(ConnectionError):
            connection.send(memoryview(upload)[:-1])
            all_sent.wait(PATIENCE)
            statuses.append(connection.send(b"\0").reply().status)

    senders = [threading.Thread(target=send) for _ in range(20)]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert 503 in statuses
    assert set(statuses) <= {200, 503}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 10 * MIB, "1MiB"),
        ("a: " + "[" * 320 + "]" * 320, "limit of 32"),
        ("a: [" + "1," * 100_000 + "]", "limit of 10000"),
        (f"a: &a {'x' * 200 * KIB}\nb: [{'*a,' * 100}]", "2MiB"),
    ],
    ids=["size", "depth", "nodes", "aliases"],
)
def test_a_settings_file(tmp_path, text, message):
    (tmp_path / "weftd.yaml").write_text(text)
    result = subprocess.run(
        [*CAPS, WEFTD, "--check", "--config", tmp_path / "weftd.yaml"],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
