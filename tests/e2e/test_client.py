"""weft::Client in a handler. The proxy's tests cover its pool, its retries and its TLS checks."""

import os
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from support import request


@pytest.mark.parametrize("protocol", ["", "&http2"])
def test_a_large_body_goes_both_ways(app, protocol):
    body = os.urandom(8 << 20)
    assert (
        app.ask(f"/call?to=localhost:{app.port}&path=/relay{protocol}", "POST", body=body).body
        == body
    )
    app.await_metric(
        f'weft_client_requests_total{{upstream="localhost:{app.port}",code="200"}}',
        lambda count: count == 1,
    )


@pytest.mark.parametrize("protocol", ["", "&http2"])
def test_a_call_to_a_silent_peer_ends_at_the_deadline(app, upstream, protocol):
    assert app.ask(f"/call?to={upstream.endpoint}&ms=50{protocol}").status == 504


@pytest.mark.parametrize("protocol", ["", "&http2"])
def test_a_cancelled_caller_cancels_the_callee(app, protocol):
    connection = app.connect().send(request(f"/call?to=127.0.0.1:{app.port}&path=/wait{protocol}"))
    app.await_log("waiting")
    connection.reset()
    app.await_log(r"\] cancelled")


def test_the_trace_context_is_passed_on_and_not_kept_for_the_next_request(app, upstream):
    upstream.always(lambda caller: caller.answer())
    parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    with app.connect() as connection:
        for headers in (
            f"traceparent: {parent}\r\ntracestate: a=1\r\n",
            "",
            "traceparent: nonsense\r\n",
        ):
            connection.ask(f"/call?to={upstream.endpoint}", headers=headers)
    assert [seen.headers.get("traceparent") for seen in upstream.seen] == [parent, None, None]
    assert upstream.seen[0].headers["tracestate"] == "a=1"


@pytest.mark.parametrize("base", ["/api/v2", "/api/v2/"])
def test_any_text_stays_one_segment_or_parameter_under_the_base_path(app, upstream, base):
    upstream.always(lambda caller: caller.answer())
    text = "../a b&c=d+e%2F?#é\r\n\0"
    look_up = f"/look-up?to=http://{upstream.endpoint}{base}&text="
    assert app.ask(look_up + quote(text)).status == 200
    assert app.ask(look_up + "..").status == 400
    [seen] = upstream.seen
    url = urlsplit(seen.line.split(" ")[1])
    assert [unquote(each) for each in url.path.split("/")] == ["", "api", "v2", "items", text]
    assert parse_qsl(url.query) == [(text, text)]


def test_a_failed_calls_text_goes_only_to_the_log(app, refusing_port):
    port = refusing_port
    reply = app.ask(f"/call?to=127.0.0.1:{port}")
    assert (reply.status, reply.text) == (502, "Bad Gateway\n")
    app.await_log(f"{port}: connect: Connection refused")
