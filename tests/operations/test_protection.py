"""Limits on rates, on requests in flight, on memory and on queueing."""

import re

from http2 import Http2, raw_frame
from rpc_support import DEMO, Code, channel_to, failure_of
from support import FIXTURE_APP, eventually, output_of, request


def rejected(reason):
    return f'weft_http_rejected_total{{reason="{reason}"}}'


def test_a_route_has_its_own_rate_limit_timeout_and_limit_in_flight(start_yaml, upstream):
    server = start_yaml(f"""
        upstreams: {{up: {{endpoints: ["{upstream.endpoint}"]}}}}
        routes:
          - {{path: /rare, respond: , rate_limit: 2/h}}
          - {{path: /brief, proxy: up, timeout: 20ms}}
          - {{path: /single, proxy: up, max_requests_in_flight: 1}}
    """)
    replies = [server.ask("/rare") for _ in range(3)]
    assert [reply.status for reply in replies] == [200, 200, 429]
    assert 1700 < int(replies[2].headers["retry-after"]) <= 1800
    with server.connect() as first:
        first.send(request("/single"))
        caller = upstream.accept()
        assert server.ask("/single").status == 503
        caller.request()
        caller.answer()
        assert first.reply().status == 200
    assert server.ask("/brief").status == 504
    assert [server.metrics()[rejected(reason)] for reason in ("rate_limit", "in_flight")] == [1, 1]


def test_requests_in_flight_are_bounded_on_every_protocol(start_weftd, cleanup):
    weftd = start_weftd({"limits.max_requests_in_flight": 100})
    connection = cleanup.enter_context(Http2(weftd.port))
    held = [connection.open("/work/sleep?ms=600000") for _ in range(100)]
    weftd.await_metric("weft_http_requests_in_flight", lambda count: count == 100)
    eventually(lambda: weftd.admin("/debug/tasks").text.count("100 x") == 1)
    assert weftd.ask("/plaintext").status == 503
    channel = cleanup.enter_context(channel_to(weftd.port))
    assert (
        failure_of(
            DEMO.stub("weft.demo.v1.Echo", channel).Say, DEMO["weft.demo.v1.SayRequest"]()
        ).code()
        == Code.UNAVAILABLE
    )
    assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
    connection.reset(held[0])
    eventually(lambda: weftd.ask("/plaintext").status == 200)


def test_bodies_share_one_budget_which_comes_back(start_weftd):
    weftd = start_weftd({"limits.max_buffered_bytes": "1MiB"})
    with weftd.connect() as hoarder:
        hoarder.send(request("/echo", "POST", body=bytes(900_000))[:-1])
        weftd.await_metric("weft_http_requests_in_flight", lambda count: count == 1)
        eventually(lambda: hoarder.unsent_bytes() == 0)
        eventually(lambda: '"POST /echo" waiting: socket read' in weftd.admin("/debug/tasks").text)
        assert weftd.ask("/echo", "POST", body=bytes(500_000)).status == 503
        assert weftd.ask("/plaintext").status == 200
    weftd.await_metric("weft_http_requests_in_flight", lambda count: count == 0)
    eventually(lambda: weftd.ask("/echo", "POST", body=bytes(1 << 20)).status == 200)
    assert weftd.metrics()[rejected("memory")] > 0


def test_streams_that_are_not_read_get_less_window_while_memory_is_tight(start_app):
    app = start_app({"limits.max_buffered_bytes": "1MiB"})
    with Http2(app.port) as connection:

        def window():
            connection.sync()
            connection.sync()  # The first may be answered before the window is looked at.
            return connection.h2.remote_settings.initial_window_size

        unread = []
        while window() == 256 << 10:
            assert len(unread) < 5
            unread.append(connection.open("/wait/cancel", "POST", end=False))
            for _ in range(16):
                if window() == 256 << 10:
                    connection.send(unread[-1], bytes(16 << 10))
        assert window() == 16 << 10
        body = bytes(range(256)) * 4000
        assert connection.ask("/relay", "POST", body=body).body == body
        assert all(connection.streams[stream].reset is None for stream in unread)
        for stream in unread:
            connection.reset(stream)
        eventually(lambda: window() == 256 << 10)


def test_a_route_whose_replies_overdraw_the_budget_is_refused_until_they_are_taken(start_app):
    app = start_app({"limits.max_buffered_bytes": "1MiB"})
    with app.connect(receive_buffer=4096) as first, app.connect(receive_buffer=4096) as second:
        for slow in (first, second):
            assert slow.send(request("/whole?size=12000000", "POST")).head().status == 200
        assert app.ask("/whole?size=10", "POST").status == 503
        assert app.ask("/ignore", "POST").status == 200
    eventually(lambda: app.ask("/whole?size=10", "POST").status == 200)


def test_unread_replies_count_against_the_budget(start_app):
    app = start_app({"limits.max_buffered_bytes": "1MiB"})
    slow = app.connect(receive_buffer=4096).send(request("/whole?size=30000000"))
    assert slow.head().status == 200
    assert app.ask("/whole?size=100000").status == 503
    slow.reset()
    eventually(lambda: app.ask("/whole?size=100000").status == 200)


def test_a_queue_that_stays_long_is_shed_and_service_returns(start_weftd):
    weftd = start_weftd({"scheduler.procs": 1, "limits.max_queue_delay": "50ms"})
    report = output_of("wrk", "-t1", "-c200", "-d2s", "--timeout=60s", weftd.url("/work/spin?ms=2"))
    served = weftd.metrics()['weft_http_requests_total{route="/work/spin",method="GET",code="200"}']
    assert (
        weftd.metrics()[rejected("overload")]
        >= int(re.search(r"Non-2xx or 3xx responses: (\d+)", report)[1])
        > 0
    )
    assert served > 0
    assert weftd.admin("/readyz").status == 200
    eventually(lambda: weftd.ask("/plaintext").status == 200)


def test_an_old_connection_is_told_to_leave_after_its_reply(start_weftd):
    weftd = start_weftd({"limits.max_connection_age": "100ms"})
    with weftd.connect() as connection:
        eventually(lambda: connection.ask("/plaintext").headers.get("connection") == "close")
        assert connection.is_closed()
    with weftd.connect() as connection:
        connection.send(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + raw_frame(kind=4))
        assert connection.input.read().endswith(raw_frame(kind=7, payload=bytes(8)))  # GOAWAY


def test_a_programs_own_app_takes_routes_from_yaml(start_yaml):
    app = start_yaml("routes: [{path: /, respond: {body: yaml}}]", program=FIXTURE_APP)
    assert [app.ask(path).text for path in ("/hello", "/other")] == ["hello", "yaml"]


def test_the_wait_of_an_http2_connection_counts_as_its_requests_wait(start_weftd):
    weftd = start_weftd({"scheduler.procs": 1, "limits.max_queue_delay": "50ms"})
    report = output_of("h2load", "-c200", "-m1", "-n4000", weftd.url("/work/spin?ms=2"))
    assert int(re.search(r"(\d+) 5xx", report)[1]) > 400
