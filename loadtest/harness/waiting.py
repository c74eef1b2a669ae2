"""Waits for an event, so that no scenario has to guess how long it takes."""

import time
from collections.abc import Callable

from .machine import MeasurementError


def happens(event: Callable[[], bool], seconds: float, interval: float = 0.02) -> bool:
    deadline = time.monotonic() + seconds
    while not event():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def wait_until(event: Callable[[], bool], what: str, interval: float = 0.02) -> None:
    seconds = 15
    if not happens(event, seconds, interval):
        raise MeasurementError(f"waited {seconds} s in vain until {what}")
