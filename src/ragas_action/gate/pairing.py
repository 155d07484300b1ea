"""Pairs each score with the baseline's samples of the same row."""

from collections.abc import Iterable, Sequence

from ragas_action.gate import drift, outages, stats
from ragas_action.gate.policy import FAR
from ragas_action.gate.series import Pair, Series
from ragas_action.result.metrics import Scale
from ragas_action.result.rows import Cell, ScoredRow, counts_as_worst, has_other_expectations, has_same_output
from ragas_action.suite.plan import Plan, PlannedRow, Samples

_NO_CELL = Cell.model_construct()
"""Stands for the cell of a score that came with nothing behind it, as in a table."""


def pair_up(plan: Plan, samples: Samples) -> list[Series]:
    """One series for each metric, over the rows that were run."""
    rows = [(plan.rows[key], samples[key]) for key in sorted(samples) if key in plan.rows]
    all_series = [_series(name, plan, rows) for name in plan.metrics]
    outages.choose_levels(all_series, plan, samples)
    for series in all_series:
        drift.allow_for_drift(series)
    return all_series


def _series(name: str, plan: Plan, rows: Sequence[tuple[PlannedRow, ScoredRow]]) -> Series:
    metric = plan.metrics[name]
    before = _scores(plan.baseline.rows, name) if plan.baseline and metric.compared_with else []
    seen = before + _scores((row for planned, row in rows if planned.origin == "head"), name)
    series = Series(name, metric, Scale.of(metric.scaled_as, seen), stats.mean(before) if before else None)
    for planned, row in rows:
        old = planned.compared_with if metric.compared_with else None
        if planned.origin == "head":
            _count(series, row, old)
        _pair(series, planned, row, old)
    return series


def _scores(rows: Iterable[ScoredRow], name: str) -> list[float]:
    return [score for row in rows if (score := row.scores.get(name)) is not None]


def _share(row: ScoredRow, series: Series) -> float | None:
    """The row's score, from 0 to 1."""
    if (score := row.scores.get(series.name)) is not None:
        return series.scale.share(score)
    return 0.0 if counts_as_worst(row.cells.get(series.name, _NO_CELL), series.metric) else None


def _count(series: Series, row: ScoredRow, old: ScoredRow | None) -> None:
    """Add the row to the metric's scores, or to the rows that lack one."""
    if (score := row.scores.get(series.name)) is not None:
        series.scores.append(score)
    elif row.cells.get(series.name, _NO_CELL).state in ("not_applicable", "no_claims"):
        series.not_applicable += 1
    elif series.planned.origin == "base" or (old and _is_refused(row, series) and _is_refused(old, series)):
        series.left_out += 1
    else:
        series.unscored.append((row, (_share(old, series) or 0.0) if old else 0.0))


def _is_refused(row: ScoredRow, series: Series) -> bool:
    """Whether the judge will not score the row. A table gives no cause, so any gap in it may be that."""
    cell = row.cells.get(series.name, _NO_CELL)
    from_table = not (series.metric.scorer or cell.fingerprint)
    return row.scores.get(series.name) is None and (cell.state == "refused" or from_table)


def _pair(series: Series, planned: PlannedRow, row: ScoredRow, old: ScoredRow | None) -> None:
    """Add the row's samples to the series, beside the baseline's if it has any."""
    name, scale = series.name, series.scale
    if (first := _share(row, series)) is None:
        return
    cell = row.cells.get(name, _NO_CELL)
    pair = Pair(planned, first, first, row.replayed)
    if cell.again or cell.rejudged or cell.resent:
        pair.reruns, pair.rejudged = _shares(cell.again, scale), _shares(cell.rejudged, scale)
        pair.resent = _shares(cell.resent, scale)
    if cell.alternative is not None:
        pair.first = max(first, scale.share(cell.alternative))
    if not old or (latest := _share(old, series)) is None:
        series.unpaired.append(pair)
        return
    old_cell = old.cells.get(name, _NO_CELL)
    pair.before, pair.latest = [*scale.shares(old_cell.earlier), latest], latest
    pair.same_answer = bool(row.response_digest) and row.response_digest == old.response_digest
    if old_cell.again:
        pair.was_a_slip = any((each or 0.0) >= latest + FAR for each in _shares(old_cell.again, scale))
    pair.collapsed = old_cell.collapsed
    pair.both_scored = row.scores.get(name) is not None and old.scores.get(name) is not None
    pair.same_output = bool(cell.fingerprint) and cell.fingerprint == old_cell.fingerprint
    if not pair.same_output and has_other_expectations(row, old, name):
        pair.same_test, pair.same_output = False, has_same_output(row, old)
    series.pairs.append(pair)


def _shares(samples: list[float | None], scale: Scale) -> list[float | None]:
    return [sample if sample is None else scale.share(sample) for sample in samples]
