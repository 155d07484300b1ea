"""The table of metrics, and that of slices."""

from typing import NamedTuple

from ragas_action.config.gate import Limits
from ragas_action.gate import thresholds
from ragas_action.report.ranking import VISIBLE, gain, span
from ragas_action.report.summary import ICONS
from ragas_action.result.metrics import MetricResult, SliceResult
from ragas_action.result.models import Result
from ragas_action.result.run import HistoryPoint
from ragas_action.text import NONE, count, line, score, signed

_BARS = "▁▂▃▄▅▆▇"
_TREND_POINTS = 8
_TREND_SPAN = 0.2  # of the scale, at least, so that noise does not look like a cliff


class MetricLine(NamedTuple):
    name: str
    verdict: str
    icon: str
    lower_is_better: bool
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


def _metric_line(result: Result, name: str, metric: MetricResult) -> MetricLine:
    digits = _digits(metric)
    low, high = metric.interval or (0.0, 0.0)
    # A gain on a few rows of a steady application is certain, whatever the range says of other questions.
    has_range = round(high - low, digits) and not (metric.improved and _spans_zero(metric))
    judged = not result.run.shard and (metric.mean is not None or metric.verdict != "pass")
    return MetricLine(
        name=line(name, 80),
        verdict=metric.verdict if judged else "",
        icon=ICONS[metric.verdict] if judged else "",
        lower_is_better=metric.lower_is_better,
        baseline=score(metric.baseline, digits),
        current=score(metric.mean, digits),
        change=signed(metric.delta, digits),
        interval=f"{signed(low, digits)} to {signed(high, digits)}" if has_range else "",
        improved=metric.improved,
        limit=_limit(metric),
        trend=_trend(metric, [mean for mean in series(result, name) if mean is not None]),
        remark=_remark(result, name, metric),
    )


def _spans_zero(metric: MetricResult) -> bool:
    return metric.interval is not None and metric.interval[0] < 0 < metric.interval[1]


def range_note(result: Result) -> str:
    """Why a fall fails the run though its range includes zero."""
    fallen = (m for m in result.metrics.values() if m.verdict == "fail" and gain(m, 0.0, m.delta or 0.0) < 0)
    if not any(map(_spans_zero, fallen)):
        return ""
    return "A range is for the mean of all rows. It can include zero while some rows, or a limit, are broken."


def timeline(result: Result) -> list[HistoryPoint]:
    """The earlier baselines, then this run."""
    means = {} if result.verdict == "error" else {name: m.mean for name, m in result.metrics.items()}
    return [*result.history, HistoryPoint(commit=result.run.commit, created=result.run.created, means=means)]


def series(result: Result, name: str) -> list[float | None]:
    return [point.means.get(name) for point in timeline(result)]


def _digits(metric: MetricResult) -> int:
    """Two decimals, or as many as it takes to tell a value from its limit, and a real move from none."""
    limits, drop = metric.limits, metric.delta and abs(metric.delta)
    pairs = [(metric.mean, limits.min), (metric.mean, limits.max), (drop, limits.max_drop)]
    if metric.worsened or metric.improved:
        pairs.append((drop, 0.0))
    close = [(a, b) for a, b in pairs if a is not None and b is not None and round(a - b, 9)]
    return next((n for n in range(2, 5) if all(round(a, n) != round(b, n) for a, b in close)), 5)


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
    height = max(max(means) - min(means), _TREND_SPAN * span(metric))
    places = (min(1.0, max(0.0, 0.5 + (mean - middle) / height)) for mean in means)
    return "".join(_BARS[round(place * (len(_BARS) - 1))] for place in places)


def _remark(result: Result, name: str, metric: MetricResult) -> str:
    said = []
    told = f"{name} {metric.reason}" in result.reason or name in result.findings.changes.incomparable
    evident = metric.worsened and metric.limits == Limits()
    if metric.reason and not told and not evident:
        said.append(f"It {line(metric.reason, 300)}.")
    mean_fell = round(gain(metric, 0.0, metric.delta or 0.0), 6) <= -thresholds.VISIBLE
    if metric.verdict == "inconclusive" and metric.detectable and mean_fell:
        reach = f"{count(metric.paired, 'row')} can show a drop of {score(metric.detectable)} or more"
        needed = metric.rows_needed and f"; one of this size takes about {count(metric.rows_needed, 'row')}"
        said.append(f"{reach}{needed or ''}.")
    if metric.unscored:
        said.append(f"Its mean leaves out {count(metric.unscored, 'row')} that could not be scored.")
    if metric.mean is not None and metric.baseline is not None and metric.delta is not None:
        unexplained = abs(metric.mean - metric.baseline - metric.delta)
        if unexplained >= VISIBLE * span(metric):
            said.append(f"The change is over the {count(metric.paired, 'row')} that both sides scored.")
    return " ".join(said)


def slice_lines(result: Result) -> list[SliceLine]:
    """Those that do not pass first, then by how far they fell."""

    def order(part: SliceResult) -> tuple[bool, bool, float]:
        metric = result.metrics.get(part.metric, MetricResult())
        return part.verdict != "fail", part.verdict == "pass", gain(metric, 0.0, part.delta or 0.0)

    return [
        SliceLine(
            tag=line(part.tag, 80) or NONE,
            metric=line(part.metric, 80),
            rows=part.rows,
            verdict=part.verdict,
            icon="" if part.verdict == "pass" else ICONS[part.verdict],
            baseline=score(part.baseline),
            current=score(part.mean),
            change=signed(part.delta),
        )
        for part in ([] if result.verdict == "error" else sorted(result.findings.slices, key=order))
    ]
