"""The numbers that a report shows. None of them blocks anything."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, sqrt
from typing import NamedTuple

from ragas_action.gate import means, policy, single_run, stats
from ragas_action.gate.moves import Move as FarMove
from ragas_action.gate.policy import TOLERANCE, VISIBLE
from ragas_action.gate.series import Pair, Series, mean_change
from ragas_action.result.findings import Finding, Move
from ragas_action.result.metrics import MetricDefinition, MetricResult, SliceResult, Verdict
from ragas_action.result.rows import ScoredRow
from ragas_action.suite.plan import Plan

_POWER = 0.8
"""A drop is detectable if the test of means would find it this often."""


class _Precision(NamedTuple):
    interval: tuple[float, float] | None = None
    detectable: float | None = None
    rows_needed: int | None = None


def metric_result(
    series: Series, plan: Plan, verdict: Verdict, findings: Sequence[Finding], *, is_whole: bool
) -> MetricResult:
    """The metric's figures. A run that stopped early has no `mean`, only that of the rows compared."""
    old = plan.baseline.metrics.get(series.name) if plan.baseline else None
    pairs, scale = _shown(series.pairs), series.scale
    delta = _delta(pairs, series)
    mean = stats.mean([scale.score(pair.own) for pair in pairs]) if pairs else None
    codes = {finding.code for finding in findings if finding.metric == series.name and finding.tag is None}
    return MetricResult(
        **{name: getattr(series.metric, name) for name in MetricDefinition.model_fields},
        **_precision(series, pairs, plan)._asdict(),
        mean=stats.mean(series.scores) if series.scores and is_whole else None,
        scored=len(series.scores),
        not_applicable=series.not_applicable,
        unscored=len(series.unscored) + series.left_out,
        baseline=series.baseline,
        delta=delta,
        paired=len(pairs),
        paired_mean=mean,
        paired_baseline=None if mean is None or delta is None else mean - delta,
        below_best=_below_best(series, old),
        improved="mean_rose" in codes,
        worsened="mean_dropped" in codes,
        verdict=verdict,
    )


def _shown(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.both_scored and pair.planned.origin == "head"]


def _delta(pairs: Sequence[Pair], series: Series) -> float | None:
    if not pairs:
        return None
    change = stats.mean([0.0 if pair.same_output else pair.own - pair.before[-1] for pair in pairs])
    return change * series.scale.span + 0.0  # adding 0.0 turns -0.0 into 0.0


def _precision(series: Series, pairs: Sequence[Pair], plan: Plan) -> _Precision:
    """The interval of the mean's change, the least drop that these rows can show, and the rows it needs."""
    if not any(abs(pair.change) > TOLERANCE for pair in pairs):
        return _Precision((0.0, 0.0) if pairs else None)
    if (units := len({pair.unit for pair in pairs})) < 2:
        return _Precision()
    change, width = mean_change(pairs), series.scale.width
    error = stats.standard_error([(pair.unit, pair.change) for pair in pairs])
    delta, margin = change * series.scale.span, stats.student_975(units - 1) * error * width
    risk = policy.RISK_MEANS if plan.sampling.has_reruns else policy.RISK_SINGLE_RUN
    errors = stats.z_for(_POWER) - stats.z_for(risk / len(plan.metrics))
    if plan.sampling.has_reruns:  # more samples leave less noise than this one pair of runs shows
        before = stats.mean([len(pair.before) for pair in pairs])
        error *= sqrt((1 / before + 1 / len(means.SUSPICIOUS)) / 2)
    detectable = min(1.0, max(errors * error, plan.rules.min_effect))
    needed = None
    if plan.rules.min_effect <= -change < detectable:
        needed = ceil(len(pairs) * (detectable / change) ** 2)
    return _Precision((max(delta - margin, -width), min(delta + margin, width)), detectable * width, needed)


def _below_best(series: Series, old: MetricResult | None) -> float:
    """How far the mean lies below its best level.

    It is summed from change to change over the rows that both had, so that a new hard question is no drift.
    """
    pairs = [pair for pair in _shown(series.pairs) if pair.same_test]
    if not (old and series.pairs):
        return 0.0
    gain = mean_change(pairs)
    if series.recovered and series.baseline is not None and old.mean is not None:
        gain += series.scale.gain(series.baseline - old.mean)  # what the outage took is back
    return round(max(0.0, old.below_best - gain * series.scale.width), 9)


def remarks(series: Series, old: MetricResult | None) -> Iterator[Finding]:
    """The findings on a metric that only inform."""
    name, width = series.name, series.scale.width
    if series.metric.check:
        if known := [pair.row for pair in series.pairs if pair.own < 1 and stats.mean(pair.before) <= 0.5]:
            yield Finding(code="check_known_to_fail", verdict="pass", metric=name, rows=known)
        return
    if old and series.metric.corrects(old):
        yield Finding(code="metric_corrected", verdict="pass", metric=name)
    if series.recovered:
        yield Finding(code="outage_ignored", verdict="pass", metric=name)
    if series.judge_drift:
        yield Finding(code="judge_drifted", verdict="pass", metric=name, value=-series.judge_drift * width)
    if series.model_drift:
        yield Finding(code="model_drifted", verdict="pass", metric=name, value=-series.model_drift * width)
    if old and old.below_best and (drift := _below_best(series, old)) / width >= VISIBLE + _wander(series):
        yield Finding(code="drifted_from_best", verdict="pass", metric=name, value=drift)


def _wander(series: Series) -> float:
    """How far below the luckiest of many runs noise alone leaves a mean.

    That is three standard errors of one run, or with one sample of each row, two of a difference of runs.
    """
    if not series.pairs:
        return 0.0
    spreads = ((pair.before, stats.mean(pair.before)) for pair in series.pairs if len(pair.before) > 1)
    variance = sum(sum((sample - mean) ** 2 for sample in some) / (len(some) - 1) for some, mean in spreads)
    if variance or min(len(pair.before) for pair in series.pairs) > 1:
        return 3 * sqrt(variance) / len(series.pairs) - TOLERANCE
    return 2 * stats.standard_error([(pair.unit, pair.change) for pair in series.pairs]) - TOLERANCE


def slices(
    rows: Sequence[ScoredRow], all_series: Sequence[Series], findings: Sequence[Finding]
) -> list[SliceResult]:
    failed = {(finding.tag, finding.metric) for finding in findings if finding.code == "mean_dropped"}
    tagged = defaultdict(list)
    for row in rows:
        for tag in set(row.tags):
            tagged[tag].append(row.scores)
    found = []
    for tag in sorted(tagged):
        for series in all_series:
            now = [score for row in tagged[tag] if (score := row.get(series.name)) is not None]
            pairs = _shown(series.slices.get(tag, ()))
            before = [series.scale.score(pair.first - pair.change) for pair in pairs]
            found.append(
                SliceResult(
                    tag=tag,
                    metric=series.name,
                    rows=len(now),
                    mean=stats.mean(now) if now else None,
                    baseline=stats.mean(before) if before else None,
                    delta=_delta(pairs, series),
                    verdict="fail" if (tag, series.name) in failed else "pass",
                )
            )
    return found


def moves(far: Sequence[FarMove]) -> list[Move]:
    """The moves as a result stores them: the confirmed first, those that came back last, else by size."""
    ordered = sorted(far, key=lambda move: (move.came_back, not move.confirmed, -round(move.size, 9)))
    return [
        Move(
            row=move.pair.row,
            metric=move.series.name,
            repeated=not move.came_back if move.reruns else None,
            reruns=move.reruns,
            reproduced=move.reproduced,
        )
        for move in ordered
    ]


def flaky(all_series: Sequence[Series], *, reruns: bool) -> list[Move]:
    """The cells whose samples in the baseline disagree.

    Where rows are re-run, a lasting change starts their samples afresh, so any wide spread is chance.
    """

    def is_flaky(pair: Pair) -> bool:
        wide = max(pair.before) - min(pair.before) >= policy.LOSS - TOLERANCE
        return wide and (reruns or single_run.is_flaky(pair))

    return [
        Move(row=pair.row, metric=each.name) for each in all_series for pair in each.pairs if is_flaky(pair)
    ]
