"""Results, and their form as Markdown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Row = dict[str, str]  # cells by column heading


@dataclass(frozen=True)
class Goal:
    wording: str
    measured: str
    met: bool
    bar: "Bar | None" = None

    @staticmethod
    def at_most(limit: float, ratio: float, what: str, peer: str, label: str) -> "Goal":
        bound = f"{peer}'s" if limit == 1 else f"{limit:.2f} of {peer}'s"
        return Goal(
            f"{what} at most {bound}",
            f"{ratio:.3f}",
            ratio <= limit,
            Bar(label, peer, ratio, limit),
        )


@dataclass(frozen=True)
class Bar:
    label: str
    peer: str
    ratio: float
    limit: float


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    rows: list[Row]
    goals: list[Goal]
    weftd_had_errors: bool = False


def format_section(section: Section) -> str:
    return f"## {section.title}\n\n{section.note}\n\n{_table(section.rows)}\n"


def format_goals(sections: Sequence[Section]) -> str:
    rows = [
        {
            "work": section.title,
            "goal": goal.wording,
            "measured": goal.measured,
            "met": "yes" if goal.met else "NO",
        }
        for section in sections
        for goal in section.goals
    ]
    return f"## Goals\n\n{_table(rows)}"


def p99(values: Sequence[float]) -> float:
    """By nearest rank, so never beyond the largest. NaN, which meets no goal, if there are none."""
    return sorted(values)[math.ceil(len(values) * 0.99) - 1] if values else math.nan


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.1f} MiB"


def _table(rows: Sequence[Row]) -> str:
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    headings = {name: name for name in widths}
    rule = {name: "-" * width for name, width in widths.items()}
    return "\n".join(
        "| " + " | ".join(row[name].ljust(width) for name, width in widths.items()) + " |"
        for row in [headings, rule, *rows]
    )
