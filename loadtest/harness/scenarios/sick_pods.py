"""Pods stay up behind a proxy that is under load, but fail or are slow."""

import time
from dataclasses import dataclass
from http import HTTPStatus

from ..incident import GETS, POSTS, staged
from ..machine import MeasurementError
from ..options import Options
from ..pods import USUAL_DELAY_MS, WORK
from ..proxies import in_turns
from ..report import Goal, Section
from ..servers import Name
from ..steady_load import Tally, total
from ..wrk import Load

INCIDENT_SECONDS = 3
SLOW_MS = 10 * USUAL_DELAY_MS
RETRIES = "retries: {attempts: 2, on: [reset, 503]}"


@dataclass(frozen=True)
class Share:
    part: int
    whole: int
    load: Tally

    @property
    def ratio(self) -> float:
        return self.part / self.whole

    def __str__(self) -> str:
        return f"{self.ratio:.2%} ({self.part:,} of {self.whole:,})"


def _worst(turns: dict[Name, list[Share]]) -> dict[Name, Share]:
    return {name: max(shares, key=lambda share: share.ratio) for name, shares in turns.items()}


def failing_pod(options: Options) -> Section:
    def stage_it(name: Name) -> Share:
        with staged(name, [GETS, POSTS], options) as stage:
            victim = stage.pods[0]
            victim.behave(delay_ms=0, status=HTTPStatus.INTERNAL_SERVER_ERROR)
            earlier = stage.answered(HTTPStatus.OK)
            time.sleep(INCIDENT_SECONDS)
            if not victim.answered(HTTPStatus.INTERNAL_SERVER_ERROR):
                raise MeasurementError(f"{name} never got a 500 from {victim.name}")
        load = total(stage.tallies)
        return Share(load.failed, load.replies - earlier, load)

    worst = _worst(in_turns(options, stage_it))
    ours = worst[Name.WEFTD]
    return Section(
        "One of three pods answers 500 at once",
        f"GETs and POSTs for {INCIDENT_SECONDS} s from its first 500, in the worst round. The "
        "peers repeat a GET that gets 500, and weftd on its defaults does not.",
        [{"proxy": name, "failed": str(share)} for name, share in worst.items()],
        [Goal("under 5% fail", f"{ours.ratio:.2%}", ours.ratio < 0.05)],
    )


def _slow_pod(connections: int, clients: str, options: Options) -> Section:
    def stage_it(name: Name) -> Share:
        with staged(name, [Load(connections, WORK)], options) as stage:
            victim = stage.pods[0]
            victim.behave(delay_ms=SLOW_MS)
            part, whole, worked = victim.answered(), stage.answered(), victim.seconds_worked()
            time.sleep(INCIDENT_SECONDS)
            part, whole = victim.answered() - part, stage.answered() - whole
            # Half, since a few of these requests began while the pod was still quick.
            if not part or (victim.seconds_worked() - worked) / part < SLOW_MS / 2e3:
                raise MeasurementError(f"{victim.name} was not slow for {name}'s requests")
        return Share(part, whole, stage.tallies[0])

    turns = in_turns(options, stage_it)
    worst = _worst(turns)
    loads = {name: total(share.load for share in shares) for name, shares in turns.items()}
    ours = worst[Name.WEFTD]
    return Section(
        f"One of three pods becomes ten times slower, with {clients}",
        f"It takes {SLOW_MS} ms instead of {USUAL_DELAY_MS}. Its share is of the "
        f"{INCIDENT_SECONDS} s from then, in the worst round.",
        [
            {"proxy": name, "the slow pod's share": str(share), "failed": str(loads[name])}
            for name, share in worst.items()
        ],
        [Goal("it gets under a tenth of the requests", f"{ours.ratio:.2%}", ours.ratio < 0.1)],
        weftd_had_errors=bool(loads[Name.WEFTD].failed),
    )


def slow_pod(options: Options) -> Section:
    return _slow_pod(64, "64 clients", options)


def slow_pod_one_client(options: Options) -> Section:
    return _slow_pod(1, "one client", options)


def retry_storm(options: Options) -> Section:
    def stage_it(name: Name) -> Share:
        with staged(name, [GETS], options, weftd_keys=[RETRIES]) as stage:
            for pod in stage.pods:
                pod.behave(status=HTTPStatus.SERVICE_UNAVAILABLE)
            time.sleep(INCIDENT_SECONDS)
            stage.finish_load()
            attempts = stage.answered(HTTPStatus.SERVICE_UNAVAILABLE)
        [load] = stage.tallies
        if not attempts or not load.failed:
            raise MeasurementError(f"no pod's 503 came through {name}")
        if name == Name.WEFTD and attempts <= load.failed:
            raise MeasurementError("weftd retried nothing, so its budget was not tested")
        return Share(attempts, load.failed, load)

    worst = _worst(in_turns(options, stage_it))
    rise = worst[Name.WEFTD].ratio - 1
    return Section(
        "Every pod answers 503, with retries on",
        f"GETs for {INCIDENT_SECONDS} s, with up to two retries each, in the worst round. Under "
        "one attempt for each request means that the proxy shut pods out and answered itself.",
        [
            {
                "proxy": name,
                "requests": f"{share.whole:,}",
                "attempts at pods": f"{share.part:,}",
                "for each request": f"{share.ratio:.3f}",
            }
            for name, share in worst.items()
        ],
        [Goal("upstream traffic rises by at most a quarter", f"{rise:+.1%}", rise <= 0.25)],
    )
