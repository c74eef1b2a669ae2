"""A large settings file is loaded, and then reloaded under load."""

import time
from dataclasses import dataclass
from http import HTTPStatus
from statistics import median

from .. import client
from ..machine import MeasurementError, allow_open_files, on_core
from ..options import Options
from ..pods import USUAL_DELAY_MS, WORK, Pod, running_pods
from ..proxies import Proxy, in_turns, proxying
from ..proxy_settings import Routing
from ..report import Goal, Section
from ..servers import Name
from ..steady_load import Tally, steady, total
from ..waiting import wait_until
from ..wrk import Load

PATHS = [f"{WORK}{number}/" for number in range(1000)]
RELOADS = 3


@dataclass(frozen=True)
class Turn:
    reloads_ms: list[float]
    wrong_routes: int
    load: Tally


def _all_to(pod: Pod) -> Routing:
    return Routing({path: [pod] for path in PATHS})


def _leads_to(pod: Pod, proxy: Proxy, path: str) -> bool:
    return client.fetch(proxy.port, path) == (HTTPStatus.OK, pod.name)


def _count_wrong_routes(pod: Pod, proxy: Proxy) -> int:
    pod.behave(delay_ms=0)
    wrong = sum(not _leads_to(pod, proxy, path) for path in PATHS)
    pod.behave()
    return wrong


def _time_reload(proxy: Proxy, pod: Pod) -> float:
    if _leads_to(pod, proxy, PATHS[-1]):
        raise MeasurementError(f"{proxy.name} used {pod.name} before it was told to")
    start = proxy.reload(_all_to(pod))
    wait_until(lambda: _leads_to(pod, proxy, PATHS[-1]), f"{proxy.name} reloaded", interval=0.002)
    return (time.monotonic() - start) * 1e3


def _turn(name: Name, options: Options) -> Turn:
    with (
        running_pods(2, options) as pods,
        proxying(name, _all_to(pods[0]), options) as proxy,
        on_core(options.cores.client),
    ):
        wrong = _count_wrong_routes(pods[0], proxy)
        reloads_ms = []
        with steady(proxy, Load(32, PATHS[0]), options.cores.client) as load:
            pods[0].await_load()
            for number in range(1, RELOADS + 1):
                pod = pods[number % 2]
                reloads_ms.append(_time_reload(proxy, pod))
                pod.await_load()
                time.sleep(0.5)  # A peer's old worker ends meanwhile.
        return Turn(reloads_ms, wrong + _count_wrong_routes(pods[RELOADS % 2], proxy), load)


def many_routes(options: Options) -> Section:
    allow_open_files(5000)
    turns = in_turns(options, lambda name: _turn(name, options))
    times = {name: [ms for turn in turns[name] for ms in turn.reloads_ms] for name in turns}
    wrong = {name: sum(turn.wrong_routes for turn in turns[name]) for name in turns}
    loads = {name: total(turn.load for turn in turns[name]) for name in turns}
    slowest, misrouted = max(times[Name.WEFTD]), wrong[Name.WEFTD]
    return Section(
        "1,000 routes and 1,000 upstreams",
        f"Each of a round's {RELOADS} reloads moves every upstream to another pod. It is timed "
        f"until the last route's reply comes from there, which includes the pod's {USUAL_DELAY_MS} "
        "ms. Every route is tried before the first reload and after the last.",
        [
            {
                "proxy": name,
                "wrong routes": str(wrong[name]),
                "median reload": f"{median(times[name]):.0f} ms",
                "slowest reload": f"{max(times[name]):.0f} ms",
                "failed": str(loads[name]),
            }
            for name in turns
        ],
        [
            Goal("the file loads, and every route works", f"{misrouted} wrong", not misrouted),
            Goal("every reload takes under 200 ms", f"{slowest:.0f} ms", slowest < 200),
        ],
        weftd_had_errors=bool(misrouted or loads[Name.WEFTD].failed),
    )
