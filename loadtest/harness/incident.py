"""The stage for an incident: fresh pods, a fresh proxy, and load that has reached every pod."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from .machine import on_core
from .options import Options
from .pods import WORK, Pod, running_pods
from .proxies import Proxy, proxying
from .proxy_settings import Routing
from .servers import Name
from .steady_load import Tally, steady
from .wrk import Load

GETS = Load(32, WORK)
POSTS = Load(32, WORK, body_size=256)


@dataclass(frozen=True)
class Stage:
    proxy: Proxy
    pods: list[Pod]
    tallies: list[Tally]  # one for each load, filled in once the incident is over
    finish_load: Callable[[], None]  # fills them in sooner, while the pods can still be asked

    def answered(self, status: int | None = None) -> int:
        return sum(pod.answered(status) for pod in self.pods)


@contextmanager
def staged(
    name: Name,
    loads: Sequence[Load],
    options: Options,
    pod_count: int = 3,
    weftd_keys: Sequence[str] = (),
) -> Iterator[Stage]:
    with (
        running_pods(pod_count, options) as pods,
        proxying(name, Routing({WORK: pods}, weftd_keys), options) as proxy,
        on_core(options.cores.client),
        ExitStack() as stack,
    ):
        tallies = [stack.enter_context(steady(proxy, load, options.cores.client)) for load in loads]
        for pod in pods:
            pod.await_load()
        yield Stage(proxy, pods, tallies, stack.close)
