"""One route is given far more than it can serve, and `/plaintext` must not suffer for it."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus

from .. import client, open_loop, probe, programs, wrk
from ..machine import MeasurementError, allow_open_files, on_core
from ..options import Options
from ..probe import Probes
from ..report import Goal, Section, p99
from ..servers import Name, Server, running
from ..wrk import Load

AUTOSCALER = programs.REPO / "deploy/kubernetes/base/autoscaler.yaml"
PROBES_LEAD_SECONDS = 0.5
WARM_UP_SECONDS = 2
OVERLOAD_SECONDS = 12
DEADLINE_MS = 1000
SEED = 1


def _probe_goals(probes: Probes) -> list[Goal]:
    return [
        Goal("every probe gets 200", probes.outcome, not probes.failures),
        Goal("probe p99 under 30 ms", f"{probes.p99_ms:.1f} ms", probes.p99_ms < 30),
    ]


def stalled_route(options: Options) -> Section:
    # The first replies come after 5 s, and their connections then ask again.
    load = Load(2000, "/work/stall?ms=5000", seconds=8, timeout_seconds=60)
    allow_open_files(load.connections + 1000)
    with (
        running([Name.WEFTD], options) as [server],
        on_core(options.cores.client),
        closing(probe.Requester(server.port)) as requester,
        ThreadPoolExecutor() as background,
    ):
        probing = background.submit(probe.run, requester, PROBES_LEAD_SECONDS + load.seconds)
        time.sleep(PROBES_LEAD_SECONDS)
        sample = wrk.measure_saturated(server, load, options.cores.client)
        probes = probing.result()
    return Section(
        f"`/plaintext` beside 2,000 connections on `{load.path}`",
        f"For {load.seconds} s. Probes start {PROBES_LEAD_SECONDS} s before the connections do.",
        [
            {
                "stalls served": f"{sample.served_per_second * load.seconds:,.0f}",
                "stalls refused": f"{sample.refused:,}",
                "probe p50": f"{probes.p50_ms:.2f} ms",
                "probe p99": f"{probes.p99_ms:.2f} ms",
                "slowest probe": f"{max(probes.waits_ms):.2f} ms",
            }
        ],
        _probe_goals(probes),
        weftd_had_errors=bool(sample.errors or probes.failures),
    )


def _autoscaler_target() -> float:
    pattern = r'name: runnable_tasks_per_proc\b[^-]*?averageValue: "?([\d.]+)(m?)'
    found = re.search(pattern, AUTOSCALER.read_text())
    if not found:
        raise MeasurementError(f"{AUTOSCALER} has no averageValue for runnable_tasks_per_proc")
    return float(found[1]) / (1000 if found[2] else 1)


def _runnable_per_proc(server: Server, seconds: float) -> float:
    """The autoscaler's gauge, over the next `seconds`."""
    counter = "weft_scheduler_runnable_task_seconds_total"
    before, start = client.metric(server.admin_port, counter), time.monotonic()
    time.sleep(seconds)
    rate = (client.metric(server.admin_port, counter) - before) / (time.monotonic() - start)
    return rate / client.metric(server.admin_port, "weft_scheduler_procs")


def _compute_overload(milliseconds: int, options: Options) -> Section:
    target = _autoscaler_target()
    capacity = 1000 / milliseconds  # The handler counts CPU time, so one core can do no more.
    arrivals = open_loop.poisson(2 * capacity, OVERLOAD_SECONDS, SEED)
    path, steady_seconds = f"/work/spin?ms={milliseconds}", OVERLOAD_SECONDS - WARM_UP_SECONDS
    allow_open_files(len(arrivals) + 3000)
    with (
        running([Name.WEFTD], options) as [server],
        on_core(options.cores.client),
        ThreadPoolExecutor() as background,
    ):
        probing = background.submit(probe.run_independently, server.port, OVERLOAD_SECONDS)
        offering = background.submit(open_loop.offer, server.port, path, arrivals)
        time.sleep(WARM_UP_SECONDS)
        runnable = _runnable_per_proc(server, steady_seconds)
        probes, results = probing.result(), offering.result()

    served = [result for result in results if result.status == HTTPStatus.OK]
    refused = [result for result in results if result.status == HTTPStatus.SERVICE_UNAVAILABLE]
    timely = [result for result in served if result.since_due_ms <= DEADLINE_MS]
    steady = sum(WARM_UP_SECONDS <= result.answered < OVERLOAD_SECONDS for result in timely)
    goodput = steady / steady_seconds / capacity
    refusal_ms = p99([result.since_due_ms for result in refused])
    return Section(
        f"Twice the capacity of `{path}`",
        f"Poisson arrivals at {2 * capacity:.0f} a second, for {OVERLOAD_SECONDS} s. A reply is "
        f"late after {DEADLINE_MS:,} ms. Goodput and the gauge leave out the first "
        f"{WARM_UP_SECONDS} s.",
        [
            {
                "sent": f"{len(results):,}",
                "in time": f"{len(timely):,}",
                "late": f"{len(served) - len(timely):,}",
                "refused": f"{len(refused):,}",
                "served p99": f"{p99([result.since_due_ms for result in served]):.0f} ms",
                "probe p50": f"{probes.p50_ms:.2f} ms",
            }
        ],
        [
            Goal("goodput at least 85% of capacity", f"{goodput:.1%}", goodput >= 0.85),
            *_probe_goals(probes),
            Goal("refusal p99 under 50 ms", f"{refusal_ms:.1f} ms", refusal_ms < 50),
            Goal(f"runnable tasks per P above {target:g}", f"{runnable:.2f}", runnable > target),
        ],
        weftd_had_errors=bool(probes.failures) or len(served) + len(refused) < len(results),
    )


def compute_overload_5(options: Options) -> Section:
    return _compute_overload(5, options)


def compute_overload_20(options: Options) -> Section:
    return _compute_overload(20, options)


def compute_overload_100(options: Options) -> Section:
    return _compute_overload(100, options)
