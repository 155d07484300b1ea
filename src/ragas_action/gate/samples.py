"""The samples that make a result fit to be the next baseline. A sample is one run of the application."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ragas_action.gate import stats
from ragas_action.gate.pairing import pair_up
from ragas_action.gate.policy import DOUBTFUL, FAR, SAMPLES_KEPT, SAMPLES_WANTED, TOLERANCE
from ragas_action.gate.scores import Ask, Scores
from ragas_action.gate.series import Pair, Series
from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow

_COLLAPSED = 0.2
"""A mean that keeps no more than this part of its level has collapsed, as if a backend were down."""
_WENT_EMPTY = 0.2
"""So have the rows that newly got no answer or no passage, if they are this share of all."""


def new_levels(all_series: Sequence[Series]) -> Iterator[Ask]:
    """After a merge, a score outside its past range is re-run until it comes back or has a new level."""
    for series in all_series:
        for pair in series.moved:
            if _left_its_range(pair) and len(pair.reruns) < SAMPLES_WANTED - 1:
                yield Ask("rerun", pair.row, series.name, len(pair.reruns) + 1)


class Carried(NamedTuple):
    row: str
    metric: str
    earlier: list[float]
    collapsed: bool


def carried_samples(scores: Scores, baseline: Result | None) -> Iterator[Carried]:
    """Each cell's `earlier` samples: the baseline's where they still apply, else its own re-runs."""
    rows = {row.id: row for row in scores.rows}
    old_rows = {row.id: row for row in baseline.rows} if baseline else {}
    all_series = pair_up(scores, baseline)
    # A file of answers in which none changed was only read again, and is no new sample.
    ran = scores.target is not None and not scores.reused
    ran &= scores.target != "file" or any(not p.same_output for series in all_series for p in series.pairs)
    for series in all_series:
        name, pairs = series.name, [pair for pair in series.pairs if not pair.removed]
        shifted, collapsed = _has_shifted(series), _collapsed(series, pairs, rows, old_rows)
        for row, _ in series.unscored:  # a row that the judge failed on keeps its past
            if (
                (old := old_rows.get(row.id))
                and series.baseline is not None
                and name in old.cells
                and name in row.cells
            ):
                latest = [score] if (score := old.scores.get(name)) is not None else []
                yield Carried(row.id, name, [*old.cells[name].earlier, *latest][1 - SAMPLES_KEPT :], False)
        for pair in pairs:
            row, old_cell = rows[pair.row], old_rows[pair.row].cells.get(name)
            if name not in row.cells:
                continue
            was_collapsed = bool(
                old_cell and old_cell.collapsed and not series.recovered and pair.change < FAR
            )
            if old_cell and was_collapsed:
                earlier = old_cell.earlier
            elif pair.row in collapsed:
                earlier = _scores(series, pair.before)
            elif pair.edited or (not pair.same_output and _starts_afresh(pair, shifted, scores)):
                earlier = _scores(series, pair.after[1:])
            else:
                earlier = _scores(series, pair.before if ran and not pair.replayed else pair.before[:-1])
            yield Carried(pair.row, name, earlier[1 - SAMPLES_KEPT :], was_collapsed or pair.row in collapsed)


def samples_missing(scores: Scores) -> list[Ask]:
    """The cells to which a new baseline should add samples, and how many each should have in `earlier`."""
    if not (scores.can_rerun and scores.rules.tests and scores.rules.ask_again):
        return []
    return [
        Ask("baseline", row.id, name, SAMPLES_WANTED - 1)
        for row in scores.rows
        for name, cell in row.cells.items()
        if cell.state in ("scored", "empty", "no_claims")
        and len(cell.earlier) < SAMPLES_WANTED - 1
        and not cell.collapsed
    ]


def _scores(series: Series, shares: Sequence[float]) -> list[float]:
    return [round(series.scale.score(share), 9) for share in shares]


def _left_its_range(pair: Pair) -> bool:
    after = pair.after
    return max(after) < min(pair.before) - TOLERANCE or min(after) > max(pair.before) + TOLERANCE


def _starts_afresh(pair: Pair, shifted: bool, scores: Scores) -> bool:
    """Samples from before a change that was merged would pin it on the next one."""
    if shifted or scores.target is None:
        return True
    is_sure = len(pair.after) >= SAMPLES_WANTED or abs(pair.first - stats.mean(pair.before)) >= 2 * FAR
    return scores.target != "file" and is_sure and _left_its_range(pair)


def _has_shifted(series: Series) -> bool:
    changed = ((pair.unit, stats.clipped_change(pair.before, pair.after[:5])) for pair in series.pairs)
    return bool(series.moved) and abs(stats.z_score(changed)) >= -DOUBTFUL


def _collapsed(
    series: Series, pairs: Sequence[Pair], rows: dict[str, ScoredRow], old_rows: dict[str, ScoredRow]
) -> set[str]:
    """The rows whose drop looks like an outage. The next run shows whether it was: see `pairing`."""
    if not series.moved or series.metric.check:
        return set()
    dropped = {pair.row for pair in pairs if pair.first <= stats.mean(pair.before) - FAR}
    if sum(pair.first for pair in pairs) <= _COLLAPSED * sum(stats.mean(pair.before) for pair in pairs):
        return dropped

    def is_empty(row: ScoredRow) -> bool:
        return series.name in row.cells and row.cells[series.name].state == "empty"

    emptied = {row for row in dropped if is_empty(rows[row]) and not is_empty(old_rows[row])}
    return emptied if len(emptied) >= _WENT_EMPTY * len(pairs) else set()
