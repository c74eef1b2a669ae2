"""Handlers that block or compute, on one P, beside Go's."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from statistics import median

from .. import client, probe, wrk
from ..machine import MeasurementError, allow_open_files, on_core
from ..options import Options
from ..probe import Probes
from ..report import Goal, Section
from ..rounds import median_ratio, take_turns
from ..servers import Name, Server, Setup, running
from ..wrk import Load, Sample

CONTENDERS = (Name.WEFTD, Name.NET_HTTP)
SECONDS = 5
TIME_SLICE_MS = 10
MAX_THREADS = 512


@dataclass(frozen=True)
class Probed:
    load: Sample
    probes: Probes


def _probe_under(load: Load, server: Server, options: Options) -> Probed:
    with (
        on_core(options.cores.client),
        closing(probe.Requester(server.port)) as requester,
        ThreadPoolExecutor() as background,
    ):
        loading = background.submit(wrk.measure_saturated, server, load, options.cores.client)
        probes = probe.run(requester, load.seconds)
        sample = loading.result()
    if probes.failures and server.name != Name.WEFTD:
        raise MeasurementError(f"{server.name} failed its probes: {probes.outcome}")
    time.sleep(1.5)  # For the handlers that wrk has left running.
    return Probed(sample, probes)


@dataclass(frozen=True)
class Contest:
    load: Load
    results: dict[Name, list[Probed]]

    @staticmethod
    def run(path: str, connections: int, options: Options) -> "Contest":
        load = Load(connections, path, seconds=SECONDS, timeout_seconds=30)
        rounds = max(1, options.rounds // SECONDS)
        with running(CONTENDERS, options) as servers:
            results = take_turns(servers, rounds, lambda one: _probe_under(load, one, options))
        return Contest(load, {server.name: results[server] for server in servers})

    def p99s(self, name: Name) -> list[float]:
        return [result.probes.p99_ms for result in self.results[name]]

    def rates(self, name: Name) -> list[float]:
        return [result.load.served_per_second for result in self.results[name]]

    def section(self, *goals: Goal) -> Section:
        ours = self.results[Name.WEFTD]
        failed = sum(result.probes.failures.total() for result in ours)
        return Section(
            f"{self.load.connections} connections on `{self.load.path}`",
            f"Rounds: {len(self.p99s(Name.WEFTD))} of {SECONDS} s. Figures are medians.",
            [
                {
                    "server": name,
                    "served/s": f"{median(self.rates(name)):,.1f}",
                    "refused/s": f"{median(each.load.refused for each in results) / SECONDS:,.0f}",
                    "probe p50": f"{median(result.probes.p50_ms for result in results):.2f} ms",
                    "probe p99": f"{median(self.p99s(name)):.2f} ms",
                }
                for name, results in self.results.items()
            ],
            [*goals, Goal("every probe gets 200", f"{failed} failed", failed == 0)],
            weftd_had_errors=failed > 0 or any(result.load.errors for result in ours),
        )


def _long_blocks(route: str, options: Options) -> Section:
    contest = Contest.run(f"/work/{route}?ms=100", 64, options)
    ratio = median_ratio(contest.p99s(Name.WEFTD), contest.p99s(Name.NET_HTTP))
    share = median(contest.rates(Name.WEFTD)) / 640
    return contest.section(
        Goal("probe p99 at most 3 times Go's", f"{ratio:.2f} times", ratio <= 3),
        Goal("at least 95% of 640 replies a second", f"{share:.1%}", share >= 0.95),
    )


def stall(options: Options) -> Section:
    return _long_blocks("stall", options)


def block(options: Options) -> Section:
    return _long_blocks("block", options)


def short_stalls(options: Options) -> Section:
    contest = Contest.run("/work/stall?ms=0.3", 64, options)
    ratio = median_ratio(contest.rates(Name.WEFTD), contest.rates(Name.NET_HTTP))
    return contest.section(Goal("at least half of Go's rate", f"{ratio:.2f} times", ratio >= 0.5))


def spin(options: Options) -> Section:
    contest = Contest.run("/work/spin?ms=200", 8, options)
    slices = median(contest.p99s(Name.WEFTD)) / TIME_SLICE_MS
    return contest.section(Goal("probe p99 within 1.5 slices", f"{slices:.2f}", slices <= 1.5))


def _wait_behind_burst_ms(name: Name, gap_ms: int, options: Options) -> float:
    with running([name], options) as [server], on_core(options.cores.client), ExitStack() as stack:
        requester, *burst = (
            stack.enter_context(closing(probe.Requester(server.port))) for _ in range(65)
        )
        time.sleep(0.1)
        for member in burst:
            member.send("/work/stall?ms=100")
        time.sleep(gap_ms / 1e3)
        start = time.monotonic()
        requester.probe()
        wait = time.monotonic() - start
        for member in burst:
            member.receive()
        return wait * 1e3


def stall_burst(options: Options) -> Section:
    rows, goals = [], []
    for gap_ms in (0, 4):
        measure = partial(_wait_behind_burst_ms, gap_ms=gap_ms, options=options)
        waits = take_turns(CONTENDERS, options.rounds, measure)
        ratio = median_ratio(waits[Name.WEFTD], waits[Name.NET_HTTP])
        when = f"{gap_ms} ms behind"
        rows.append(
            {"probe": when, **{name.value: f"{median(waits[name]):.2f} ms" for name in waits}}
        )
        goals.append(Goal(f"{when}: at most 3 times Go's wait", f"{ratio:.2f} times", ratio <= 3))
    return Section(
        "One probe behind a burst of 64 stalls",
        f"Rounds: {options.rounds}, each on a new process that has no spare thread. Go serves the "
        "connections of one poll newest first, so a probe that is in the same poll overtakes them.",
        rows,
        goals,
    )


def thread_cap(options: Options) -> Section:
    load = Load(2000, "/work/stall?ms=100", seconds=SECONDS, timeout_seconds=30)
    allow_open_files(load.connections + 1000)
    with (
        running([Name.WEFTD], options, Setup(settings=("scheduler.idle_thread_timeout=1s",))) as [
            server
        ],
        ThreadPoolExecutor() as background,
    ):
        loading = background.submit(wrk.measure_saturated, server, load, options.cores.client)
        most_threads = slowest_scrape = 0.0
        while not loading.done():
            start = time.monotonic()
            most_threads = max(
                most_threads, client.metric(server.admin_port, "weft_scheduler_threads")
            )
            slowest_scrape = max(slowest_scrape, time.monotonic() - start)
            time.sleep(0.1)
        time.sleep(3)
        left = client.metric(server.admin_port, "weft_scheduler_threads")
    sample = loading.result()
    return Section(
        f"2,000 connections on `{load.path}`",
        "weftd, with an `idle_thread_timeout` of 1 s. It refuses what would wait too long.",
        [
            {
                "served/s": f"{sample.served_per_second:,.0f}",
                "refused": f"{sample.refused:,}",
                "most threads": f"{most_threads:.0f}",
                "slowest scrape": f"{slowest_scrape * 1e3:.0f} ms",
                "threads 3 s later": f"{left:.0f}",
            }
        ],
        [
            Goal("threads stop at the cap", f"{most_threads:.0f}", most_threads <= MAX_THREADS),
            Goal("the admin port answers", f"in {slowest_scrape * 1e3:.0f} ms", slowest_scrape < 1),
            Goal("threads exit afterwards", f"{left:.0f} left", left <= 2),
        ],
        weftd_had_errors=bool(sample.errors),
    )
