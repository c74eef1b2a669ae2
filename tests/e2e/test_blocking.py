"""The server goes on, whatever its handlers do."""

import pytest
from support import SANITIZED, request

LONGEST_MS = 600_000


def occupy(weftd, cleanup, work, count):
    for _ in range(count):
        cleanup.enter_context(weftd.connect()).send(request(f"/work/{work}?ms={LONGEST_MS}"))


@pytest.mark.parametrize(("work", "reason"), [("block", "declared"), ("stall", "undeclared")])
def test_others_are_served_beside_handlers_that_block(start_weftd, cleanup, work, reason):
    weftd = start_weftd({"scheduler.procs": 1, "shutdown.timeout": 0})
    occupy(weftd, cleanup, work, 64)
    weftd.await_metric('weft_scheduler_threads{state="blocked"}', lambda threads: threads == 64)
    assert weftd.ask("/plaintext").status == 200
    assert weftd.metrics()[f'weft_scheduler_handoffs_total{{reason="{reason}"}}'] >= 64


def test_handlers_that_compute_take_turns_and_others_are_served(start_weftd, cleanup):
    weftd = start_weftd({"scheduler.procs": 1, "shutdown.timeout": 0})
    occupy(weftd, cleanup, "spin", 1)
    weftd.await_metric('weft_scheduler_threads{state="computing"}', lambda threads: threads == 1)
    occupy(weftd, cleanup, "spin", 7)
    weftd.await_metric('weft_scheduler_tasks{state="runnable"}', lambda tasks: tasks == 7)
    assert weftd.ask("/plaintext").status == 200
    assert weftd.metrics()['weft_scheduler_tasks{state="computing"}'] == 1


@pytest.mark.parametrize("work", ["block", "stall"])
def test_a_route_that_takes_all_it_can_leaves_threads_for_other_routes_and_for_dns(
    start_weftd, start_app, cleanup, work
):
    connections, threads = (200, 64) if SANITIZED else (2000, 512)
    weftd = start_weftd(
        {
            "scheduler.procs": 1,
            "scheduler.max_threads": threads,
            "shutdown.timeout": 0,
            "upstreams.app.endpoints": f"[localhost:{start_app().port}]",
            "routes.0.path": "/hello",
            "routes.0.proxy": "app",
        }
    )
    occupy(weftd, cleanup, work, connections)
    weftd.await_metric("weft_http_requests_in_flight", lambda count: count == connections)
    weftd.await_metric('weft_scheduler_tasks{state="runnable"}', lambda tasks: tasks == 0)
    assert weftd.metrics()["weft_scheduler_thread_limit_hits_total"] > 0
    assert 0.8 < weftd.metrics()['weft_scheduler_threads{state="blocked"}'] / threads < 0.9
    other = "stall" if work == "block" else "block"
    for target in ("/plaintext", f"/work/{other}?ms=1", "/hello"):
        assert weftd.ask(target).status == 200


def test_threads_stop_at_the_cap_and_exit_afterwards(start_weftd, cleanup):
    weftd = start_weftd({"scheduler.max_threads": 16, "scheduler.idle_thread_timeout": "50ms"})
    connections = [cleanup.enter_context(weftd.connect()) for _ in range(100)]
    for connection in connections:
        connection.send(request("/work/stall?ms=200"))

    def threads():
        return sum(v for k, v in weftd.metrics().items() if k.startswith("weft_scheduler_threads{"))

    for connection in connections:
        assert threads() <= 16
        assert connection.reply().status == 200
    assert weftd.metrics()["weft_scheduler_thread_limit_hits_total"] > 0
    weftd.await_metric("weft_scheduler_threads_retired_total", lambda retired: retired > 0)
