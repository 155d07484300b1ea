"""Each reason for a verdict other than a plain pass, and its words."""

from collections.abc import Sequence
from typing import NamedTuple

from ragas_action.gate.columns import Column
from ragas_action.gate.pairs import Track
from ragas_action.gate.thresholds import TOLERANCE
from ragas_action.result.metrics import Scale, Verdict
from ragas_action.text import count

WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "inconclusive", "pass")


class Cause(NamedTuple):
    verdict: Verdict
    metric: str
    clause: str
    """Reads on from the metric's name."""


def worst(causes: Sequence[Cause]) -> Cause | None:
    """The first of the gravest."""
    return min(causes, key=lambda cause: WORST_FIRST.index(cause.verdict), default=None)


def broken_limits(column: Column, track: Track, guess: float | None) -> list[Cause]:
    limits, mean = column.metric.limits, column.mean(guess)
    if mean is None or not column.scores:
        has_limit = any(limit is not None for limit in (limits.min, limits.max, limits.max_drop))
        return (
            [Cause("error", column.name, "has a limit, but no row has a score for it")] if has_limit else []
        )
    slack, drop = TOLERANCE * column.scale.width, -track.change * column.scale.width
    clauses = []
    if limits.min is not None and mean < limits.min - slack:
        clauses.append(f"is {number(mean, limits.min)}, below its minimum of {limits.min:g}")
    if limits.max is not None and mean > limits.max + slack:
        clauses.append(f"is {number(mean, limits.max)}, above its maximum of {limits.max:g}")
    if limits.max_drop is not None and drop > limits.max_drop + slack:
        allowed = limits.max_drop
        clauses.append(f"{_fell(column.scale)} by {number(drop, allowed)}, more than the {allowed:g} allowed")
    return [Cause("fail", column.name, clause) for clause in clauses]


def dropped(track: Track, scale: Scale) -> str:
    """Such as "fell by 0.09 over 50 rows"."""
    rows = count(len(track.pairs), "row")
    if track.refusals:
        more = count(round(-track.change * len(track.pairs)), "more refusal")
        return f"had {more} (answers with nothing to check) in {rows}"
    return f"{_fell(scale)} by {number(-track.change * scale.width)} over {rows}"


def dropped_on(track: Track, scale: Scale, rows: str) -> str:
    """Such as "fell sharply on 2 rows"."""
    return f"met a new refusal on {rows}" if track.refusals else f"{_fell(scale)} sharply on {rows}"


def number(value: float, unlike: float = 0.0) -> str:
    """With two decimals, or as many more as tell it from `unlike`."""
    places = next((n for n in range(2, 7) if round(value, n) != round(unlike, n)), 2)
    return f"{value:.{places}f}"


def _fell(scale: Scale) -> str:
    return "fell" if scale.span > 0 else "worsened"
