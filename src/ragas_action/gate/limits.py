"""The rules that need no statistics: limits, rows without a score, and how much could be compared."""

from collections.abc import Iterator, Sequence

from ragas_action.config.gate import Limits
from ragas_action.gate import stats
from ragas_action.gate.policy import COMPARED, TOLERANCE, TOO_MANY
from ragas_action.gate.series import Series
from ragas_action.result.findings import Code, Finding
from ragas_action.result.rows import has_same_output
from ragas_action.suite.plan import Guard, Plan, Samples

_UNSCORED = 0.05
"""The share of a metric's rows that the judge may fail on. One row is always allowed."""
_HIDDEN_DROP = 0.1
"""Unscored rows leave no verdict if they could hide a drop of the mean of this much."""


def check_limits(series: Series) -> list[Finding]:
    """The limits that the metric's mean breaks, or an error where rows without a score could decide that."""
    planned = series.planned
    if not series.gated:
        return []
    if not series.scores:
        if planned.limits == Limits():
            return []
        return [Finding(code="limit_without_value", verdict="error", metric=series.name)]
    if series.unscored:
        at_worst, at_best = _broken_limits(series, unscored_as=0.0), _broken_limits(series, unscored_as=1.0)
        if bool(at_worst) != bool(at_best):
            return [_unscored_matter(series)]
    return _broken_limits(series)


def _broken_limits(series: Series, unscored_as: float | None = None) -> list[Finding]:
    """One finding for each kind of limit that is broken. `unscored_as` is a share to suppose for the gaps."""
    scores = _held_scores(series)
    changes = [pair.change for pair in series.pairs if pair.both_scored]
    if unscored_as is not None:
        scores += [series.scale.score(unscored_as) for _ in series.unscored]
        if changes:
            changes += [unscored_as - before for _, before in series.unscored]
    drop = -stats.mean(changes) * series.scale.width if changes else 0.0
    found = list(_broken(series, series.planned.limits, stats.mean(scores), drop))
    if base_limits := series.planned.base_limits:
        removed = [series.scale.score(pair.first) for pair in series.pairs if pair.planned.origin == "base"]
        for mean in (stats.mean(scores), stats.mean(scores + removed)):
            found += _broken(series, base_limits, mean, drop)
    first_of_each_kind = {finding.code: finding for finding in reversed(found)}
    return list(first_of_each_kind.values())


def _held_scores(series: Series) -> list[float]:
    """The scores that limits apply to. What the rows that may get worse have lost is given back."""
    excused = [p for p in series.pairs if p.planned.excused and p.both_scored and p.planned.origin == "head"]
    lost = sum(max(0.0, pair.latest - pair.own) for pair in excused) * series.scale.span
    return [score + lost / len(series.scores) for score in series.scores] if lost else list(series.scores)


def _broken(series: Series, limits: Limits, mean: float, drop: float) -> Iterator[Finding]:
    def finding(code: Code, value: float, limit: float) -> Finding:
        return Finding(code=code, verdict="fail", metric=series.name, value=value, limit=limit)

    slack = TOLERANCE * series.scale.width
    if limits.min is not None and mean < limits.min - slack:
        yield finding("below_min", mean, limits.min)
    if limits.max is not None and mean > limits.max + slack:
        yield finding("above_max", mean, limits.max)
    if limits.max_drop is not None and drop > limits.max_drop + slack:
        yield finding("over_max_drop", drop, limits.max_drop)


def too_many_unscored(all_series: Sequence[Series]) -> list[Finding]:
    """An error for each metric with so many unscored rows that there can be no verdict."""
    without_any = [series for series in all_series if series.unscored and not series.scores]
    most_have_none = len(without_any) > len(all_series) / 2
    found = []
    for series in sorted(all_series, key=lambda series: -len(series.unscored)):
        rows, total = _unscored_ids(series), len(series.unscored) + len(series.scores)
        if len(rows) > max(1, _UNSCORED * total) or (most_have_none and series in without_any):
            found.append(
                Finding(code="too_many_unscored", verdict="error", metric=series.name, rows=rows, limit=total)
            )
    return found


def check_unscored(all_series: Sequence[Series]) -> Iterator[Finding]:
    """Findings for the few rows without a score that the verdict could hang on. The others are left out."""
    if not any(series.scores for series in all_series):
        yield Finding(code="nothing_scored", verdict="error")
    for series in all_series:
        if not (series.unscored and series.gated):
            continue
        at_stake = sum(before for _, before in series.unscored) / (len(series.pairs) + len(series.unscored))
        one_could_block = series.metric.check or any(row.critical for row, _ in series.unscored)
        if one_could_block or at_stake >= _HIDDEN_DROP - TOLERANCE:
            yield _unscored_matter(series)
        elif not series.scores:
            yield _unscored_matter(series).replace(verdict="inconclusive")


def _unscored_matter(series: Series) -> Finding:
    rows = _unscored_ids(series)
    return Finding(code="unscored_rows_matter", verdict="error", metric=series.name, rows=rows)


def _unscored_ids(series: Series) -> list[str]:
    return [row.id for row, _ in series.unscored]


def check_coverage(all_series: Sequence[Series], plan: Plan, samples: Samples) -> Iterator[Finding]:
    """A failure for whatever the baseline guarded and this run did not compare. It can be accepted."""
    if plan.needs_target and not (plan.target and samples):
        yield Finding(code="not_compared", verdict="fail")
    if plan.baseline_failed:
        yield Finding(code="no_baseline", verdict="fail")
    by_name = {series.name: series for series in all_series}
    for guard in plan.guards:
        if finding := _uncovered(guard, by_name.get(guard.compared_as or ""), plan, samples):
            yield finding


def _uncovered(guard: Guard, series: Series | None, plan: Plan, samples: Samples) -> Finding | None:
    """A finding if most of the baseline's rows lost their score, or too many changed answers have none."""
    assert plan.baseline
    scored = [old for old in plan.baseline.rows if old.scores.get(guard.name) is not None]
    seen = {*(pair.row for pair in series.pairs), *_unscored_ids(series)} if series else set()
    unseen = [old for old in scored if old.id not in seen]
    # A row whose output is as it was cannot have become worse, whoever scores it.
    is_the_same = [has_same_output(samples[old.id], old) for old in unseen if old.id in samples]
    compared, unchecked = len(scored) - len(unseen) + is_the_same.count(True), is_the_same.count(False)
    unchecked += sum(old.id in plan.lost and old.id not in samples for old in unseen)
    if not (series and seen):
        is_enough = not unchecked
    elif series.planned.origin == "base":
        is_enough = unchecked <= _UNSCORED * len(scored)
    else:
        is_enough = unchecked < max(2, TOO_MANY * len(scored) - TOLERANCE)
    if is_enough and len(scored) - compared <= (1 - COMPARED) * len(plan.baseline.rows):
        return None
    return Finding(
        code="not_compared",
        verdict="inconclusive" if guard.has_stand_in else "fail",
        metric=guard.name,
        setting="definition" if guard.is_redefined else "",
        value=compared,
        limit=len(scored),
    )
