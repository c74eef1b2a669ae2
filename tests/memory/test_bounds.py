"""Under each kind of load, resident memory stays under half of a 1 GiB pod and work goes on."""

import contextlib

from http2 import GRPC
from pod import POD, RawHttp2, assert_bounded, h2load, open_streams
from support import request

QUIET = "/stream?n=2&ms=600000"


def test_many_streams_of_a_large_file(start_weftd, public, scale):
    weftd = start_weftd(POD | {"routes.0.path": "/files/", "routes.0.files": public})
    # Each stream starts, and the first connections' finish.
    answered, _ = h2load(f"-c{40 * scale}", "-m100", "-D3", weftd.url("/files/large"))
    assert answered > 0
    assert_bounded(weftd)
    assert len(weftd.ask("/files/large").body) == 1 << 20


def test_slow_clients_of_an_http2_upstream(start_weftd, start_proxy, public, scale):
    origin = start_weftd({"routes.0.path": "/files/", "routes.0.files": public})
    proxy = start_proxy(origin, "http2")
    flags = (f"-c{10 * scale}", f"-n{1000 * scale}", "-m100", "-w16", "-W16")
    answered, whole = h2load(*flags, proxy.url("/files/large"))
    assert whole == answered >= 1000
    assert_bounded(proxy)


def test_quiet_event_streams_on_a_gzip_route(start_weftd, start_proxy, cleanup, scale):
    proxy = start_proxy(start_weftd(), "http2")
    gzip = [("accept-encoding", "gzip")]
    assert open_streams(cleanup, proxy, 10_000 * scale, QUIET, gzip) >= 10_000
    assert_bounded(proxy)


def test_proxied_requests_with_a_large_cookie(start_weftd, start_proxy, scale):
    proxy = start_proxy(start_weftd())
    flags = (f"-c{80 * scale}", f"-n{8000 * scale}", "-m100", f"-Hcookie: {'a' * 60_000}")
    answered, _ = h2load(*flags, proxy.url("/work/sleep?ms=2000"))
    assert answered >= 1000
    assert_bounded(proxy)


def test_the_same_with_a_connection_each(start_weftd, start_proxy, cleanup):
    proxy = start_proxy(start_weftd())
    head = request("/work/sleep?ms=2000", headers=f"Cookie: {'a' * 60_000}\r\n")
    clients = [cleanup.enter_context(proxy.connect()).send(head) for _ in range(8000)]
    assert proxy.ask("/plaintext").status == 200
    statuses = [client.reply().status for client in clients]
    assert statuses.count(200) >= 1000
    assert set(statuses) <= {200, 503}
    assert_bounded(proxy)


def test_idle_grpc_streams_after_a_large_message(start_weftd, cleanup, scale):
    weftd = start_weftd(POD)
    message = b"\x0a\xa0\x8d\x06" + b"a" * 100_000
    frame = b"\0" + len(message).to_bytes(4, "big") + message
    accepted = 0
    for _ in range(12 * scale):
        connection = cleanup.enter_context(RawHttp2(weftd.port))
        for _ in range(250):
            stream = connection.open("/weft.demo.v1.Echo/Chat", "POST", GRPC)
            connection.send(stream, frame)
            accepted += connection.await_reply(stream, len(frame))
    assert accepted >= 3000
    assert_bounded(weftd)


def test_paused_uploads_leave_room_for_a_small_one(start_weftd, cleanup, scale):
    weftd = start_weftd(POD)
    almost_all = request("/echo", "POST", body=bytes(16 << 20))[:-1]
    for _ in range(16 * scale):
        with contextlib.suppress(ConnectionError):
            cleanup.enter_context(weftd.connect()).send(almost_all)
    for size in (100, 20_000):
        assert weftd.ask("/echo", "POST", body=bytes(size)).body == bytes(size)
    assert_bounded(weftd)


def test_quiet_event_streams_leave_the_other_routes_working(start_weftd, cleanup, scale):
    weftd = start_weftd(POD)
    assert open_streams(cleanup, weftd, 16_384 * scale, QUIET) >= 16_384
    assert weftd.ask("/echo", "POST", body=bytes(1 << 20)).body == bytes(1 << 20)
    with RawHttp2(weftd.port) as connection:
        stream = connection.open("/weft.demo.v1.Echo/Chat", "POST", GRPC)
        connection.send(stream, bytes(5))
        assert connection.await_reply(stream)
    assert_bounded(weftd)


def test_the_same_streams_with_a_connection_each(start_weftd, cleanup):
    weftd = start_weftd(POD)
    clients = [cleanup.enter_context(weftd.connect()).send(request(QUIET)) for _ in range(16_384)]
    assert all(client.head().status == 200 for client in clients)
    assert_bounded(weftd)
