"""The `proxy` route."""

import asyncio
import contextlib
import os
import socket
import subprocess

import pytest
import websockets
from certificates import Authority
from http2 import GRPC, Http2, raw_frame
from rpc_support import DEMO, Code, channel_to, failure_of
from support import SANITIZED, eventually, request
from upstream import Upstream

FORGED = (
    "X-Forwarded-For: 1.2.3.4\r\nX-Forwarded-Proto: https\r\n"
    "X_Forwarded_Host: a\r\nForwarded: for=1\r\nX-Real-IP: 1\r\n"
)


def test_hop_by_hop_and_forged_headers_are_dropped(proxy_to, upstream):
    upstream.always(
        lambda caller: caller.answer(
            headers="Connection: X-Inner\r\nX-Inner: 1\r\nKeep-Alive: 5\r\nX-Kept: 1\r\n"
        )
    )
    hops = "Connection: X-Hop, X-Forwarded-For\r\nX-Hop: 1\r\nUpgrade: h2c\r\n"
    hops += "Proxy-Authorization: a\r\nX-Request-Id: r1\r\n"
    reply = proxy_to(upstream.endpoint).ask("/a%2Fb?c=%20", "PUT", FORGED + hops, b"body")
    assert set(reply.headers) == {"x-kept", "date", "content-length"}
    [seen] = upstream.seen
    assert (seen.line, seen.body) == ("PUT /a%2Fb?c=%20 HTTP/1.1", b"body")
    assert seen.headers == {
        "host": "test",
        "x-forwarded-for": "127.0.0.1",
        "x-forwarded-proto": "http",
        "x-forwarded-host": "test",
        "x-request-id": "r1",
        "content-length": "4",
    }


@pytest.mark.parametrize(
    ("networks", "trusted"),
    [("127.0.0.1", True), ("10.0.0.0/8, 126.0.0.0/7", True), ("127.0.0.2/31, '::1'", False)],
)
def test_only_listed_proxies_are_believed(proxy_to, upstream, networks, trusted):
    upstream.always(lambda caller: caller.answer())
    proxy_to(upstream.endpoint, more=f"trusted_proxies: [{networks}]").ask("/", headers=FORGED)
    told = [upstream.seen[0].headers[f"x-forwarded-{part}"] for part in ("for", "proto")]
    assert told == (["1.2.3.4, 127.0.0.1", "https"] if trusted else ["127.0.0.1", "http"])


def test_an_http2_client_reaches_an_http1_upstream(proxy_to, upstream):
    upstream.always(lambda caller: caller.answer())
    with Http2(proxy_to(upstream.endpoint, options="host: inner").port) as connection:
        assert connection.ask("/", headers=[("cookie", "a=1"), ("cookie", "b=2")]).body == b"ok"
        assert connection.ask("/", "POST", body=b"abc").body == b"ok"
    get, post = upstream.seen
    assert (get.headers["cookie"], get.headers["host"], post.body) == ("a=1; b=2", "inner", b"abc")
    assert "transfer-encoding" not in get.headers


def test_both_directions_stream_with_their_trailers(proxy_to, upstream):
    with proxy_to(upstream.endpoint).connect() as client:
        client.send(request("/", "POST", "Transfer-Encoding: chunked\r\n") + b"1\r\na\r\n")
        caller = upstream.accept()
        caller.request_head()
        assert caller.chunk() == b"a"
        caller.send(
            b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n"
        )
        assert client.head().status == 200
        caller.send(b"1\r\nb\r\n")
        assert client.chunk() == b"b"
        client.send(b"0\r\nX-Up: 1\r\n\r\n")
        assert (caller.chunk(), caller.fields()) == (b"", {"x-up": "1"})
        caller.send(b"0\r\nX-Down: 2\r\n\r\n")
        assert (client.chunk(), client.fields()) == (b"", {"x-down": "2"})
        client.send(request("/again"))
        assert caller.request().line == "GET /again HTTP/1.1"
        caller.answer()


@pytest.mark.parametrize("protocol", ["http1", "http2"])
def test_large_bodies_pass_and_a_slow_client_holds_the_upstream_back(
    proxy_to, start_weftd, app, protocol
):
    body = os.urandom(12 << 20)
    assert (
        proxy_to(f"127.0.0.1:{start_weftd().port}", options=f"protocol: {protocol}")
        .ask("/echo", "POST", body=body)
        .body
        == body
    )
    proxy = proxy_to(f"127.0.0.1:{app.port}", options=f"protocol: {protocol}")
    before = proxy.resident_bytes()
    connection = proxy.connect().send(request("/endless"))
    connection.input.read(32 << 20)
    assert SANITIZED or proxy.resident_bytes() - before < 8 << 20
    connection.reset()
    app.await_metric("weft_http_requests_in_flight", lambda count: count == 0)


def test_an_early_reply_reaches_a_client_that_is_still_sending(proxy_to, upstream):
    with proxy_to(upstream.endpoint).connect() as client:
        client.send(request("/", "POST", "Content-Length: 9999999\r\n") + b"begun")
        caller = upstream.accept()
        caller.request_head()
        caller.answer(b"no", 403)
        assert client.reply().status == 403


def test_an_upload_that_breaks_off_never_looks_whole(proxy_to, upstream):
    with proxy_to(upstream.endpoint).connect() as client:
        client.send(request("/", "POST", "Transfer-Encoding: chunked\r\n") + b"1\r\na\r\n")
        caller = upstream.accept()
        caller.request_head()
        assert caller.chunk() == b"a"
        client.socket.shutdown(socket.SHUT_WR)
        assert client.reply().status == 400
        with pytest.raises(ConnectionResetError):
            caller.input.read()


def test_websockets_pass_both_ways(proxy_to):
    async def echo(peer):
        async for message in peer:
            await peer.send(message)

    async def talk():
        async with websockets.serve(echo, "127.0.0.1", 0) as server:
            proxy = proxy_to(f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
            async with websockets.connect(f"ws://127.0.0.1:{proxy.port}/chat") as peer:
                for message in ("hello", os.urandom(500_000)):
                    await peer.send(message)
                    assert await peer.recv() == message
            assert peer.close_code == 1000
        proxy.await_metric(
            'weft_http_requests_total{route="/",method="GET",code="101"}', lambda count: count == 1
        )

    asyncio.run(talk())


def test_grpc_passes_with_its_streams_and_statuses(proxy_to, start_weftd):
    behind = start_weftd({"limits.max_message_size": "1MiB"})
    proxy = proxy_to(f"127.0.0.1:{behind.port}", options="protocol: http2")
    say, repeat = DEMO["weft.demo.v1.SayRequest"], DEMO["weft.demo.v1.RepeatRequest"]
    with channel_to(proxy.port) as channel:
        echo = DEMO.stub("weft.demo.v1.Echo", channel)
        assert echo.Say(say(message="hi"), timeout=600).message == "hi"
        assert len(list(echo.Repeat(repeat(count=100)))) == 100
        assert [reply.message for reply in echo.Chat(say(message=text) for text in "abc")] == list(
            "abc"
        )
        assert failure_of(echo.Say, say(message="x" * (2 << 20))).code() == Code.RESOURCE_EXHAUSTED
        behind.terminate()
        behind.wait()
        assert failure_of(echo.Say, say()).code() == Code.UNAVAILABLE
    proxy.await_metric(
        'weft_rpc_requests_total{service="/",method="other",code="OK"}', lambda count: count == 3
    )


def test_the_status_says_the_cause(proxy_to, upstream, cleanup, refusing_port):
    assert proxy_to(f"127.0.0.1:{refusing_port}").ask("/").status == 502
    assert proxy_to(Upstream(cleanup).endpoint, options="timeout: 50ms").ask("/").status == 504
    proxy = proxy_to(upstream.endpoint)
    for nonsense in (
        b"",
        b"nonsense\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX-Secret: 1\r\nContent-Length: 9\r\n\r\nshort",
    ):
        with proxy.connect() as client:
            client.send(request("/"))
            with upstream.accept() as caller:
                caller.request()
                caller.send(nonsense)
            reply = client.reply()
            assert (reply.status, "x-secret" in reply.headers) == (502, False)


def test_an_open_breaker_refuses_without_asking_the_upstream(proxy_to, upstream):
    upstream.always(lambda caller: caller.answer(status=503))
    proxy = proxy_to(upstream.endpoint, options="breaker: {failures: 2, cool_down: 1h}")
    assert [proxy.ask("/").text for _ in range(3)] == ["ok", "ok", "the circuit breaker is open\n"]
    assert proxy.metrics()['weft_http_rejected_total{reason="breaker"}'] == 1


def test_one_probe_closes_the_breaker(proxy_to, upstream):
    statuses = iter([503, 503])
    upstream.always(lambda caller: caller.answer(status=next(statuses, 200)))
    proxy = proxy_to(upstream.endpoint, options="breaker: {failures: 2, cool_down: 200ms}")
    eventually(lambda: proxy.ask("/").status == 200)
    proxy.await_log("the circuit breaker has opened")
    assert (proxy.ask("/").status, len(upstream.seen)) == (200, 4)


@pytest.mark.parametrize(("method", "status"), [("GET", 200), ("PUT", 200), ("POST", 502)])
def test_only_an_idempotent_request_is_sent_again_when_a_pooled_connection_closes(
    proxy_to, upstream, method, status
):
    with proxy_to(upstream.endpoint).connect() as client:
        client.send(request("/"))
        with upstream.accept() as pooled:
            pooled.request()
            pooled.answer()
            client.reply()
            client.send(request("/", method, body=b"once"))
            pooled.request()
        upstream.always(lambda caller: caller.answer())
        assert client.reply().status == status
    assert [seen.body for seen in upstream.seen] == ([b"once"] if status == 200 else [])


def test_the_least_busy_address_is_chosen_and_a_dead_one_is_passed_over(
    proxy_to, start_app, cleanup, refusing_port
):
    apps = [start_app(), start_app()]
    proxy = proxy_to(*(f"127.0.0.1:{port}" for port in (refusing_port, apps[0].port, apps[1].port)))
    cleanup.callback(proxy.connect().send(request("/wait")).reset)
    busy = eventually(lambda: next((app for app in apps if "waiting" in app.log), None))
    with proxy.connect() as client:
        assert all(client.ask("/hello").status == 200 for _ in range(20))
    assert busy.metrics()['weft_http_requests_total{route="/hello",method="GET",code="200"}'] == 0


def test_a_name_is_followed_as_its_addresses_change(proxy_to, cleanup, tmp_path):
    first = Upstream(cleanup).always(lambda caller: caller.answer(b"first"))
    Upstream(cleanup, "127.0.0.2", first.port).always(lambda caller: caller.answer(b"second"))
    hosts = tmp_path / "hosts"
    hosts.write_text("127.0.0.1 pods.test\n")
    # A chroot allows no user namespace, and root needs none.
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("this system allows no mount namespace")
    wrapper = [*unshare, "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts]
    with proxy_to(f"pods.test:{first.port}", wrapper=wrapper).connect() as client:
        assert client.ask("/").text == "first"
        with hosts.open("r+") as file:
            file.write("127.0.0.2")
        eventually(lambda: client.ask("/").text == "second")
        assert client.ask("/").text == "second"


@pytest.mark.parametrize("protocol", ["http1", "http2"])
def test_an_https_upstream_is_verified(proxy_to, start_weftd, authority, tmp_path, protocol):
    behind = start_weftd(
        {**authority.settings(alternatives="DNS:localhost"), "tls.client_ca": authority.certificate}
    )
    certificate, key = authority.issue("proxy")
    own = f"certificate: {certificate}, key: {key}"

    def through(host, tls):
        return proxy_to(
            f"'https://{host}:{behind.port}'", options=f"protocol: {protocol}, tls: {{{tls}}}"
        )

    assert through("localhost", f"{own}, ca: ca.pem").ask("/plaintext").status == 200
    assert (
        through("127.0.0.1", f"{own}, ca: ca.pem, server_name: localhost").ask("/plaintext").status
        == 200
    )
    for refusing in (
        through("127.0.0.1", f"{own}, ca: ca.pem"),
        through("localhost", own),
        through("localhost", f"{own}, ca: {Authority(tmp_path, 'other').certificate}"),
    ):
        assert refusing.ask("/plaintext").status == 502
        refusing.await_log("the certificate is not valid")


def test_claiming_to_be_grpc_lifts_no_limit(start_yaml, upstream):
    proxy = start_yaml(f"""
        upstreams: {{up: {{endpoints: ['{upstream.endpoint}']}}}}
        routes: [{{path: /, proxy: up, max_body_size: 10}}]
    """)
    with Http2(proxy.port) as connection:
        assert connection.ask("/", "POST", GRPC, bytes(1000)).grpc_status == 8


def test_a_routes_timeout_opens_the_breaker(start_yaml, upstream):
    proxy = start_yaml(f"""
        upstreams: {{up: {{endpoints: ['{upstream.endpoint}'], breaker: {{failures: 2}}}}}}
        routes: [{{path: /, proxy: up, timeout: 300ms}}]
    """)
    assert [proxy.ask("/").status for _ in range(3)] == [504, 504, 503]


def test_a_head_without_a_length_gets_none(proxy_to, upstream):
    upstream.always(
        lambda caller: caller.send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
    )
    with proxy_to(upstream.endpoint).connect() as client:
        assert "content-length" not in client.send(request("/", "HEAD")).head().headers


def test_a_tunnel_whose_upstream_stops_reading_is_closed(proxy_to, upstream):
    upgrade = "Connection: Upgrade\r\nUpgrade: echo\r\n"
    proxy = proxy_to(upstream.endpoint, options="timeout: 1s")
    with proxy.connect() as client:
        client.send(request("/", headers=upgrade))
        upstream.accept().send(f"HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\n".encode())
        assert client.head().status == 101
        with contextlib.suppress(ConnectionError):
            client.send(bytes(64 << 20))
        proxy.await_log("the upstream stopped reading")


def test_a_get_is_sent_again_when_an_http2_upstream_closes_without_a_word(proxy_to, upstream):
    with proxy_to(upstream.endpoint, options="protocol: http2").connect() as client:
        client.send(request("/"))
        for replies in (False, True):
            caller = upstream.accept()
            caller.skip_to_http2_head()
            caller.send(raw_frame(4) + (raw_frame(1, 5, 1, b"\x88") if replies else b""))
            caller.socket.shutdown(socket.SHUT_WR)
        assert client.reply().status == 200


def test_one_sick_address_does_not_shut_out_the_others(proxy_to, upstream, cleanup):
    sick = Upstream(cleanup).always(lambda caller: caller.answer(status=503))
    proxy = proxy_to(
        sick.endpoint,
        upstream.always(lambda caller: caller.answer()).endpoint,
        options="breaker: {cool_down: 1h}",
    )
    with proxy.connect() as client:
        assert [client.ask("/").status for _ in range(30)].count(200) == 25
    proxy.await_log(f"the circuit breaker has opened for {sick.endpoint}")


def test_the_pool_keeps_no_more_than_its_limit_and_closes_what_the_upstream_has(proxy_to, upstream):
    proxy = proxy_to(upstream.endpoint, options="timeout: 1h")
    at_rest = proxy.metrics()["process_open_fds"]
    with contextlib.ExitStack() as stack:
        pairs = [
            (stack.enter_context(proxy.connect()).send(request("/")), upstream.accept())
            for _ in range(1200)
        ]
        for _, caller in pairs:
            caller.request()
            caller.answer()
        assert all(client.reply().status == 200 for client, _ in pairs)
    proxy.await_metric("weft_http_connections", lambda count: count == 0)
    assert proxy.metrics()["process_open_fds"] <= at_rest + 1024 + 2
    for _, caller in pairs:
        caller.close()
    proxy.await_metric("process_open_fds", lambda count: count <= at_rest)
