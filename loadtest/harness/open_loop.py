"""Requests at fixed times, however the server keeps up. Each has a connection to itself."""

import random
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
    due: float  # in seconds from the start, as are `sent` and `answered`
    sent: float
    answered: float
    status: int

    @property
    def wait_ms(self) -> float:
        return (self.answered - self.sent) * 1e3

    @property
    def since_due_ms(self) -> float:
        """Includes any time for which the request could not be sent."""
        return (self.answered - self.due) * 1e3


def evenly(*phases: tuple[float, float]) -> list[float]:
    """Times of arrival. Each phase is a rate and its seconds."""
    times: list[float] = []
    start = 0.0
    for rate, seconds in phases:
        times += (start + number / rate for number in range(round(rate * seconds)))
        start += seconds
    return times


def poisson(rate: float, seconds: float, seed: int) -> list[float]:
    """Times of arrival: a Poisson process, given that it has exactly the expected count."""
    generator = random.Random(seed)
    return sorted(generator.uniform(0, seconds) for _ in range(round(rate * seconds)))


def offer(port: int, path: str, times: Sequence[float]) -> list[Result]:
    """Sends a request at each of `times`, in seconds from now, and waits for every reply."""
    request = f"GET {path} HTTP/1.1\r\nHost: load\r\n\r\n".encode()
    results: list[Result] = []
    idle: list[socket.socket] = []
    sent: dict[socket.socket, tuple[float, float]] = {}  # when due, and when sent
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
                sent[connection] = (times[issued], time.monotonic() - start)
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
                    Result(*sent.pop(key.data), time.monotonic() - start, int(reply[9:12]))
                )
                idle.append(key.data)
    return results
