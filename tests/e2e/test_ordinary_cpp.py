"""Code that is right in a thread is right in a handler, on default settings."""

import operator
import signal
import time
from functools import partial

import pytest
from http2 import Http2
from support import BUILD, SANITIZED, eventually, request

# A sanitizer needs a megabyte or more for each thread.
CLIENTS, THREADS = (150, {"scheduler.max_threads": 64}) if SANITIZED else (900, {})


@pytest.fixture
def start_ordinary(start):
    return lambda settings=None: start(BUILD / "tests/e2e/ordinary_app", settings)


def send_all(server, cleanup, targets):
    return [cleanup.enter_context(server.connect()).send(request(target)) for target in targets]


def test_a_librarys_thread_locals_stay_with_their_request(start_ordinary, cleanup):
    connections = send_all(start_ordinary(), cleanup, (f"/user/{user}" for user in range(1, 9)))
    for turn in range(50):
        for user, connection in enumerate(connections):
            assert connection.reply().status == 200
            connection.send(request(f"/user/{turn * 8 + user + 9}"))


def test_a_large_thread_local_buffer_is_each_requests_own_and_requests_queue_for_it(start, cleanup):
    server = start(BUILD / "tests/e2e/large_locals_app", {"scheduler.max_threads": 8})
    server.await_log("take 8\\d+ KiB for each task, so only max_threads")
    letters = "abcdefghijklmnop"
    readers = []
    for sent, letter in enumerate(letters, 1):
        readers += send_all(server, cleanup, [f"/scratch/{letter}"])
        server.await_metric("weft_http_requests_in_flight", partial(operator.eq, sent))
    assert server.ask("/hello").status == 200
    for letter, reader in zip(letters, readers, strict=True):
        assert reader.reply().body == letter.encode() * (8 << 20)


def test_a_handler_has_a_threads_stack(start_ordinary):
    server = start_ordinary()
    assert server.ask("/regex", "POST", body=b"ab" * 500).text == "yes"
    assert server.ask("/large-frame").text == "3"


@pytest.mark.parametrize("lock", ["mutex", "recursive", "static", "semaphore"])
def test_a_lock_held_across_a_wait_holds_up_only_its_own_route(start_ordinary, cleanup, lock):
    server = start_ordinary(THREADS)
    connections = send_all(server, cleanup, [f"/{lock}"] * CLIENTS)
    server.await_metric("weft_http_requests_in_flight", lambda count: count == CLIENTS)
    server.await_metric("weft_scheduler_thread_limit_hits_total", lambda hits: hits > 0)
    assert server.ask("/hello").status == 200
    server.ask("/open", "POST")
    assert [connection.reply().status for connection in connections] == [200] * CLIENTS
    if lock != "semaphore":
        server.await_log(f'"GET /{lock}" waits while it holds .* weft::Mutex')


@pytest.mark.parametrize("limit", ["route", "middleware"])
@pytest.mark.parametrize(
    "how", ["declared", "undeclared", "computing", "checkpoints", "child", "mutex"]
)
def test_a_handler_that_is_stuck_past_its_timeout_is_answered_for(start_ordinary, how, limit):
    server = start_ordinary()
    with server.connect() as connection:
        reply = connection.ask(f"/stuck/{limit}?how={how}")
        assert (reply.status, reply.headers["connection"]) == (504, "close")
        assert reply.headers["access-control-allow-origin"] == "*"
        assert "x-late" not in reply.headers
        assert server.metrics()["weft_http_requests_in_flight"] == 1
        server.ask("/open", "POST")
        assert connection.is_closed()
    server.await_log(f"still has /stuck/{limit}")
    series = f'weft_http_requests_total{{route="/stuck/{limit}",method="GET",code="504"}}'
    server.await_metric(series, lambda count: count == 1)


def test_on_http2_that_ends_only_its_stream_and_a_grpc_caller_gets_its_own_code(start_ordinary):
    server = start_ordinary()
    grpc = [("content-type", "application/grpc"), ("grpc-timeout", "200m")]
    with Http2(server.port) as connection:
        assert connection.ask("/stuck/route?how=undeclared").status == 504
        call = connection.ask("/stuck/asked?how=undeclared", "POST", headers=grpc)
        assert (call.status, call.headers["grpc-status"]) == (200, "4")
        connection.ask("/open", "POST")
        server.await_metric("weft_http_requests_in_flight", lambda count: count == 0)
        assert connection.ask("/hello").status == 200


@pytest.mark.parametrize(("how", "body"), [("shielded", "late"), ("begun", "begun, late")])
def test_a_shield_or_a_reply_that_has_begun_is_left_to_its_handler(start_ordinary, how, body):
    server = start_ordinary()
    with server.connect() as connection:
        connection.send(request(f"/stuck/route?how={how}"))
        server.await_metric('weft_scheduler_tasks{state="blocked"}', lambda count: count == 1)
        time.sleep(0.1)  # Past the timeout. A later open only makes the test stricter.
        server.ask("/open", "POST")
        reply = connection.reply()
        assert (reply.status, reply.text) == (200, body)


def test_an_exception_in_a_detached_task_is_logged_and_counted(start_ordinary):
    server = start_ordinary()
    server.ask("/webhook/refused", "POST")
    server.await_log('task "webhook" ended with an exception .* connection refused')
    assert server.metrics()["weft_scheduler_task_errors_total"] == 1
    assert server.ask("/hello").status == 200


def test_a_task_that_a_handler_left_running_gets_the_rest_of_the_stops_time(start_ordinary):
    server = start_ordinary()
    server.ask("/webhook/slow?ms=1000", "POST")
    server.stop()
    assert server.log.index("webhook delivered") < server.log.index("state saved")


def test_one_that_needs_longer_is_cancelled_with_a_warning(start_ordinary):
    server = start_ordinary({"shutdown.timeout": "1s"})
    server.ask("/webhook/slow?ms=600000", "POST")
    eventually(lambda: server.metrics()["weft_http_connections"] == 0)
    server.stop()
    assert "handlers started are still running, and will be cancelled: 1" in server.log


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGPIPE])
def test_a_program_that_a_handler_starts_ends_on_a_signal(start_ordinary, number):
    assert start_ordinary().ask(f"/child/{number.value}").text == str(number.value)
