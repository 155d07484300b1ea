"""The one loop that takes the further samples that the gate wants. Tests and benchmarks drive it too."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ragas_action import gate
from ragas_action.digest import digest
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow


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

    async def rerun(self, step: str, wanted: Sequence[Wanted]) -> list[Sample]:
        """A fresh answer for each entry, scored."""

    async def rejudge(self, wanted: Sequence[Wanted]) -> list[Sample]:
        """What the baseline's answer for each entry is worth to today's judge and golden row."""


async def settle(scores: gate.Scores, baseline: Result | None, source: SampleSource) -> None:
    """Add samples to the rows until the gate can decide, and until they are fit to be the next baseline."""
    rows = {row.id: row for row in [*scores.rows, *scores.removed_rows]}
    while not source.has_stopped and (asks := gate.next_samples(scores, baseline)):
        await _take(asks, rows, source)
    if source.has_stopped or scores.shards > 1:
        return
    keep_samples(scores, baseline)
    if scores.merged:
        await _take(gate.samples_missing(scores), rows, source)


def keep_samples(scores: gate.Scores, baseline: Result | None) -> None:
    """Give each cell the baseline's samples that still apply to it."""
    rows = {row.id: row for row in scores.rows}
    for row, metric, earlier, collapsed in gate.carried_samples(scores, baseline):
        cells = rows[row].cells
        if (earlier, collapsed) != (cells[metric].earlier, cells[metric].collapsed):
            cells[metric] = cells[metric].replace(earlier=earlier, collapsed=collapsed)


async def _take(asks: Sequence[gate.Ask], rows: dict[str, ScoredRow], source: SampleSource) -> None:
    for kind in sorted({ask.kind for ask in asks}):
        wanted = _wanted([ask for ask in asks if ask.kind == kind], rows)
        steps = {"rerun": "Re-running", "time": "Measuring latency again", "baseline": "Adding samples"}
        samples = await (source.rejudge(wanted) if kind == "rejudge" else source.rerun(steps[kind], wanted))
        for (row_id, _), sample in zip(wanted, samples, strict=False):
            row = rows[row_id]
            if kind == "time":
                row.seconds_again.append(sample.seconds)
            for name, value in sample.scores.items():
                cell = row.cells[name]
                if kind == "rerun":
                    row.cells[name] = cell.replace(again=[*cell.again, value])
                elif kind == "rejudge":
                    row.cells[name] = cell.replace(rejudged=[*cell.rejudged, value])
                elif value is not None:
                    row.cells[name] = cell.replace(earlier=[*cell.earlier, value])


def _wanted(asks: Sequence[gate.Ask], rows: dict[str, ScoredRow]) -> list[Wanted]:
    """One answer serves all the metrics of a row. Every row's first sample comes before any second."""
    wanted: dict[tuple[int, str], Wanted] = {}
    for ask in asks:
        for place, draw in enumerate(_draws(ask, rows[ask.row])):
            draws = wanted.setdefault((place, ask.row), Wanted(ask.row, {})).draws
            if ask.metric:
                draws[ask.metric] = draw
    return [wanted[key] for key in sorted(wanted, key=lambda key: key[0])]


def _draws(ask: gate.Ask, row: ScoredRow) -> Sequence[int]:
    if ask.kind == "time":
        return [0] * (ask.samples - len(row.seconds_again))
    cell = row.cells[ask.metric]
    if ask.kind == "rerun":
        return range(len(cell.again) + 1, ask.samples + 1)
    if ask.kind == "rejudge":
        # Tied to the new answer, so that both sides are cached from the same day's judge.
        start = 1000 + int(digest(cell.fingerprint, size=4), 16)
        return range(start + len(cell.rejudged), start + ask.samples)
    return [0] * (ask.samples - len(cell.earlier))
