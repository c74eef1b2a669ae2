"""Requests at a fixed rate, however the server keeps up. Each has a connection to itself."""

import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from .client import HOST
from .machine import MeasurementError


@dataclass(frozen=True)
class Result:
    sent: float  # in seconds from the start, as is `answered`
    answered: float
    status: int

    @property
    def wait_ms(self) -> float:
        return (self.answered - self.sent) * 1e3


def offer(port: int, path: str, phases: Sequence[tuple[float, float]]) -> list[Result]:
    """Each phase is a rate and its seconds."""
    times: list[float] = []
    start = 0.0
    for rate, seconds in phases:
        times += (start + number / rate for number in range(round(rate * seconds)))
        start += seconds
    request = f"GET {path} HTTP/1.1\r\nHost: load\r\n\r\n".encode()
    results: list[Result] = []
    idle: list[socket.socket] = []
    sent: dict[socket.socket, float] = {}
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        start = time.monotonic()
        while len(results) < len(times):
            issued = len(results) + len(sent)
            pause = times[issued] - (time.monotonic() - start) if issued < len(times) else 10
            if pause <= 0:
                if not idle:
                    idle.append(stack.enter_context(socket.create_connection((HOST, port), 10)))
                    selector.register(idle[0], selectors.EVENT_READ, idle[0])
                connection = idle.pop()
                sent[connection] = time.monotonic() - start
                connection.sendall(request)
            elif not sent:
                time.sleep(pause)  # Finer than the selector's whole milliseconds.
                continue
            ready = selector.select(max(pause, 0))
            if not ready and issued == len(times):
                raise MeasurementError("a request was never answered")
            for key, _ in ready:
                reply = key.data.recv(4096)
                if not reply.startswith(b"HTTP/1.1 "):
                    raise MeasurementError(f"a request was answered with {reply!r}")
                results.append(
                    Result(sent.pop(key.data), time.monotonic() - start, int(reply[9:12]))
                )
                idle.append(key.data)
    return results
