"""Servers take turns under wrk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from .. import client, wrk
from ..machine import allow_open_files
from ..options import Options
from ..report import Goal, Row, Section, mebibytes
from ..rounds import median_ratio, take_turns
from ..servers import Name, running
from ..wrk import Load, Sample


@dataclass(frozen=True)
class Comparison:
    load: Load
    peer: Name
    samples: dict[Name, list[Sample]]
    weftd_threads: float

    def cpu_ratio(self, name: Name) -> float:
        return median_ratio(
            [sample.cpu_us_per_request for sample in self.samples[name]],
            [sample.cpu_us_per_request for sample in self.samples[self.peer]],
        )

    def errors(self, name: Name) -> str:
        total: Counter[str] = sum((sample.errors for sample in self.samples[name]), Counter())
        return ", ".join(f"{count} {kind}" for kind, count in total.items())

    def cpu_goal(self) -> Goal:
        ratio = self.cpu_ratio(Name.WEFTD)
        met = ratio <= 1 and not self.errors(Name.WEFTD)
        return Goal(f"CPU per request at most {self.peer}'s", f"{ratio:.3f} times", met)

    def error_goal(self) -> Goal:
        errors = self.errors(Name.WEFTD)
        return Goal("no errors", errors or "none", not errors)

    def section(self, title: str, *goals: Goal) -> Section:
        rounds = len(self.samples[self.peer])
        return Section(
            title,
            f"Rounds: {rounds} of {self.load.seconds} s. Errors are totals, the rest medians.",
            [self._row(name) for name in self.samples],
            list(goals),
            weftd_had_errors=bool(self.errors(Name.WEFTD)),
        )

    def _row(self, name: Name) -> Row:
        samples = self.samples[name]
        latencies = {
            "p50": f"{median(sample.p50_ms for sample in samples):.2f} ms",
            "p99": f"{median(sample.p99_ms for sample in samples):.2f} ms",
        }
        return {
            "server": name,
            "requests/s": f"{median(sample.requests_per_second for sample in samples):,.0f}",
            "CPU/request": f"{median(sample.cpu_us_per_request for sample in samples):.2f} µs",
            f"CPU to {self.peer}'s": f"{self.cpu_ratio(name):.2f}",
            # wrk's correction for stalls assumes one request a write, and spoils its percentiles.
            **(latencies if self.load.pipeline_depth == 1 else {}),
            "memory": mebibytes(median(sample.resident_bytes for sample in samples)),
            "errors": self.errors(name) or "none",
        }


def compare(names: Sequence[Name], peer: Name, load: Load, options: Options) -> Comparison:
    allow_open_files(load.connections + 1000)
    with running(names, options) as servers:
        samples = take_turns(
            servers, options.rounds, lambda server: wrk.measure(server, load, options.cores.client)
        )
        threads = client.metric(servers[0].admin_port, "weft_scheduler_threads_created_total")
    return Comparison(load, peer, {server.name: samples[server] for server in servers}, threads)


def plaintext(options: Options) -> Section:
    result = compare(list(Name), Name.NGINX, Load(connections=128), options)
    threads = Goal(
        "no extra thread", f"{result.weftd_threads:.0f} created", result.weftd_threads == 1
    )
    return result.section("`/plaintext`, 128 connections", result.cpu_goal(), threads)


def pipelined(options: Options) -> Section:
    # The floor does not parse, so it cannot tell how many requests a read holds.
    names = [name for name in Name if name is not Name.FLOOR]
    result = compare(names, Name.FASTHTTP, Load(connections=128, pipeline_depth=16), options)
    return result.section("`/plaintext`, 128 connections, pipelined 16 deep", result.cpu_goal())


def busy_connections(options: Options) -> Section:
    # Fewer and longer rounds: connecting takes much of a second, and a timeout takes two.
    load = Load(connections=10_000, seconds=5)
    fewer_rounds = replace(options, rounds=max(1, options.rounds // load.seconds))
    result = compare(list(Name), Name.NGINX, load, fewer_rounds)
    return result.section("10,000 busy connections", result.error_goal())
