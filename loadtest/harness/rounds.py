"""Compares contenders on a machine whose speed drifts."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import TypeVar

Contender = TypeVar("Contender")
Result = TypeVar("Result")


def take_turns(
    contenders: Sequence[Contender], rounds: int, measure: Callable[[Contender], Result]
) -> dict[Contender, list[Result]]:
    """Measures each contender once a round, and lets a different one go first each time."""
    results: dict[Contender, list[Result]] = {contender: [] for contender in contenders}
    for round_number in range(rounds):
        first = round_number % len(contenders)
        for contender in [*contenders[first:], *contenders[:first]]:
            results[contender].append(measure(contender))
    return results


def median_ratio(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """Divides within each round, where both met the same machine, and then takes the median."""
    return median(our / their for our, their in zip(ours, theirs, strict=True))
