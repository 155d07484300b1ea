"""The one loop that takes the samples that the gate wants. Tests and benchmarks drive it too."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ragas_action.gate import Ask, Gate
from ragas_action.plumbing.digest import digest
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Samples

_KEPT_IN = {"rerun": "again", "rejudge": "rejudged", "resend": "resent"}
"""The field of a cell that holds each kind of sample."""
_FIRST_REJUDGING = 1000
"""Draws of the baseline's answers are numbered past those of any re-run."""


class Wanted(NamedTuple):
    """One sample of one row."""

    row: str
    draws: dict[str, int]
    """The metrics to score. An answer is judged once for each draw, and draw 0 is its first judging."""


class Sample(NamedTuple):
    scores: dict[str, float | None]
    seconds: float | None = None


class SampleSource(Protocol):
    @property
    def has_stopped(self) -> bool: ...

    async def first(self, ids: Sequence[str]) -> list[ScoredRow]:
        """These rows, answered and scored on every metric. One that cannot be run is left out."""

    async def take(self, kind: str, wanted: Sequence[Wanted]) -> list[Sample]:
        """A sample for each entry, of a kind that `Ask` names. They may be empty once the source stops."""


async def take_samples(plan: Plan, source: SampleSource) -> Gate:
    """Take samples until the gate wants no more or the source stops, and give the gate that saw them all.

    Those that the verdict needs come first, and then those that only the next baseline should have.
    """
    samples: dict[str, ScoredRow] = {}
    unavailable: set[str] = set()
    gate = Gate(plan, samples)
    for wanted_by in (Gate.next_samples, Gate.spare_samples):
        while not source.has_stopped and (asks := wanted_by(gate)):
            if ids := [ask.row for ask in asks if ask.kind == "first"]:
                samples |= {row.id: row for row in await source.first(ids)}
                unavailable.update(key for key in ids if key not in samples)
            for kind in (*_KEPT_IN, "time"):
                await _take_more(kind, asks, samples, source)
            gate = Gate(plan, samples, unavailable)
    return gate


async def _take_more(kind: str, asks: Sequence[Ask], samples: Samples, source: SampleSource) -> None:
    """Add the samples of one kind to the rows. A repeat is a re-run too, and shares its answers."""
    kinds = (kind, "repeat") if kind == "rerun" else (kind,)
    if not (wanted := _wanted([ask for ask in asks if ask.kind in kinds], samples)):
        return
    for (key, _), sample in zip(wanted, await source.take(kind, wanted), strict=True):
        row = samples[key]
        if kind == "time":
            row.seconds_again.append(sample.seconds)
        for name, value in sample.scores.items():
            cell, field = row.cells[name], _KEPT_IN[kind]
            row.cells[name] = cell.replace(**{field: [*getattr(cell, field), value]})


def _wanted(asks: Sequence[Ask], samples: Samples) -> list[Wanted]:
    """The answers to get. One serves all of a row's metrics, and each row's first precedes any second."""
    rounds = defaultdict[int, dict[str, Wanted]](dict)
    for ask in asks:
        for place, draw in enumerate(_draws(ask, samples[ask.row])):
            wanted = rounds[place].setdefault(ask.row, Wanted(ask.row, {}))
            if ask.metric:
                wanted.draws[ask.metric] = draw
    return [wanted for by_row in rounds.values() for wanted in by_row.values()]


def _draws(ask: Ask, row: ScoredRow) -> Sequence[int]:
    """The draw of each sample that is still missing."""
    if ask.kind == "time":
        return [0] * (ask.samples - len(row.seconds_again))
    cell = row.cells[ask.metric]
    if ask.kind == "rerun":
        return range(len(cell.again) + 1, ask.samples + 1)
    if ask.kind == "resend":
        return [0]
    if ask.kind == "repeat":
        return [0] * (ask.samples - len(cell.again))
    # Tied to the new answer, so that both sides are cached from the same day's judge.
    start = _FIRST_REJUDGING + int(digest(cell.fingerprint, size=4), 16)
    return range(start + len(cell.rejudged), start + ask.samples)
