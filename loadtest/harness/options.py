"""What every scenario is given."""

from dataclasses import dataclass
from pathlib import Path

from .machine import Cores


@dataclass(frozen=True)
class Options:
    rounds: int
    cores: Cores
    weftd: Path | None  # None builds the checkout's
