"""WebSocket endpoints against python3-websockets, Node's ws and raw frames, and event streams."""

import asyncio
import json
import os
import ssl
import struct
from pathlib import Path

import pytest
import websockets
from support import BUILD, PATIENCE, SANITIZED, output_of, request

HANDSHAKE = (
    "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
)
TEXT, BINARY, CLOSE, PING, PONG = 0x81, 0x82, 0x88, 0x89, 0x8A


def frame(first_byte, payload=b"", length=None):
    size = len(payload) if length is None else length
    head = struct.pack("!BB", first_byte, 0x80 | size) if size < 126 else None
    head = head or struct.pack("!BBQ", first_byte, 0xFF, size)
    return head + b"mask" + bytes(byte ^ b"mask"[at % 4] for at, byte in enumerate(payload))


def next_frame(connection):
    first_byte, size = connection.input.read(2)
    if size >= 126:
        size = int.from_bytes(connection.input.read(2 if size == 126 else 8), "big")
    return first_byte, connection.input.read(size)


def close_code(connection):
    first_byte, payload = next_frame(connection)
    assert first_byte == CLOSE
    return int.from_bytes(payload[:2], "big")


def finished(route, code):
    return f'weft_http_requests_total{{route="{route}",method="GET",code="{code}"}}'


@pytest.fixture
def open_raw(cleanup):
    def open_socket(server, target="/ws", behind=b"", **options):
        connection = cleanup.enter_context(server.connect(**options))
        assert connection.send(request(target, headers=HANDSHAKE) + behind).head().status == 101
        return connection

    return open_socket


@pytest.fixture
def start_sockets(start):
    return lambda settings=None: start(BUILD / "tests/e2e/websocket_app", settings)


@pytest.fixture(params=["ws", "wss"])
def scheme(request):
    return request.param


@pytest.fixture
def settings(scheme, authority):
    return authority.settings() if scheme == "wss" else {}


@pytest.fixture
def talk(scheme, authority, monkeypatch):
    """Runs a coroutine on a python3-websockets client."""
    monkeypatch.setenv("no_proxy", "*")

    def run(server, target, conversation, **options):
        if scheme == "wss":
            options["ssl"] = ssl.create_default_context(cafile=authority.certificate)

        async def connected():
            url = f"{scheme}://127.0.0.1:{server.port}{target}"
            async with websockets.connect(url, open_timeout=None, **options) as socket:
                return await conversation(socket)

        return asyncio.run(asyncio.wait_for(connected(), PATIENCE))

    return run


def test_python_gets_each_size_back_and_closes(start_weftd, settings, talk):
    async def conversation(socket):
        for size in (0, 1, 125, 126, 509, 65_535, 65_536, 1_000_000):
            for message in (os.urandom(size), "é" * (size // 2)):
                await socket.send(message)
                assert await socket.recv() == message
        await socket.send(["in ", "", "pieces"])
        assert await socket.recv() == "in pieces"
        await (await socket.ping(b"there?"))
        await socket.close(4000, "bye")
        return socket.close_code

    server = start_weftd(settings)
    assert talk(server, "/ws", conversation) == 4000
    server.await_metric(finished("/ws", 101), lambda count: count == 1)


def test_node_gets_its_messages_back(start_weftd, settings, scheme, authority):
    server = start_weftd(settings)
    printed = output_of(
        "node",
        Path(__file__).with_name("websocket_client.js"),
        f"{scheme}://127.0.0.1:{server.port}/ws",
        env={
            **os.environ,
            "NODE_PATH": "/usr/share/nodejs",
            "NODE_EXTRA_CA_CERTS": authority.certificate,
        },
    )
    assert json.loads(printed) == {
        "extensions": "",
        "binary": True,
        "pong": "between",
        "text": "fragménts",
        "close": ["4000", "bye"],
    }


def test_one_task_reads_while_others_write(start_sockets, settings, talk):
    async def conversation(socket):
        received = []
        for count in range(20):
            await socket.send(f"e{count}")
            received += [await socket.recv() for _ in range(5)]
        return received

    received = talk(start_sockets(settings), "/chorus", conversation)
    for letter, size in {"a": 100_000, "b": 100_000, "c": 100_000, "d": 100_000, "e": 1}.items():
        own = [message for message in received if message[0] == letter]
        assert own == [letter * size + str(count) for count in range(20)]


def test_a_drain_closes_with_1001(start_weftd, settings, talk):
    server = start_weftd(settings)

    async def conversation(socket):
        server.terminate()
        await socket.wait_closed()
        return socket.close_code

    assert talk(server, "/ws", conversation) == 1001
    server.wait()


@pytest.mark.parametrize("scheme", ["ws"])
def test_the_routes_first_subprotocol_that_is_offered_wins(start_sockets, talk):
    async def conversation(socket):
        return socket.subprotocol, await socket.recv()

    server = start_sockets()
    assert talk(server, "/protocol", conversation, subprotocols=["v1", "v2"]) == ("v2", "v2")
    assert talk(server, "/protocol", conversation, subprotocols=["v3"]) == (None, "")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ("", 426),
        (HANDSHAKE.replace("13", "8"), 426),
        (HANDSHAKE.replace("dGhl", ""), 400),
        (HANDSHAKE + "Origin: http://other.test\r\n", 403),
    ],
)
def test_a_bad_handshake_gets_a_status_and_keeps_its_connection(weftd, headers, status):
    with weftd.connect() as connection:
        assert connection.ask("/ws", headers=headers).status == status
        assert connection.ask("/plaintext").status == 200


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"\x81\x01a", 1002),
        (frame(0xC1, b"a"), 1002),
        (frame(0x83), 1002),
        (frame(0x8B), 1002),
        (frame(0x80, b"a"), 1002),
        (frame(0x01, b"a") + frame(TEXT, b"b"), 1002),
        (frame(0x09), 1002),
        (frame(PING, bytes(126)), 1002),
        (frame(BINARY, length=2**63), 1002),
        (frame(CLOSE, b"\x03"), 1002),
        (frame(CLOSE, struct.pack("!H", 1005)), 1002),
        (frame(CLOSE, b"\x03\xe8\xff"), 1007),
        (frame(TEXT, b"\xed\xa0\x80"), 1007),
        (frame(0x01, b"\xc3") + frame(0x80), 1007),
        (frame(BINARY, length=4 * 2**20 + 1), 1009),
    ],
)
def test_a_bad_frame_closes_only_its_own_socket(weftd, open_raw, sent, code):
    bystander, offender = open_raw(weftd), open_raw(weftd)
    assert close_code(offender.send(sent)) == code
    assert offender.is_closed()
    assert next_frame(bystander.send(frame(TEXT, b"hi"))) == (TEXT, b"hi")


def test_frames_may_follow_the_handshake_at_once_and_split_a_character(weftd, open_raw):
    sent = frame(0x01, b"\xc3") + frame(PING, b"p") + frame(0x80, b"\xa9") + frame(CLOSE)
    connection = open_raw(weftd, behind=sent)
    received = [next_frame(connection) for _ in range(3)]
    assert received == [(PONG, b"p"), (TEXT, "é".encode()), (CLOSE, b"")]
    assert connection.is_closed()


def test_the_routes_size_limit_counts_all_fragments(start_sockets, open_raw):
    server = start_sockets()
    connection = open_raw(server, "/small")
    assert next_frame(connection.send(frame(BINARY, bytes(10)))) == (BINARY, bytes(10))
    assert close_code(connection.send(frame(0x02, bytes(6)) + frame(0x80, bytes(5)))) == 1009
    server.await_metric('weft_http_rejected_total{reason="body_too_large"}', lambda n: n == 1)


def test_a_client_that_stalls_either_way_is_dropped(start_sockets, open_raw):
    server = start_sockets({"limits.stall_timeout": "100ms"})
    assert close_code(open_raw(server, "/small", frame(TEXT, b"a", length=2))) == 1008
    open_raw(server, "/flood")
    server.await_metric(finished("/flood", 408), lambda count: count == 1)


def test_pings_go_both_ways_although_the_handler_never_reads(start_sockets, open_raw):
    server = start_sockets()
    silent, pinged = open_raw(server, "/silent"), open_raw(server, "/pinging")
    assert next_frame(silent.send(frame(PING, b"p"))) == (PONG, b"p")
    assert next_frame(pinged) == (PING, b"")
    silent.reset()
    server.await_metric(finished("/silent", 101), lambda count: count == 1)


def test_a_subscriber_that_never_reads_delays_no_other(start_sockets, open_raw):
    server = start_sockets({"limits.stall_timeout": "1h"})
    stuck, reader = open_raw(server, "/room", receive_buffer=4096), open_raw(server, "/room")
    assert next_frame(stuck) == next_frame(reader) == (TEXT, b"joined")
    payload = os.urandom(100_000)
    sent = frame(BINARY, payload)
    for _ in range(200):
        assert next_frame(reader.send(sent)) == (BINARY, payload)
    server.await_metric(finished("/room", 408), lambda count: count == 1)


def test_an_idle_socket_takes_at_most_16_kib(start_weftd, open_raw):
    count = 100 if SANITIZED else 2000
    server = start_weftd()

    def open_many():
        for _ in range(count):
            assert next_frame(open_raw(server, behind=frame(TEXT, b"hi"))) == (TEXT, b"hi")
        return server.resident_bytes()

    before = open_many()
    assert SANITIZED or (open_many() - before) / count <= 16 * 1024


def test_an_event_stream_has_a_heartbeat_and_ends_at_a_drain(start_sockets):
    server = start_sockets()
    with server.connect() as connection:
        head = connection.send(request("/events")).head()
        assert head.headers["content-type"] == "text/event-stream"
        pieces = iter(connection.chunk, b"")
        assert next(p for p in pieces if p != b":\n\n") == b"id: 1\ndata: one\ndata: two\n\n"
        assert next(pieces) == b":\n\n"
        server.terminate()
        assert set(pieces) <= {b":\n\n"}
    server.wait()


def test_an_event_stream_that_a_sender_has_broken_ends(start_sockets):
    server = start_sockets({})
    with server.connect(receive_buffer=4096) as client:
        assert client.send(request("/events/impatient")).head().status == 200
        server.await_metric("weft_http_requests_in_flight", lambda count: count == 0)


def test_a_handler_that_never_reads_learns_that_a_client_has_gone_after_a_message(start_sockets):
    server = start_sockets({})
    with server.connect() as client:
        assert client.send(request("/silent", headers=HANDSHAKE)).head().status == 101
        client.send(frame(TEXT, b"subscribe"))
    server.await_metric("weft_http_requests_in_flight", lambda count: count == 0)
    assert server.metrics()[finished("/silent", 101)] == 1
