"""Too much load, very little, and a change of settings under load."""

import json
import os
import signal
import subprocess
import time
from statistics import median, quantiles

from .. import client, open_loop, usage, wrk
from ..machine import allow_open_files, on_core, pinned
from ..options import Options
from ..report import Goal, Section
from ..rounds import median_ratio, take_turns
from ..servers import Name, Server, Setup, running
from ..wrk import Load

MAX_QUEUE_DELAY_MS = 500


def overload(options: Options) -> Section:
    path, seconds = "/work/spin?ms=2", 6
    allow_open_files(5000)
    with running([Name.WEFTD], options) as [server], on_core(options.cores.client):
        peak = wrk.measure_saturated(
            server, Load(16, path, seconds=2), options.cores.client
        ).served_per_second
        arrivals = open_loop.evenly((2 * peak, seconds), (peak / 2, 4))
        results = open_loop.offer(server.port, path, arrivals)
    accepted = [result for result in results if result.status == 200 and result.sent < seconds]
    goodput = sum(2 <= result.answered < seconds for result in accepted) / (seconds - 2) / peak
    p99 = quantiles((result.wait_ms for result in accepted), n=100)[-1]
    last = max((result.answered for result in results if result.status != 200), default=0) - seconds
    return Section(
        "Twice the rate that it can serve",
        f"`{path}`, open loop, for {seconds} s, and then half of that rate. "
        "Goodput leaves out the first 2 s.",
        [
            {
                "peak": f"{peak:.0f}/s",
                "sent": str(len(results)),
                "refused": str(sum(result.status == 503 for result in results)),
            }
        ],
        [
            Goal("at least 90% of peak goodput", f"{goodput:.0%}", goodput >= 0.9),
            Goal("accepted p99 under 1,000 ms", f"{p99:.0f} ms", p99 < 2 * MAX_QUEUE_DELAY_MS),
            Goal("no refusals 3 s after it drops", f"the last after {last:.1f} s", last < 3),
        ],
        weftd_had_errors=any(result.status not in (200, 503) for result in results),
    )


def reloads(options: Options) -> Section:
    with running([Name.WEFTD], options) as [server]:
        command = pinned(options.cores.client, wrk.command_for(server, Load(128, seconds=3)))
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as load:
            for _ in range(20):
                time.sleep(0.1)
                os.kill(server.pid, signal.SIGHUP)
            time.sleep(0.1)
            done = client.metric(server.admin_port, "weft_config_reloads_total")
            os.kill(server.pid, signal.SIGTERM)
            summary = json.loads(load.communicate()[0].splitlines()[-1])
    failed = sum(summary["errors"][kind] for kind in ("read", "timeout", "non-2xx"))
    return Section(
        "20 reloads and then SIGTERM, under wrk",
        "Left out are wrk's write errors, which are connections that the closed port refuses.",
        [{"reloads": f"{done:.0f}", "answered": f"{summary['requests']:,}", "failed": str(failed)}],
        [Goal("no accepted request fails", f"{failed} of {summary['requests']:,}", failed == 0)],
        weftd_had_errors=failed > 0,
    )


def _cost_of_a_trickle(server: Server) -> tuple[float, float]:
    before = usage.cpu_nanoseconds(server.pid)
    results = open_loop.offer(server.port, client.PLAINTEXT, open_loop.evenly((1000, 1)))
    share = (usage.cpu_nanoseconds(server.pid) - before) / 1e9
    return share, quantiles((result.wait_ms for result in results), n=100)[-1]


def quiet(options: Options) -> Section:
    with running([Name.WEFTD, Name.NET_HTTP], options, Setup(cores=options.cores.both)) as servers:
        turns = take_turns(servers, options.rounds, _cost_of_a_trickle)
    cpu, p99 = ([[each[index] for each in turns[server]] for server in servers] for index in (0, 1))
    return Section(
        "1,000 requests a second, on 2 Ps",
        f"The server may use both cores. Rounds: {options.rounds} of 1 s.",
        [
            {
                "server": server.name,
                "share of a core": f"{median(shares):.2%}",
                "p99": f"{median(waits):.3f} ms",
            }
            for server, shares, waits in zip(servers, cpu, p99, strict=True)
        ],
        [
            Goal.at_most(
                1, median_ratio(*figures), what, Name.NET_HTTP, f"{what} at 1,000 a second"
            )
            for what, figures in (("CPU", cpu), ("p99", p99))
        ],
    )
