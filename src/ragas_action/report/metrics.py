"""The table of metrics, and that of tags."""

from statistics import fmean
from typing import NamedTuple

from ragas_action.config.gate import Limits
from ragas_action.report.markup import ICONS
from ragas_action.report.ranking import baseline_score
from ragas_action.result.metrics import MetricResult, Scale, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.run import HistoryPoint
from ragas_action.text import NONE, count, decimals, line, score, signed

_BARS = "▁▂▃▄▅▆▇"
_TREND_POINTS = 8
_TREND_SPAN = 0.2  # of the scale, at least, so that noise does not look like a cliff
_NEED_WORDS = (
    "below_min",
    "above_max",
    "over_max_drop",
    "unscored_rows_matter",
    "baseline_collapsed",
    "not_compared",
)
"""The findings on a metric that neither the table nor the lists of rows explain by themselves."""


class MetricLine(NamedTuple):
    name: str
    verdict: str
    icon: str
    lower_is_better: bool
    kind: str
    """Such as "only reported"; empty for an ordinary metric."""
    baseline: str
    current: str
    change: str
    interval: str
    improved: bool
    limit: str
    trend: str
    remark: str
    """What the verdict's own sentence leaves unsaid about this metric."""


class SliceLine(NamedTuple):
    tag: str
    metric: str
    rows: int
    verdict: str
    icon: str
    baseline: str
    current: str
    change: str


def metric_lines(result: Result) -> list[MetricLine]:
    if result.verdict == "error":
        return []
    return [_metric_line(result, name, metric) for name, metric in result.metrics.items()]


def range_note(result: Result) -> str:
    """Why a drop fails the run though its interval includes zero."""
    failed = (
        m for m in result.metrics.values() if m.verdict == "fail" and Scale.of(m).gain(m.delta or 0) < 0
    )
    if not any(map(_spans_zero, failed)):
        return ""
    return (
        "An interval is for the mean. It can include zero though some questions broke, or a limit is passed."
    )


def timeline(result: Result) -> list[HistoryPoint]:
    """The earlier baselines, then this run."""
    means = {} if result.verdict == "error" else {name: m.mean for name, m in result.metrics.items()}
    return [*result.history, HistoryPoint(commit=result.run.commit, created=result.run.created, means=means)]


def series(result: Result, name: str) -> list[float | None]:
    return [point.means.get(name) for point in timeline(result)]


def slice_lines(result: Result) -> list[SliceLine]:
    """Those that do not pass first, then by how far they dropped."""

    def order(part: SliceResult) -> tuple[bool, bool, float]:
        scale = Scale.of(result.metrics.get(part.metric, MetricResult()))
        return part.verdict != "fail", part.verdict == "pass", scale.gain(part.delta or 0.0)

    def written(part: SliceResult) -> SliceLine:
        before = part.baseline if part.mean is None or part.delta is None else part.mean - part.delta
        return SliceLine(
            line(part.tag, 80) or NONE,
            line(part.metric, 80),
            part.rows,
            part.verdict,
            "" if part.verdict == "pass" else ICONS[part.verdict],
            *_subtraction(before, part.mean, 2, compared=part.delta is not None),
        )

    parts = [] if result.verdict == "error" else result.findings.slices
    return [written(part) for part in sorted(parts, key=order) if part.rows or part.verdict != "pass"]


def _metric_line(result: Result, name: str, metric: MetricResult) -> MetricLine:
    before, after = _compared_means(result, name, metric)
    digits = _digits(metric, before, after)
    baseline, current, change = _subtraction(before, after, digits, compared=metric.delta is not None)
    if metric.check:
        baseline, current, change = _passes(metric, before)
    low, high = metric.interval or (0.0, 0.0)
    # A gain on a few rows of a deterministic application is certain, whatever other questions might do.
    has_interval = (
        round(high - low, digits) and not metric.check and not (metric.improved and _spans_zero(metric))
    )
    decided = metric.gate and not result.run.shard and (metric.mean is not None or metric.verdict != "pass")
    kinds = {
        "only reported": not metric.gate,
        "removed": metric.dropped,
        "row check": metric.check,
    }
    return MetricLine(
        name=line(name, 80),
        verdict=metric.verdict if decided else "",
        icon=ICONS[metric.verdict] if decided else "",
        lower_is_better=metric.lower_is_better,
        kind=next((kind for kind, holds in kinds.items() if holds), ""),
        baseline=baseline,
        current=current,
        change=change,
        interval=f"{signed(low, digits)} to {signed(high, digits)}" if has_interval else "",
        improved=metric.improved,
        limit=_limit(metric),
        trend="" if result.run.part else _trend(metric, [m for m in series(result, name) if m is not None]),
        remark=" ".join(_remarks(result, name, metric, after, digits)),
    )


def _compared_means(result: Result, name: str, metric: MetricResult) -> tuple[float | None, float | None]:
    """The baseline's mean and this run's, over the rows that both scored."""
    if metric.delta is None or (metric.mean is None and metric.paired_mean is None):
        return metric.baseline, metric.mean
    after = metric.paired_mean
    if after is None:  # an earlier release did not store it
        paired = (row.scores.get(name) for row in result.rows if baseline_score(row, name) is not None)
        after = fmean([value for value in paired if value is not None] or [metric.mean or 0.0])
    return after - metric.delta, after


def _digits(metric: MetricResult, before: float | None, after: float | None) -> int:
    """Enough to tell a value from its limit, and a real change from none."""
    limits, drop = metric.limits, metric.delta and abs(metric.delta)
    pairs = [(metric.mean, limits.min), (metric.mean, limits.max), (drop, limits.max_drop)]
    return decimals(*pairs, *([(drop, 0.0), (before, after)] if metric.worsened or metric.improved else []))


def _subtraction(
    before: float | None, after: float | None, digits: int, *, compared: bool
) -> tuple[str, str, str]:
    """Two numbers and their difference, with one more decimal where rounding would spoil the arithmetic."""
    if before is None or after is None or not compared:
        return score(before, digits), score(after, digits), NONE
    if round(round(after, digits) - round(before, digits), digits) != round(after - before, digits):
        digits += 1
    return score(before, digits), score(after, digits), signed(after - before, digits)


def _passes(metric: MetricResult, before: float | None) -> tuple[str, str, str]:
    """A row check's means as numbers of rows. New rows count, since a check blocks on them too."""
    was, now = (
        f"{round(mean * rows):,} of {rows:,} pass" if rows and mean is not None else NONE
        for mean, rows in ((before, metric.paired), (metric.mean, metric.scored))
    )
    same_rows = metric.delta is not None and metric.paired == metric.scored
    return was, now, signed((metric.delta or 0) * metric.paired, 0) if same_rows else NONE


def _spans_zero(metric: MetricResult) -> bool:
    return not metric.check and metric.interval is not None and metric.interval[0] < 0 < metric.interval[1]


def _limit(metric: MetricResult) -> str:
    limits = metric.limits
    worse = "rise" if metric.lower_is_better else "drop"
    parts = [("≥", limits.min), ("≤", limits.max), (f"{worse} ≤", limits.max_drop)]
    return ", ".join(
        f"{sign} {score(value) if round(value, 2) == value else f'{value:g}'}"
        for sign, value in parts
        if value is not None
    )


def _trend(metric: MetricResult, means: list[float]) -> str:
    means = means[-_TREND_POINTS:]
    if len(means) < 3:
        return ""
    middle = (max(means) + min(means)) / 2
    height = max(max(means) - min(means), _TREND_SPAN * Scale.of(metric, means).width)
    places = (min(1.0, max(0.0, 0.5 + (mean - middle) / height)) for mean in means)
    return "".join(_BARS[round(place * (len(_BARS) - 1))] for place in places)


def _remarks(result: Result, name: str, metric: MetricResult, shown: float | None, digits: int) -> list[str]:
    said = []
    if metric.reason and (not metric.scored or not _is_evident(result, name, metric)):
        said.append(f"It {line(metric.reason, 300)}.")
    codes = {finding.code for finding in result.findings.reasons if finding.metric == name}
    unsure = "mean_may_have_dropped" in codes or not result.findings.reasons
    if metric.verdict == "inconclusive" and unsure and metric.detectable and metric.rows_needed:
        said.append(
            f"{count(metric.paired, 'row')} can show a drop of {score(metric.detectable)} or more; "
            f"one of this size takes about {count(metric.rows_needed, 'row')}."
        )
    if metric.unscored:
        said.append(f"Its mean leaves out {count(metric.unscored, 'row')} that could not be scored.")
    if (
        metric.mean is not None
        and not metric.check
        and score(shown, digits) != (whole := score(metric.mean, digits))
    ):
        compared = count(metric.paired, "row")
        said.append(f"The figures are of the {compared} compared. Over all rows, the mean is {whole}.")
    return said


def _is_evident(result: Result, name: str, metric: MetricResult) -> bool:
    """Whether the first line, which tells the gravest finding, and the rest of a report say it all."""
    if reasons := result.findings.reasons:
        own = next((finding for finding in reasons if finding.metric == name), reasons[0])
        return own is reasons[0] or own.code not in _NEED_WORDS
    return (metric.worsened and metric.limits == Limits()) or name in result.findings.changes.incomparable
