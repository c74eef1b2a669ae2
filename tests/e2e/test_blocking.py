"""The server goes on, whatever its handlers do."""

import pytest
from support import request

LONGEST_MS = 600_000


@pytest.mark.parametrize(
    ("work", "count", "reason"),
    [("block", 64, "declared"), ("stall", 64, "undeclared"), ("spin", 4, "time_slice")],
)
def test_others_are_served_beside_handlers_that_never_wait(
    start_weftd, cleanup, work, count, reason
):
    weftd = start_weftd({"scheduler.procs": 1, "shutdown.timeout": 0})
    for _ in range(count):
        cleanup.enter_context(weftd.connect()).send(request(f"/work/{work}?ms={LONGEST_MS}"))
    weftd.await_metric('weft_scheduler_threads{state="blocked"}', lambda threads: threads == count)
    assert weftd.ask("/plaintext").status == 200
    assert weftd.metrics()[f'weft_scheduler_handoffs_total{{reason="{reason}"}}'] >= count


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
