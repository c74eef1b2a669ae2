"""Starts, reloads and stops weftd, nginx and HAProxy in front of pods."""

import os
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from . import proxy_settings
from .machine import Command, pinned
from .options import Options
from .process import Process, reserved_ports
from .proxy_settings import Routing
from .rounds import take_turns
from .servers import Name, Server, weft_flags, weftd_program

PROXIES = (Name.WEFTD, Name.NGINX, Name.HAPROXY)
MOST_ROUNDS = 3

Result = TypeVar("Result")


@dataclass(frozen=True)
class Proxy(Server):
    file: Path

    def reload(self, routing: Routing) -> float:
        """Returns the time at which the new file took the old one's place."""
        draft = self.file.with_name("draft")
        draft.write_text(_settings(self.name, routing, self.port))
        replaced = time.monotonic()
        draft.replace(self.file)
        os.kill(self.pid, signal.SIGUSR2 if self.name == Name.HAPROXY else signal.SIGHUP)
        return replaced


@contextmanager
def proxying(name: Name, routing: Routing, options: Options) -> Iterator[Proxy]:
    with tempfile.TemporaryDirectory(prefix="weft-loadtest-") as folder, reserved_ports() as ports:
        port, admin_port = ports
        file = Path(folder, "settings")
        file.parent.chmod(0o755)  # nginx's worker drops root.
        file.write_text(_settings(name, routing, port))
        command = pinned(options.cores.server, _command(name, file, ports, options))
        process = Process(name, command, Path(folder, "log"))
        try:
            process.await_port(port)
            yield Proxy(name, process.pid, port, admin_port, file)
        finally:
            process.stop()


def in_turns(
    options: Options, stage: Callable[[Name], Result], names: Sequence[Name] = PROXIES
) -> dict[Name, list[Result]]:
    """A turn takes seconds, and its counts drift less than CPU time does, so few rounds do."""
    return take_turns(names, min(options.rounds, MOST_ROUNDS), stage)


def _settings(name: Name, routing: Routing, port: int) -> str:
    if name == Name.NGINX:
        return proxy_settings.for_nginx(routing, port)
    if name == Name.HAPROXY:
        return proxy_settings.for_haproxy(routing, port)
    return proxy_settings.for_weftd(routing)


def _command(name: Name, file: Path, ports: tuple[int, int], options: Options) -> Command:
    if name == Name.NGINX:
        return ["nginx", "-e", "stderr", "-p", file.parent, "-c", file]
    if name == Name.HAPROXY:
        # Only with a master process (-W) does it reload on a signal.
        return ["haproxy", "-W", "-db", "-f", file]
    return [weftd_program(options), "--config", file, *weft_flags(ports)]
