"""The one loop that takes the samples that the gate wants. Tests and benchmarks drive it too."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ragas_action.gate import Ask, Gate
from ragas_action.plumbing.digest import digest
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan, Samples

_KEPT_IN = {("rerun", "repeat"): "again", ("rejudge",): "rejudged", ("resend",): "resent", ("time",): None}
"""The field of a cell that holds each kind of sample. Kinds that share a field share their answers too."""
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
        """A sample for each entry, of a kind that `Ask` names.

        Once the source has stopped, they may be empty.
        """


async def take_samples(plan: Plan, source: SampleSource) -> Gate:
    """Take samples until the gate wants no more or the source stops, and give the gate that saw them all."""
    samples: dict[str, ScoredRow] = {}
    unavailable: set[str] = set()
    gate = Gate(plan, samples)
    while not source.has_stopped and (asks := gate.next_samples()):
        if asks[0].kind == "first":
            ids = [ask.row for ask in asks]
            samples |= {row.id: row for row in await source.first(ids)}
            unavailable.update(key for key in ids if key not in samples)
        else:
            await take_more(asks, samples, source)
        gate = Gate(plan, samples, unavailable)
    return gate


async def take_spare_samples(gate: Gate, source: SampleSource) -> Gate:
    """Take the further samples that the next baseline should have, and give the gate that saw them."""
    while not source.has_stopped and (asks := gate.spare_samples()):
        await take_more(asks, gate.samples, source)
        gate = gate.anew()
    return gate


async def take_more(asks: Sequence[Ask], samples: Samples, source: SampleSource) -> None:
    """Add what is asked for to the rows' cells."""
    for kinds, field in _KEPT_IN.items():
        if not (wanted := _wanted([ask for ask in asks if ask.kind in kinds], samples)):
            continue
        for (key, _), sample in zip(wanted, await source.take(kinds[0], wanted), strict=True):
            row = samples[key]
            if field is None:
                row.seconds_again.append(sample.seconds)
            for name, value in sample.scores.items():
                assert field
                row.cells[name] = row.cells[name].replace(
                    **{field: [*getattr(row.cells[name], field), value]}
                )


def _wanted(asks: Sequence[Ask], samples: Samples) -> list[Wanted]:
    """The answers to get.

    One serves all the metrics of a row, and each row's first comes before any second.
    """
    wanted: dict[tuple[int, str], Wanted] = {}
    for ask in asks:
        for place, draw in enumerate(_draws(ask, samples[ask.row])):
            draws = wanted.setdefault((place, ask.row), Wanted(ask.row, {})).draws
            if ask.metric:
                draws[ask.metric] = draw
    return [wanted[key] for key in sorted(wanted, key=lambda key: key[0])]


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
