"""Pairs each score with the baseline's samples of the same row, as far as the two can be compared."""

from collections.abc import Iterable
from typing import NamedTuple

from ragas_action.gate import stats
from ragas_action.gate.policy import DOUBTFUL, FAR, TOLERANCE
from ragas_action.gate.scores import Scores
from ragas_action.gate.series import Pair, Series
from ragas_action.result.metrics import MetricDefinition, Scale
from ragas_action.result.models import Result
from ragas_action.result.rows import Cell, ScoredRow, has_same_output, question_of

NO_CELL = Cell.model_construct()
"""Stands for the cell of a score that came with nothing behind it, as in a table."""


def share_of(row: ScoredRow, metric: str, scale: Scale) -> float | None:
    """A refusal has no score, and would leave the mean unseen. So in the tests it counts as the worst."""
    if (score := row.scores.get(metric)) is not None:
        return scale.share(score)
    return 0.0 if row.cells.get(metric, NO_CELL).state == "no_claims" else None


def is_comparable(metric: MetricDefinition, old: MetricDefinition | None) -> bool:
    """An unknown scorer, as a table has, matches any."""
    return old is not None and not _differ(metric.scorer, old.scorer)


def has_new_basis(row: ScoredRow, old: ScoredRow, metric: str) -> bool:
    basis, old_basis = row.cells.get(metric, NO_CELL).basis, old.cells.get(metric, NO_CELL).basis
    return basis != old_basis if basis and old_basis else is_reworded(row, old)


def is_reworded(row: ScoredRow, old: ScoredRow) -> bool:
    return _differ(row.reference, old.reference) or _differ(question_of(row), question_of(old))


def _differ(one: object, other: object) -> bool:
    return bool(one and other) and one != other


def pair_up(scores: Scores, baseline: Result | None) -> list[Series]:
    old_rows = {row.id: row for row in baseline.rows} if baseline else {}
    removed = {row.id for row in scores.removed_rows}
    rows = sorted([*scores.rows, *scores.removed_rows], key=lambda row: row.id)
    lines = [_line(row, old_rows.get(row.id), row.id in removed, scores) for row in rows]
    return [_series(name, lines, scores, baseline) for name in scores.metrics]


class _Line(NamedTuple):
    row: ScoredRow
    old: ScoredRow | None
    removed: bool
    identity: tuple[str, str, list[str], bool]


def _line(row: ScoredRow, old: ScoredRow | None, removed: bool, scores: Scores) -> _Line:
    """A change cannot weaken its own test by regrouping rows, or by taking a tag or a mark off them."""
    group, tags, critical = row.group, row.tags, row.critical
    if old and not scores.merged:
        group = old.group if scores.from_config else old.group or group
        tags, critical = tags + old.tags, critical or old.critical
    unit = f"group {group}" if group else f"row {row.id}"
    return _Line(row, old, removed, (row.id, unit, sorted(set(tags)) if tags else tags, critical))


def _series(name: str, lines: list[_Line], scores: Scores, baseline: Result | None) -> Series:
    metric, old_metric = scores.metrics[name], baseline.metrics.get(name) if baseline else None
    comparable = is_comparable(metric, old_metric)
    before = _scores(baseline.rows, name) if baseline and comparable else []
    # Turning a metric round, or stretching its scale, takes effect from the next change on.
    as_before = old_metric if old_metric and old_metric.scorer and not scores.merged else metric
    seen = before + _scores(scores.rows, name)
    scale = Scale.of(as_before if comparable and as_before.type == metric.type else metric, seen)
    gated = metric.gate or bool(old_metric and old_metric.gate and not scores.merged)
    series = Series(name, metric, scale, gated, stats.mean(before) if before else None)
    collapsed = []
    for line in lines:
        old = line.old if comparable else None
        pair = _add(series, line, old)
        if old and pair and pair.before and old.cells.get(name, NO_CELL).collapsed:
            collapsed.append(pair)
    _see_past_outage(series, collapsed)
    _allow_for_rejudging(series)
    return series


def _scores(rows: Iterable[ScoredRow], name: str) -> list[float]:
    return [score for row in rows if (score := row.scores.get(name)) is not None]


def _add(series: Series, line: _Line, old: ScoredRow | None) -> Pair | None:
    name, scale, row = series.name, series.scale, line.row
    score, cell = row.scores.get(name), row.cells.get(name, NO_CELL)
    first, latest = share_of(row, name, scale), share_of(old, name, scale) if old else None
    if line.removed:
        pass
    elif score is not None:
        series.scores.append(score)
    elif cell.state in ("not_applicable", "no_claims"):
        series.not_applicable += 1
    elif old and _is_refused(row, series) and _is_refused(old, series):
        series.left_out += 1
    else:
        series.unscored.append((row, latest or 0.0))
    if first is None:
        return None
    reruns, rejudged = _shares(cell.again, scale), _shares(cell.rejudged, scale)
    pair = Pair(*line.identity, [], first, reruns, rejudged, replayed=row.replayed, removed=line.removed)
    if old and latest is not None:
        old_cell = old.cells.get(name, NO_CELL)
        pair.before = [*scale.shares(old_cell.earlier), latest]
        pair.both_scored = score is not None and old.scores.get(name) is not None
        pair.same_output = bool(cell.fingerprint) and cell.fingerprint == old_cell.fingerprint
        if not pair.same_output and has_new_basis(row, old, name):
            pair.edited, pair.same_output = True, has_same_output(row, old)
        series.pairs.append(pair)
    elif series.metric.check or (pair.critical and not line.old):
        series.new.append(pair)
    return pair


def _shares(samples: list[float | None], scale: Scale) -> list[float | None]:
    return samples and [sample if sample is None else scale.share(sample) for sample in samples]


def _is_refused(row: ScoredRow, series: Series) -> bool:
    """A table of scores gives no cause for a gap, so there any gap may be the judge's refusal."""
    cell = row.cells.get(series.name, NO_CELL)
    from_table = not (series.metric.scorer or cell.fingerprint)
    return row.scores.get(series.name) is None and (cell.state == "refused" or from_table)


def _see_past_outage(series: Series, collapsed: list[Pair]) -> None:
    """Scores that collapsed on a push and are back now show an outage: the level before it is the bar.

    If they are still as low, the collapse was merged, and is not this change's doing.
    """
    recovered = sum(pair.first - pair.before[-1] >= FAR for pair in collapsed)
    was_outage = series.recovered = recovered > len(collapsed) / 10
    for pair in collapsed:
        pair.before = (was_outage and pair.before[:-1]) or pair.before[-1:]
        pair.same_output &= not was_outage
    if was_outage:
        series.baseline = series.scale.score(stats.mean([pair.before[-1] for pair in series.pairs]))
    series.still_collapsed = not was_outage and len(collapsed) > len(series.pairs) / 2


def _allow_for_rejudging(series: Series) -> None:
    """Move the baseline's samples by what a drifted judge, or an edited row, makes of its answer today."""
    shifts = [
        (pair, max(again) - pair.before[-1], len(again))
        for pair in series.pairs
        if (again := [sample for sample in pair.rejudged if sample is not None])
    ]
    by_judge = [(pair.unit, shift) for pair, shift, _ in shifts if not pair.edited]
    if stats.z_score(by_judge) <= DOUBTFUL:
        series.judge_drift = stats.mean([shift for _, shift in by_judge])
    for pair, shift, times in shifts:
        if series.judge_drift or pair.edited or (times > 1 and shift <= TOLERANCE - FAR):
            pair.before = [min(1.0, max(0.0, sample + shift)) for sample in pair.before]
