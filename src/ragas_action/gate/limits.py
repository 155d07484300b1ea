"""The rules that need no statistics: limits, rows without a score, and how much could be compared."""

from collections.abc import Iterator, Sequence

from ragas_action.config.gate import Limits
from ragas_action.gate import policy, stats
from ragas_action.gate.pairing import is_comparable
from ragas_action.gate.policy import TOLERANCE
from ragas_action.gate.scores import Scores
from ragas_action.gate.series import Series
from ragas_action.result.findings import Finding
from ragas_action.result.metrics import MetricResult
from ragas_action.result.models import Result
from ragas_action.result.rows import has_same_output

_HIDDEN_DROP = 0.1
"""Unscored rows leave no verdict if they could hide a drop of the mean of this much."""


def check_limits(series: Series, old: MetricResult | None) -> list[Finding]:
    """The metric's own limits, and those of `old`, the baseline's metric, where the baseline met them."""
    if not series.gated:
        return []
    in_force = [series.metric.limits]
    level = series.baseline if series.baseline is not None or not old else old.mean
    # A corrected metric's limits were set for the old formula, and hold once the baseline meets them.
    corrected = old is not None and old.revision != series.metric.revision
    if corrected and (series.baseline is None or _broken(series, in_force[0], series.baseline, 0.0)):
        return []
    if old and level is not None and not _broken(series, old.limits, level, 0.0):
        in_force.append(old.limits)
    if not series.scores:
        has_limit = series.metric.limits != Limits()
        return [Finding(code="limit_without_value", verdict="error", metric=series.name)] * has_limit
    # Deleting the rows that it broke does not bring a change within the baseline's limits.
    removed = [series.scale.score(pair.first) for pair in series.pairs if pair.removed and len(in_force) > 1]

    def broken(unscored_share: float | None) -> list[Finding]:
        holes = [] if unscored_share is None else [(unscored_share, was) for _, was in series.unscored]
        guessed = [series.scale.score(share) for share, _ in holes]
        changes = [pair.change for pair in series.pairs if pair.both_scored]
        drop = -stats.mean([*changes, *(share - was for share, was in holes)]) if changes else 0.0
        means = dict.fromkeys(stats.mean(series.scores + guessed + more) for more in ([], removed))
        found = [f for limits in in_force for mean in means for f in _broken(series, limits, mean, drop)]
        return list({finding.code: finding for finding in reversed(found)}.values())

    if series.unscored and bool(broken(0.0)) != bool(broken(1.0)):
        return [_unscored_matter(series)]
    return broken(None)


def _broken(series: Series, limits: Limits, mean: float, drop: float) -> list[Finding]:
    name, width = series.name, series.scale.width
    slack, found = TOLERANCE * width, []
    if limits.min is not None and mean < limits.min - slack:
        found.append(Finding(code="below_min", verdict="fail", metric=name, value=mean, limit=limits.min))
    if limits.max is not None and mean > limits.max + slack:
        found.append(Finding(code="above_max", verdict="fail", metric=name, value=mean, limit=limits.max))
    if limits.max_drop is not None and drop * width > limits.max_drop + slack:
        found.append(
            Finding(
                code="over_max_drop", verdict="fail", metric=name, value=drop * width, limit=limits.max_drop
            )
        )
    return found


def too_many_unscored(all_series: Sequence[Series]) -> list[Finding]:
    """Rows without a score that leave no verdict, whatever the others show."""
    without_any = [series for series in all_series if series.unscored and not series.scores]
    found = []
    for series in sorted(all_series, key=lambda series: -len(series.unscored)):
        rows, total = _ids(series), len(series.unscored) + len(series.scores)
        is_most = series in without_any and 2 * len(without_any) > len(all_series)
        if len(rows) > max(1, policy.UNSCORED * total) or is_most:
            found.append(
                Finding(code="too_many_unscored", verdict="error", metric=series.name, rows=rows, limit=total)
            )
    return found


def check_unscored(all_series: Sequence[Series]) -> Iterator[Finding]:
    """A few rows without a score are left out, unless the verdict could hang on them."""
    if not any(series.scores for series in all_series):
        yield Finding(code="nothing_scored", verdict="error")
    for series in all_series:
        if not (series.unscored and series.gated):
            continue
        at_stake = sum(was for _, was in series.unscored) / (len(series.pairs) + len(series.unscored))
        decisive = series.metric.check or any(row.critical for row, _ in series.unscored)
        if decisive or at_stake >= _HIDDEN_DROP - TOLERANCE:
            yield _unscored_matter(series)
        elif not series.scores:
            yield Finding(
                code="unscored_rows_matter", verdict="inconclusive", metric=series.name, rows=_ids(series)
            )


def _unscored_matter(series: Series) -> Finding:
    return Finding(code="unscored_rows_matter", verdict="error", metric=series.name, rows=_ids(series))


def _ids(series: Series) -> list[str]:
    return [row.id for row, _ in series.unscored]


def check_coverage(all_series: Sequence[Series], scores: Scores, baseline: Result) -> Iterator[Finding]:
    """Whatever the baseline guarded must have been compared, or else the change needs accepting."""
    if scores.from_config and baseline.run.target and not scores.target:
        yield Finding(code="not_compared", verdict="fail")
    by_name = {series.name: series for series in all_series}
    by_scorer = {series.metric.scorer: series for series in all_series}
    incomparable = {
        name for name, each in by_name.items() if not is_comparable(each.metric, baseline.metrics.get(name))
    }
    same_outputs: set[str] | None = None
    for name, old in baseline.metrics.items():
        series = by_scorer.get(old.scorer) if name in incomparable else by_name.get(name)
        scored = [row.id for row in baseline.rows if row.scores.get(name) is not None]
        seen = {pair.row for pair in series.pairs} | set(_ids(series)) if series else set()
        corrected = name in by_name and by_name[name].metric.revision != old.revision
        if corrected or not old.gate or len(seen) >= policy.COMPARED * len(scored):
            continue
        # A row whose output is as it was cannot have become worse, whoever scores it.
        same_outputs = _same_outputs(scores, baseline) if same_outputs is None else same_outputs
        compared = len((seen | same_outputs).intersection(scored))
        if compared < (len(scored) if not seen else policy.COMPARED * len(scored)):
            setting = "definition" if name in incomparable else ""
            yield Finding(
                code="not_compared",
                verdict="fail",
                metric=name,
                setting=setting,
                value=compared,
                limit=len(scored),
            )


def _same_outputs(scores: Scores, baseline: Result) -> set[str]:
    old_rows = {row.id: row for row in baseline.rows}
    rows = [*scores.rows, *scores.removed_rows]
    return {row.id for row in rows if (old := old_rows.get(row.id)) and has_same_output(row, old)}
