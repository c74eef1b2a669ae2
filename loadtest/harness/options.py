"""What every scenario is given."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from .machine import Cores


class Mode(StrEnum):
    """Whose thread-locals a task sees."""

    SHARED = "shared"
    OWN = "own"


@dataclass(frozen=True)
class Options:
    rounds: int
    cores: Cores
    weftd: Path | None  # None builds the checkout's
